"""A fitted model, and the questions that can be asked of it."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, overload

import numpy as np

from linkfit import _core
from linkfit._errors import InputError, warn
from linkfit._files import write_whole
from linkfit._frames import Columns, Frame, frame_of, read_grouped, read_some
from linkfit._summary import Note, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")
Names = str | Sequence[str]
Grid = Mapping[str, tuple[float, float, float]]
PlotKind = Literal[
    "fit", "diagnostics", "observed", "coefficients", "effects", "rootogram", "profile", "surface"
]

# How the core writes the calls that it advises.
VOICE = {"language": "python", "data_name": "data"}


class _Value(Generic[T]):
    """An attribute that is the summary's value of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, fit: None, owner: type) -> Self: ...
    @overload
    def __get__(self, fit: "Fit", owner: type) -> T: ...
    def __get__(self, fit: "Fit | None", owner: type) -> Any:
        return self if fit is None else fit.values[self._name]


class Fit:
    """A fitted model, from `linkfit.fit` or `linkfit.load`.

    Tables come back as the kind of data frame that went in, with the columns that the command
    line's JSON has. Where a model has several parts, a column `part` tells them apart.

    A fit views its data, which must not be changed in place while the fit is in use. One that was
    loaded or unpickled has none: it predicts, and `linkfit.fit(it, data)` gives it data again.
    """

    __module__ = "linkfit"

    formula = _Value[str]()
    family = _Value[str]()
    link = _Value[str]()
    nobs = _Value[int]()
    iterations = _Value[int]()
    deviance = _Value[float]()
    null_deviance = _Value[float]()
    df_residual = _Value[int]()
    df_null = _Value[float]()
    log_lik = _Value[float]()
    aic = _Value[float]()
    bic = _Value[float]()
    dispersion = _Value[float]()

    def __init__(
        self, model: _core.Model, frame: Frame, source: _core.Source | None = None, threads: int = 0
    ) -> None:
        self._model = model
        self._frame = frame
        self._source = source
        self._threads = threads

    # ---- The fit itself

    def summary(self, *, exponentiate: bool = False, level: float = 0.95) -> Summary:
        """The coefficients, measures of fit and notes. `exponentiate` adds odds or rate ratios."""
        options = {"exponentiate": exponentiate, "level": level}
        return Summary(self._model.ask("summary", _core.Table(), options, 0), self._frame)

    @cached_property
    def values(self) -> Mapping[str, Any]:
        """Every single number of the summary, such as `theta` or `r_squared` where there is one."""
        return self.summary().values

    @property
    def notes(self) -> list[Note]:
        """What `fit` warned of."""
        return [Note(note.code, note.message) for note in self._model.notes]

    @property
    def coef(self) -> Any:
        """The estimates by term: a Series for pandas, and otherwise a dict."""
        return self._frame.series(self._terms(), [row.estimate for row in self._model.coefficients])

    @property
    def std_error(self) -> Any:
        """Their standard errors, in the same form."""
        errors = [row.std_error for row in self._model.coefficients]
        return self._frame.series(self._terms(), errors)

    def _terms(self, *taken: str) -> list[str]:
        """The coefficients' names, which must differ to be keys."""
        terms = [row.term for row in self._model.coefficients]
        if len({*terms, *taken}) < len(terms) + len(taken):
            twice = Counter([*terms, *taken]).most_common(1)[0][0]
            raise InputError(
                f"The result would have two entries named '{twice}'. Rename that column of the "
                "data, and fit again."
            )
        return terms

    @property
    def coefficients(self) -> Any:
        """The table of estimates, errors and tests."""
        return self._stacked(self._model.ask("summary", _core.Table(), {}, 0))

    def vcov(self) -> Any:
        """The covariance of `coef`: the column `term`, then a column for each."""
        self._terms("term")
        return self._frame.table(
            self._model.ask("covariance", _core.Table(), {}, 0).tables["covariance"]
        )

    # ---- On rows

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
        keep: Names = (),
    ) -> Any:
        """`fit`, `std_error`, `lower` and `upper` for each row of `data`, or of the fit's own.

        The interval holds the mean, or with "prediction" a new observation. `keep` names columns of
        the data to show beside them.
        """
        options = {"type": type, "interval": interval, "level": level, "quantiles": quantiles}
        return self._on_rows("predict", data, keep, options)

    def simulate(self, data: Any = None, *, draws: int = 1, seed: int = 1, keep: Names = ()) -> Any:
        """New responses `draw_1`, `draw_2`... for each row of `data`, or of the fit's own."""
        return self._on_rows("simulate", data, keep, {"draws": draws, "seed": seed})

    def model_matrix(self, data: Any = None) -> Any:
        """The main formula's columns for each row of `data`, or of the fit's own."""
        self._terms()
        frame = self._own_frame() if data is None else frame_of(data)
        result = self._ask("matrix", {}, read_some(frame, self._model.inputs))
        return frame.table(result.tables["matrix"], slice(None))

    def residuals(self, *, seed: int = 1, keep: Names = ()) -> Any:
        """Fitted values, residuals, leverage and Cook's distance of each row that was fitted.

        `row` is its position in the data, from 0. `seed` is for the quantile residuals.
        """
        frame = self._own_frame()
        taken, keep = _kept(frame, keep)
        source = (
            read_some(frame, self._model.spec.columns_used(frame.names()) + keep) if keep else None
        )
        result = self._ask("residuals", {"seed": seed, "keep": keep or None}, source)
        return _by_row(frame, result.tables["rows"], taken)

    # ---- Tests and intervals

    def anova(
        self, type: Literal[1, 2, 3] = 1, test: Literal["lrt", "f", "rao", "wald"] | None = None
    ) -> Any:
        """Tests each term after those before it (1), those not containing it (2), or all (3)."""
        return self._stacked(self._ask("anova", {"type": type, "test": test}))

    def drop1(self, test: Literal["lrt", "f", "rao", "wald"] | None = None) -> Any:
        """The AIC and a test without each term's columns, as they are coded."""
        return self._stacked(self._ask("drop1", {"test": test}))

    def confint(
        self,
        method: Literal["profile", "wald", "bootstrap"] | None = None,
        *,
        level: float = 0.95,
        exponentiate: bool = False,
        resample: Literal["rows", "clusters", "parametric"] | None = None,
        interval: Literal["percentile", "bca"] | None = None,
        draws: int | None = None,
        seed: int = 1,
    ) -> Any:
        """An interval for each coefficient. The last four arguments are the bootstrap's."""
        options = {"method": method, "level": level, "exponentiate": exponentiate}
        resampling = {"resample": resample, "interval": interval, "draws": draws, "seed": seed}
        return self._stacked(self._ask("confint", {**options, **resampling}))

    def permute(self, *, draws: int | None = None, seed: int = 1) -> Any:
        """A permutation test of each term, after those that don't contain it."""
        return self._stacked(self._ask("permute", {"draws": draws, "seed": seed}))

    def effects(
        self,
        means: str | None = None,
        *,
        within: str | None = None,
        pairs: bool = False,
        contrast: Literal["difference", "ratio", "odds-ratio"] | None = None,
        adjust: Literal["tukey", "holm", "none"] | None = None,
        slopes: bool = False,
        level: float = 0.95,
    ) -> Any:
        """The marginal means at a column's levels, or their `pairs`, or the average `slopes`."""
        options = {"means": means, "within": within, "slopes": slopes, "level": level}
        result = self._ask(
            "effects", {**options, "pairs": pairs, "contrast": contrast, "adjust": adjust}
        )
        return self._frame.table(list(result.tables.values())[-1])

    # ---- Choosing a model

    def select(
        self,
        *,
        size: int | None = None,
        method: Literal["exhaustive", "stepwise"] | None = None,
        criterion: Literal["aic", "bic"] = "aic",
        best: int | None = None,
    ) -> Any:
        """The best subsets of the formula's terms, best first."""
        options = {"size": size, "method": method, "criterion": criterion, "best": best}
        return self._stacked(self._ask("select", options))

    def surface(self, grid: Grid | None = None) -> Any:
        """The log-likelihood at each point of a grid, given as {term: (first, last, step)}."""
        return self._frame.table(self._ask("surface", {"grid": _axes(grid)}).tables["points"])

    def boxcox(self, *, level: float = 0.95) -> Any:
        """The power of the response that best suits a linear model, with its interval."""
        return self._stacked(self._ask("boxcox", {"level": level}))

    # ---- Understanding it

    def check(self, group: str | None = None, *, seed: int = 1) -> Summary:
        """A verdict on each assumption, and the call to try instead where one fails.

        `group` names a column within whose groups the rows may depend on each other.
        """
        options = {"group": group, "seed": seed, **VOICE}
        result = self._model.ask("check", self._with_group(group), options, self._threads)
        return Summary(result, self._frame)

    def explain(self, *, level: float = 0.95) -> Summary:
        """What the formula means and what each coefficient says, in English."""
        result = self._model.ask("explain", self._own_source(), {"level": level}, self._threads)
        return Summary(result, self._frame)

    def plot(
        self,
        kind: PlotKind = "fit",
        *,
        x: str | None = None,
        group: str | None = None,
        terms: Names = (),
        grid: Grid | None = None,
        level: float = 0.95,
        seed: int = 1,
    ) -> "Figure":
        """A matplotlib figure, which pyplot holds until it is closed.

        In "fit" and "effects", `x` is the column along the axis and `group` gets the colours.
        `terms` chooses coefficients, and `grid` their values, as for `surface`.
        """
        from linkfit._plot import draw

        options = {"kind": kind, "x": x, "group": group, "level": level, "seed": seed}
        terms = [terms] if isinstance(terms, str) else list(terms)
        return draw(self._ask("plot", {**options, "terms": terms or None, "grid": _axes(grid)}))

    def report(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        group: str | None = None,
        level: float = 0.95,
        seed: int = 1,
    ) -> str:
        """A page of HTML with the meaning, tables, checks and figures, saved to any `path`."""
        options = {"group": group, "level": level, "seed": seed, **VOICE}
        page: str = self._ask("report", options, self._with_group(group)).values["html"]
        if path is not None:
            write_whole(path, page)
        return page

    # ---- Keeping it

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model, without its data, for `linkfit.load`, R and the command line."""
        write_whole(path, self._model.save())

    # A fit never changes, and a copy by way of its state would lose the data.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> tuple[str, type[Frame]]:
        return self._model.save(), type(self._frame)

    def __setstate__(self, state: tuple[str, type[Frame]]) -> None:
        Fit.__init__(self, _core.Model.load(state[0]), state[1]())

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().format("html")

    # ---- Asking the core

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

    def _with_group(self, group: str | None) -> _core.Source:
        if group is None:
            return self._own_source()
        return read_grouped(self._own_frame(), self._model.spec, group)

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
        told = {note.message for note in self._model.notes}
        warn((note for note in result.notes if note.message not in told), depth)
        return result

    def _on_rows(self, question: str, data: Any, keep: Names, options: Mapping[str, object]) -> Any:
        frame = self._own_frame() if data is None else frame_of(data)
        taken, keep = _kept(frame, keep)
        draws = question == "simulate" or options["interval"] == "prediction"
        inputs = self._model.simulation_inputs if draws else self._model.inputs
        source = self._source if data is None and not keep else read_some(frame, inputs + keep)
        result = self._ask(question, {**options, "keep": keep or None}, source, depth=3)
        return _by_row(frame, result.tables["rows"], taken)

    def _stacked(self, result: _core.Result) -> Any:
        """The result's tables as one, with NaN where one lacks another's column."""
        tables = result.tables
        if len(tables) == 1:
            return self._frame.table(next(iter(tables.values())))
        parts = ["main", *(key.rsplit("_", 1)[0].removesuffix("s") for key in list(tables)[1:])]
        sizes = [len(columns["term"]) for columns in tables.values()]
        stacked: Columns = {"part": np.repeat(parts, sizes).tolist()}
        for key in dict.fromkeys(key for columns in tables.values() for key in columns):
            pieces = [
                columns.get(key, np.full(size, np.nan))
                for columns, size in zip(tables.values(), sizes, strict=True)
            ]
            stacked[key] = (
                sum(pieces, []) if isinstance(pieces[0], list) else np.concatenate(pieces)
            )
        return self._frame.table(stacked)


def _axes(grid: Grid | None) -> list[str] | None:
    if not grid:
        return None
    return [f"{term}={':'.join(str(float(x)) for x in axis)}" for term, axis in grid.items()]


def _kept(frame: Frame, keep: Names) -> tuple[list[str], list[str]]:
    """The columns to take from the frame, and those for the core to pass on as numbers or text."""
    names = [keep] if isinstance(keep, str) else list(keep)
    if names and frame.can_take() and all(frame.names().count(name) == 1 for name in names):
        return names, []
    return [], names


def _by_row(frame: Frame, columns: Columns, taken: list[str]) -> Any:
    """A table with a row for each of the data's, or with a column `row` that says which."""
    first = {"row": columns.pop("row").astype(np.int64) - 1} if "row" in columns else {}
    rows = first.get("row", slice(None))
    kept = {name: frame.take(name, rows) for name in taken}
    for name, values in kept.items():
        if name in first or name in columns:
            raise InputError(f"The result has its own column '{name}'. Rename the one to keep.")
        if len(values) != len(next(iter(columns.values()))):
            raise InputError(f"Column '{name}' differs in length. Give every column the same.")
    return frame.table(first | kept | columns, rows)
