"""What a fit and a posterior have in common: their data, and their answers for each row."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np

from linkfit import _core
from linkfit._errors import InputError, warn
from linkfit._frames import Columns, Distributed, Frame, frame_of, read_some
from linkfit._summary import Note

Core = TypeVar("Core", bound="_core._Fitted")
Names = str | Sequence[str]
Groups = Literal["own", "new", "none"]
Unseen = Literal["error", "missing", "reference", "pooled"]


class Fitted(Generic[Core]):
    def __init__(
        self, model: Core, frame: Frame, source: _core.Source | None = None, threads: int = 0
    ) -> None:
        self._model = model
        self._frame = frame
        self._source = source
        self._threads = threads

    @property
    def notes(self) -> list[Note]:
        """What `fit` or `sample` warned of."""
        return [Note(note.code, note.message) for note in self._model.notes]

    def predict(
        self,
        data: Any = None,
        *,
        type: Literal[
            "response", "link", "count", "zero", "extra-zero", "probability", "quantile"
        ] = "response",
        interval: Literal["confidence", "prediction", "none"] = "confidence",
        level: float = 0.95,
        quantiles: float | Sequence[float] | None = None,
        groups: Groups | None = None,
        unseen: Unseen | None = None,
        keep: Names = (),
    ) -> Any:
        """`fit`, `std_error`, `lower` and `upper` for each row of `data`, or of the model's own.

        The interval holds the mean, or with "prediction" a new observation. `keep` names columns of
        the data to show beside them. A posterior gives its mean, standard deviation and quantiles.

        With random effects, `groups` is "own" (the default) for each row's own, where an unknown
        group is a new one; "new" for groups never seen; or "none" for effects of 0. Only "own"
        needs the grouping columns.

        A level that the fit did not see is an error, unless `unseen` is "missing" for no result,
        "reference" for the factor's first level, or "pooled" for the level that `pool()` made.
        A Dask or Spark data frame gives a lazy one, without warnings.
        """
        options = {"type": type, "interval": interval, "level": level, "quantiles": quantiles}
        return self._on_rows("predict", data, groups, keep, {**options, "unseen": unseen})

    def simulate(
        self,
        data: Any = None,
        *,
        draws: int = 1,
        seed: int = 1,
        groups: Groups | None = None,
        keep: Names = (),
    ) -> Any:
        """New responses `draw_1`, `draw_2`... for each row of `data`, or of the model's own.

        With random effects, `groups` is "new" to draw each group's anew (a fit's default), "own" to
        keep them (a posterior's), or "none" for effects of 0, which needs no grouping columns.
        """
        return self._on_rows("simulate", data, groups, keep, {"draws": draws, "seed": seed})

    # It never changes, and a copy by way of its state would lose the data.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _own_source(self) -> _core.Source:
        if self._source is None:
            raise InputError(
                "This model was loaded, so it has no data. Give new rows to predict, "
                "or refit it with linkfit.fit(model, data)."
            )
        return self._source

    def _own_frame(self) -> Frame:
        self._own_source()
        return self._frame

    def _ask(
        self,
        question: str,
        options: Mapping[str, object],
        source: _core.Source | None = None,
        depth: int = 2,
    ) -> _core.Result:
        if source is None:
            source = self._own_source()
        result = self._model.ask(question, source, options, self._threads)
        told = {note.message for note in self.notes}
        warn((note for note in result.notes if note.message not in told), depth)
        return result

    def _on_rows(
        self,
        question: str,
        data: Any,
        groups: Groups | None,
        keep: Names,
        options: Mapping[str, object],
    ) -> Any:
        frame = self._own_frame() if data is None else self._frame.frame_of_new(data)
        taken, keep = kept_columns(frame, keep)
        draws = question == "simulate" or options["interval"] == "prediction"
        reads = self._model.simulation_inputs if draws else self._model.inputs
        inputs = reads(str(groups or ""))
        options = {**options, "groups": groups}
        model = self._model
        if (
            isinstance(frame, Distributed)
            and isinstance(model, _core.Model)
            and question == "predict"
        ):
            return frame.map(
                inputs + keep, partial(_predict_partition, model.save(), options, keep)
            )
        source = self._source if data is None and not keep else read_some(frame, inputs + keep)
        options = {**options, "keep": keep or None}
        return by_row(frame, self._ask(question, options, source, depth=3).tables["rows"], taken)


def _predict_partition(saved: str, options: Mapping[str, object], keep: Names, rows: Any) -> Any:
    """Runs on a worker. A position within one partition would mislead, so none is shown."""
    frame = frame_of(rows)
    taken, keep = kept_columns(frame, keep)
    source = read_some(frame, frame.names())
    result = _core.Model.load(saved).ask("predict", source, {**options, "keep": keep or None}, 1)
    return by_row(frame, result.tables["rows"], taken, numbered=False)


def kept_columns(frame: Frame, keep: Names) -> tuple[list[str], list[str]]:
    """The columns to take from the frame, and those for the core to pass on as numbers or text."""
    names = [keep] if isinstance(keep, str) else list(keep)
    if names and frame.can_take() and all(frame.names().count(name) == 1 for name in names):
        return names, []
    return [], names


def by_row(frame: Frame, columns: Columns, taken: list[str], numbered: bool = True) -> Any:
    """A table with a row for each of the data's, or with a column `row` that says which."""
    first = {"row": columns.pop("row").astype(np.int64) - 1} if "row" in columns else {}
    rows = first.get("row", slice(None))
    kept = {name: frame.take(name, rows) for name in taken}
    for name, values in kept.items():
        if name in first or name in columns:
            raise InputError(f"The result has its own column '{name}'. Rename the one to keep.")
        if len(values) != len(next(iter(columns.values()))):
            raise InputError(f"Column '{name}' differs in length. Give every column the same.")
    return frame.table((first if numbered else {}) | kept | columns, rows)
