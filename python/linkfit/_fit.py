"""A fitted model, and the questions that can be asked of it."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, overload

import numpy as np

from linkfit import _core
from linkfit._errors import InputError
from linkfit._files import write_whole
from linkfit._fitted import Fitted, Names, Unseen, by_row, kept_columns
from linkfit._frames import Columns, Frame, frame_of, read_grouped, read_some
from linkfit._summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")
Grid = Mapping[str, Iterable[float]]
PlotKind = Literal[
    "fit", "diagnostics", "observed", "coefficients", "effects", "groups", "rootogram", "profile",
    "surface", "calibration", "lift", "path",
]  # fmt: skip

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


class Fit(Fitted[_core.Model]):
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
        """The table of estimates, errors and tests, with Satterthwaite's `df` where it applies."""
        return self._of_summary("coefficients", "thresholds")

    @property
    def random_effects(self) -> Any:
        """The table of each random term's `std_dev` between groups, or None if there are none."""
        return self._of_summary("random_effects")

    @property
    def random_correlations(self) -> Any:
        """The table of their correlations, or None without random effects."""
        return self._of_summary("random_correlations")

    def _of_summary(self, *endings: str) -> Any:
        tables = self._model.ask("summary", _core.Table(), {}, 0).tables
        chosen = {key: columns for key, columns in tables.items() if key.endswith(endings)}
        return self._frame.table(stack(chosen)) if chosen else None

    def group_effects(self) -> Any:
        """Each group's random effects with their standard errors, or each absorbed effect."""
        return self._stacked(self._model.ask("group_effects", _core.Table(), {}, 0))

    def vcov(self) -> Any:
        """The covariance of `coef`: the column `term`, then a column for each."""
        self._terms("term")
        return self._frame.table(
            self._model.ask("covariance", _core.Table(), {}, 0).tables["covariance"]
        )

    # ---- On rows

    def model_matrix(self, data: Any = None) -> Any:
        """The main formula's columns for each row of `data`, or of the fit's own."""
        self._terms()
        frame = self._own_frame() if data is None else frame_of(data)
        result = self._ask("matrix", {}, read_some(frame, self._model.inputs("none")))
        return frame.table(result.tables["matrix"], slice(None))

    def residuals(self, *, seed: int = 1, keep: Names = ()) -> Any:
        """Fitted values, residuals, leverage and Cook's distance of each row that was fitted.

        `row` is its position in the data, from 0. `seed` is for the quantile residuals.
        """
        frame = self._own_frame()
        taken, keep = kept_columns(frame, keep)
        source = (
            read_some(frame, self._model.spec.columns_used(frame.names()) + keep) if keep else None
        )
        result = self._ask("residuals", {"seed": seed, "keep": keep or None}, source)
        return by_row(frame, result.tables["rows"], taken)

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

    def validate(
        self,
        folds: int | None = None,
        *,
        group: str | None = None,
        seed: int = 1,
        unseen: Unseen | None = None,
        predictions: bool = False,
    ) -> Summary:
        """How well the model predicts each of `folds` parts (default 10), fitted to the others.

        Rows with one value in the column `group` share a fold. The tables are `measures`,
        `by_fold` and, with `predictions`, `rows`, whose `row` counts from 1.
        """
        options = {"folds": folds, "group": group, "seed": seed, "unseen": unseen}
        source = self._with_group(group)
        result = self._ask("validate", {**options, "predictions": predictions}, source)
        return Summary(result, self._frame)

    def surface(self, grid: Grid | None = None) -> Any:
        """The log-likelihood at each point of a grid, as {term: (first, last, step)}.

        More than three values are the points themselves, evenly spaced.
        """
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
        folds: int | None = None,
        level: float = 0.95,
        seed: int = 1,
    ) -> "Figure":
        """A matplotlib figure, which pyplot holds until it is closed.

        In "fit" and "effects", `x` is the column along the axis and `group` gets the colours.
        `terms` chooses coefficients, and `grid` their values, as for `surface`.
        In "calibration" and "lift", `folds` and `group` are those of `validate`.
        """
        from linkfit._plot import draw

        options = {"kind": kind, "x": x, "group": group, "level": level, "seed": seed}
        terms = [terms] if isinstance(terms, str) else list(terms)
        chosen = {"terms": terms or None, "grid": _axes(grid), "folds": folds}
        source = self._with_group(group if kind in ("calibration", "lift") else None)
        return draw(self._ask("plot", {**options, **chosen}, source))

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

    def to_sql(
        self,
        dialect: Literal["postgresql", "sqlite", "duckdb"],
        *,
        type: Literal["response", "link"] = "response",
        outcome: str | None = None,
        groups: Literal["own", "none"] | None = None,
        unseen: Literal["missing", "reference", "pooled"] | None = None,
    ) -> str:
        """One SQL expression of the model's columns, whose value is the `fit` of `predict`.

        For classes it is the likeliest, or the chance of `outcome`. An unseen level gives NULL,
        unless `unseen` says otherwise.
        """
        options = {"type": type, "outcome": outcome, "groups": groups, "unseen": unseen}
        sql: str = self._ask("sql", {"dialect": dialect, **options}, _core.Table()).values["sql"]
        return sql

    def __getstate__(self) -> tuple[str, type[Frame]]:
        return self._model.save(), self._frame.kind()

    def __setstate__(self, state: tuple[str, type[Frame]]) -> None:
        Fit.__init__(self, _core.Model.load(state[0]), state[1]())

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().format("html")

    # ---- Asking the core

    def _with_group(self, group: str | None) -> _core.Source:
        if group is None:
            return self._own_source()
        return read_grouped(self._own_frame(), self._model.spec, group)

    def _stacked(self, result: _core.Result) -> Any:
        return self._frame.table(stack(result.tables))


def stack(tables: Mapping[str, Columns]) -> Columns:
    """The tables as one, with gaps where one lacks another's column."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    parts = ["main", *(key.split("_")[0].removesuffix("s") for key in list(tables)[1:])]
    sizes = [len(next(iter(columns.values()))) for columns in tables.values()]
    stacked: Columns = {"part": np.repeat(parts, sizes).tolist()}
    for key in dict.fromkeys(key for columns in tables.values() for key in columns):
        texts = any(isinstance(columns.get(key), list) for columns in tables.values())
        pieces = [
            columns.get(key, [None] * size if texts else np.full(size, np.nan))
            for columns, size in zip(tables.values(), sizes, strict=True)
        ]
        stacked[key] = sum(pieces, []) if texts else np.concatenate(pieces)
    return stacked


def _axes(grid: Grid | None) -> list[str] | None:
    if not grid:
        return None
    if not isinstance(grid, Mapping):
        raise InputError('`grid` takes a dict, as in {"dose": (first, last, step)}.')
    axes = []
    for term, axis in grid.items():
        values = [float(value) for value in axis]
        if len(values) > 3 and np.allclose(np.diff(values), values[1] - values[0], atol=0):
            values = [values[0], values[-1], (values[-1] - values[0]) / (len(values) - 1)]
        if len(values) != 3:
            raise InputError(f"Give the grid of '{term}' as (first, last, step), or evenly spaced.")
        axes.append(f"{term}={':'.join(map(str, values))}")
    return axes
