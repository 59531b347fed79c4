"""One model for each group of rows, or for each of many responses."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkfit import _core
from linkfit._columns import factorize, label
from linkfit._fit import Fit, stack
from linkfit._frames import Columns, Frame, Rows
from linkfit._summary import Note, Summary

_SHOWN_LINES = 10  # at each end of a long table


class Fits(Mapping[str, Fit]):
    """From `linkfit.fit_many`: the `Fit` of each group or response that has one, by its name.

    A fit is made an object when it is asked for. The tables have every member's rows, under the
    column `group` or `response`.
    """

    __module__ = "linkfit"

    def __init__(self, models: _core.Models, frame: Frame, by: str | None, threads: int) -> None:
        self._models = models
        self._frame = frame
        self._groups = _Groups(frame, by) if by else None
        self._threads = threads
        self._result = models.overview(threads)

    @cached_property
    def errors(self) -> Mapping[str, str]:
        """Why each member without a fit has none."""
        return MappingProxyType(self._models.errors)

    @property
    def notes(self) -> list[Note]:
        """What `fit_many` warned of: one note of each kind, which names the members."""
        return Summary(self._result, self._frame).notes

    def summary(self, *, exponentiate: bool = False, level: float = 0.95) -> Summary:
        """Every table of `Fit.summary` in long form, and the table `fits`."""
        return Summary(self._models.summary(exponentiate, level, self._threads), self._frame)

    @property
    def coefficients(self) -> Any:
        """As on a fit. `p_adjusted` is the false discovery rate among the members, term by term."""
        return self._table("coefficients", "thresholds")

    @property
    def fits(self) -> Any:
        """A row for each member, with its measures of fit, its `notes` and any `error`."""
        return self._table("fits")

    @property
    def random_effects(self) -> Any:
        """As on a fit. With `by`, the random term's own `group` is called `grouping`."""
        return self._table("random_effects")

    @property
    def random_correlations(self) -> Any:
        """The table of their correlations, or None without random effects."""
        return self._table("random_correlations")

    def _table(self, *endings: str) -> Any:
        chosen = {key: own for key, own in self._result.tables.items() if key.endswith(endings)}
        return self._frame.table(stack(chosen)) if chosen else None

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self._models.names) if name not in self.errors}

    def __getitem__(self, key: object) -> Fit:
        name = label(key)
        if name in self.errors:
            raise KeyError(f"There is no fit for {name}. {self.errors[name]}")
        place = self._places[name]
        data = self._models.data(place)
        frame = _Member(self._frame, data, self._groups, name)
        return Fit(self._models.model(place), frame, data, self._threads)

    def __contains__(self, key: object) -> bool:
        return label(key) in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    # A mapping compares its values, which here are made anew each time.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return "\n\n".join(map(_shortened, self._result.text("text").rstrip().split("\n\n")))


def _shortened(paragraph: str) -> str:
    lines = paragraph.split("\n")
    if len(lines) > 4 * _SHOWN_LINES:
        lines[_SHOWN_LINES:-_SHOWN_LINES] = [f"... {len(lines) - 2 * _SHOWN_LINES} more rows"]
    return "\n".join(lines)


class _Groups:
    """Where each group's rows lie in the frame. Only an index and kept columns need to know."""

    def __init__(self, frame: Frame, by: str) -> None:
        self._frame = frame
        self._by = by

    @cached_property
    def _rows(self) -> dict[str, NDArray[np.int64]]:
        values = self._frame.take(self._by, slice(None))
        if hasattr(values, "to_pylist"):
            values = values.to_pylist()
        codes, distinct = factorize(np.ma.filled(np.ma.array(values, dtype=object), np.nan))
        order = np.argsort(codes, kind="stable")
        starts = np.searchsorted(codes[order], np.arange(len(distinct)))
        return dict(zip(map(label, distinct), np.split(order, starts)[1:], strict=True))

    def rows(self, name: str) -> NDArray[np.int64] | None:
        """None if the frame can't tell, as where the core spells the name in another way."""
        return self._rows.get(name) if self._frame.can_take() else None


class _Member(Frame):
    """The columns that one member was fitted to, as rows of the whole frame."""

    def __init__(self, whole: Frame, data: _core.Table, groups: _Groups | None, name: str) -> None:
        super().__init__(data)
        self._whole = whole
        self._groups = groups
        self._name = name

    def _in_whole(self, rows: Rows | None) -> Rows | None:
        if self._groups is None or rows is None:
            return rows
        own = self._groups.rows(self._name)
        return None if own is None else own[rows]

    def kind(self) -> type[Frame]:
        return self._whole.kind()

    def can_take(self) -> bool:
        return self._whole.can_take() and self._in_whole(slice(None)) is not None

    def names(self) -> list[str]:
        return self._whole.names()

    def read(self, names: Sequence[str]) -> _core.Table:
        table: _core.Table = self.data
        return table

    def take(self, name: str, rows: Rows) -> Any:
        within = self._in_whole(rows)
        assert within is not None
        return self._whole.take(name, within)

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        return self._whole.table(columns, self._in_whole(rows))

    def series(self, names: Sequence[str], values: Sequence[float]) -> Any:
        return self._whole.series(names, values)
