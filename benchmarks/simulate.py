"""Draws a workload's data from the model that is then fitted to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]

FEW_ROWS = 10_000
VARIANTS = {
    "sorted": "rows are in order of the largest factor, then of the response",
    "rare-events": "about one row in a hundred has a success, a count or an uncensored time",
    "rare-levels": "the later half of each factor's levels have three rows each",
}


@dataclass(frozen=True)
class Model:
    """A model and the shape of its data. Its columns are named as in `names`."""

    family: str
    rows: int
    numbers: int
    link: str | None = None
    power: float | None = None
    factors: tuple[int, ...] = ()  # the number of levels of each, the largest last
    absorbed: bool = False  # those stand after a bar
    groups: tuple[int, ...] = ()  # the same for factors with a random intercept, the largest first
    random_slope: bool = False  # of x1, for each of those
    part_rows: int = 0  # rows in each level of the column `part`, which the formula leaves out
    exposure: bool = False
    censored: bool = False
    classes: int = 0
    zero_numbers: int = 0  # predictors of the extra zeros
    dispersion_numbers: int = 0  # predictors of log(sd)
    levels_without_events: int = 0  # in the last factor
    hurdle: bool = False  # `zero_numbers` predict a hurdle
    firth: bool = False
    terms: str = ""  # stands for the right side of the formula
    weighted: bool = False
    missing: bool = False  # a hundredth of each of the first five numbers
    storage: str = "float64"  # of the numbers
    text: bool = False  # factors come as a text for each row, and not as codes
    variants: tuple[str, ...] = ()

    def vary(self, variants: list[str]) -> "Model":
        """The model under those of `variants` that mean something for it."""
        applies = {
            "sorted": True,
            "rare-events": self.family in _RARE_EVENT_FAMILIES and not self.part_rows,
            "rare-levels": bool(self.factors or self.groups),
        }
        return replace(self, variants=tuple(v for v in VARIANTS if v in variants and applies[v]))

    def with_rows(self, rows: int) -> "Model":
        """The model on so many rows, with no more columns and levels than they can support."""
        model = replace(self, rows=rows)
        if rows < FEW_ROWS:
            numbers = self.numbers if self.numbers > self.rows else min(self.numbers, 5)
            model = replace(model, numbers=numbers, factors=tuple(3 for _ in self.factors[:2]))
            model = replace(model, levels_without_events=min(self.levels_without_events, 1))
        factors, groups = (
            tuple(min(n, rows // 10) for n in of) for of in (model.factors, model.groups)
        )
        return replace(model, factors=factors, groups=groups)

    def names(self) -> dict[str, list[str]]:
        """The predictors, by their part in the model."""
        return {
            "numbers": _numbered("x", self.numbers),
            "factors": _numbered("f", len(self.factors)),
            "groups": _numbered("g", len(self.groups)),
            "auxiliary": _numbered("z", self.zero_numbers + self.dispersion_numbers),
        }

    def spec(self) -> dict[str, str | float]:
        """The fields of linkfit's `Spec`."""
        names = self.names()
        response = "Surv(y, event)" if self.censored else "y"
        auxiliary = "~ " + " + ".join(names["auxiliary"])
        bars = [f"({'x1' if self.random_slope else 1} | {group})" for group in names["groups"]]
        terms = [names["numbers"], names["factors"] + bars]
        right = (" | " if self.absorbed else " + ").join(" + ".join(own) for own in terms if own)
        options: dict[str, str | float | None] = {
            "formula": f"{response} ~ {self.terms or right}",
            "family": self.family,
            "link": self.link,
            "power": self.power,
            "exposure": "exposure" if self.exposure else None,
            "weights": "w" if self.weighted else None,
            "firth": self.firth or None,
            "hurdle" if self.hurdle else "zero_inflated": auxiliary if self.zero_numbers else None,
            "dispersion": auxiliary if self.dispersion_numbers else None,
        }
        return {key: value for key, value in options.items() if value is not None}


@dataclass(frozen=True)
class InstEval(Model):
    """Students' ratings of lecturers at ETH Zurich. The rows come from lme4, and never vary."""

    family: str = "gaussian"
    rows: int = 73_421
    numbers: int = 0

    def vary(self, variants: list[str]) -> Model:
        return self

    def with_rows(self, rows: int) -> Model:
        return self

    def names(self) -> dict[str, list[str]]:
        return super().names() | {"factors": ["service"], "groups": ["s", "d", "dept"]}


def as_codes(values: Array, levels: int) -> Array:
    return values.astype(
        next(t for t in (np.int8, np.int16, np.int32) if levels <= np.iinfo(t).max)
    )


def level_names(count: int) -> list[str]:
    """They sort as text in their own order."""
    return [f"L{level + 1:0{len(str(count))}}" for level in range(count)]


def simulate(model: Model, seed: int) -> dict[str, Array]:
    """The columns by name: numbers, and factors as integer codes from 0."""
    rng = np.random.default_rng(seed)
    names = model.names()
    columns: dict[str, Array] = {}

    # A multinomial has a predictor for each class but the first.
    predictors = model.classes - 1 if model.family == "multinomial" else 1
    eta = _add_numbers(columns, names["numbers"], model.rows, predictors, rng) + _intercept(model)
    for name in names["numbers"]:
        whole = np.round(columns[name] * 100) if model.storage == "int32" else columns[name]
        columns[name] = whole.astype(model.storage)
    auxiliary = _add_numbers(columns, names["auxiliary"], model.rows, 1, rng)
    for name, levels in zip(names["factors"], model.factors, strict=True):
        columns[name] = _factor(model, levels, rng)
        eta += rng.normal(0, 0.2, levels)[columns[name]]
    for name, levels in zip(names["groups"], model.groups, strict=True):
        columns[name] = _factor(model, levels, rng)
        intercepts = rng.normal(0, 0.7, levels)
        eta += intercepts[columns[name]]
        if model.random_slope:
            slopes = 0.15 * intercepts + rng.normal(0, 0.3, levels)
            eta += slopes[columns[name]] * columns["x1"] / columns["x1"].std()
    if model.exposure:
        columns["exposure"] = rng.uniform(0.1, 1, model.rows)
        eta += np.log(columns["exposure"])

    y = _RESPONSES[model.family](model, eta, rng)
    y = as_codes(y, model.classes) if model.classes else y.astype(np.float64)
    if model.dispersion_numbers:
        y = eta + (y - eta) * np.exp(auxiliary / 2)
    if model.zero_numbers:
        y[rng.logistic(size=model.rows) < auxiliary - 1] = 0
    if model.levels_without_events:
        chosen = rng.choice(np.arange(1, model.factors[-1]), model.levels_without_events, False)
        y[np.isin(columns[names["factors"][-1]], chosen)] = 0
    if model.censored:
        follow_up = rng.lognormal(_intercept(model) + _log_follow_up(model), 0.5, model.rows)
        columns["event"] = (y <= follow_up).astype(np.float64)
        y = np.minimum(y, follow_up)
    if model.weighted:
        columns["w"] = rng.uniform(0.5, 2, model.rows)
    for name in names["numbers"][:5] if model.missing else []:
        columns[name][rng.random(model.rows) < 0.01] = np.nan
    if model.part_rows:
        parts = model.rows // model.part_rows
        columns["part"] = as_codes(rng.permutation(model.rows) % parts, parts)
    columns = {"y": y, **columns}

    if "sorted" in model.variants:
        largest = names["groups"][:1] or names["factors"][-1:]
        order = np.lexsort([columns[name] for name in ["y", *largest]])
        columns = {name: values[order] for name, values in columns.items()}
    return columns


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i + 1}" for i in range(count)]


def _add_numbers(
    columns: dict[str, Array], names: list[str], rows: int, predictors: int, rng: Generator
) -> Array:
    """Adds numeric columns, and returns linear predictors of them with mean 0 and deviation 0.7.

    Neighbours have correlation 0.5, deviations run from 0.1 to 100, and means are not 0. Values
    have about seven digits, which a CSV file holds exactly.
    """
    eta = np.zeros((predictors, rows))
    standard = rng.standard_normal(rows)
    for name in names:
        standard = 0.5 * standard + np.sqrt(0.75) * rng.standard_normal(rows)
        log_scale = rng.uniform(-1, 2)
        columns[name] = np.round((standard + rng.normal()) * 10**log_scale, 6 - round(log_scale))
        eta += rng.standard_normal((predictors, 1)) * standard
    if names:
        eta *= 0.7 / eta.std(axis=1, keepdims=True)
    return eta[0] if predictors == 1 else eta


def _factor(model: Model, levels: int, rng: Generator) -> Array:
    """Level k is drawn in proportion to 1/k, and every level has at least three rows."""
    shares = 1 / np.arange(1, levels + 1)
    if "rare-levels" in model.variants:
        shares[(levels + 1) // 2 :] = 0
    codes = rng.choice(levels, model.rows, p=shares / shares.sum())
    codes[rng.choice(model.rows, 3 * levels, replace=False)] = np.repeat(np.arange(levels), 3)
    return as_codes(codes, levels)


_RARE_INTERCEPTS = {"binomial": -4.8, "poisson": -4.3, "tweedie": -9.0}
# Rare events barely identify the shapes of negbin and loggamma, whose peers then miss the maximum.
_RARE_EVENT_FAMILIES = {*_RARE_INTERCEPTS, "lognormal", "weibull", "loglogistic"}


def _intercept(model: Model) -> float:
    if "rare-events" in model.variants and not model.censored:
        return -2.85 if model.link == "probit" else _RARE_INTERCEPTS[model.family]
    if model.link in ("sqrt", "inverse"):
        return 5.0  # far from the bound of 0
    return {"binomial": -0.5, "poisson": -2.0}.get(model.family, 0.5)


def _log_follow_up(model: Model) -> float:
    """The mean log censoring time, from the intercept: usually a quarter of rows are censored."""
    return -3.0 if "rare-events" in model.variants else 0.7


def _binomial(model: Model, eta: Array, rng: Generator) -> Array:
    if model.link == "cloglog":
        return -rng.gumbel(size=model.rows) < eta
    noise = rng.normal if model.link == "probit" else rng.logistic
    return noise(size=model.rows) < eta


def _mean(model: Model, eta: Array) -> Array:
    return eta**2 if model.link == "sqrt" else 1 / eta if model.link == "inverse" else np.exp(eta)


def _beta(_: Model, eta: Array, rng: Generator) -> Array:
    mean, precision = 1 / (1 + np.exp(-eta)), 30
    return rng.beta(mean * precision, (1 - mean) * precision)


def _tweedie(model: Model, eta: Array, rng: Generator) -> Array:
    """A Poisson number of gamma amounts, with mean mu and variance `dispersion` * mu^p."""
    assert model.power is not None
    mu, p, dispersion = np.exp(eta), model.power, 2
    amounts = rng.poisson(mu ** (2 - p) / (dispersion * (2 - p)))
    scale = dispersion * (p - 1) * mu ** (p - 1)
    return np.asarray(rng.gamma(amounts * (2 - p) / (p - 1), scale))


def _loggamma(model: Model, eta: Array, rng: Generator) -> Array:
    """Prentice's form: the error is log(Q^2 G) / Q, where G is gamma with shape 1 / Q^2."""
    q = 0.5
    return np.asarray(np.exp(eta + 0.6 * np.log(q**2 * rng.gamma(q**-2, size=model.rows)) / q))


def _multinomial(model: Model, eta: Array, rng: Generator) -> Array:
    """The class whose predictor is greatest after Gumbel noise has softmax's probabilities."""
    utility = rng.gumbel(size=(model.classes, model.rows))
    utility[1:] += eta
    return np.asarray(utility.argmax(axis=0))


def _ordinal(model: Model, eta: Array, rng: Generator) -> Array:
    return np.asarray(np.digitize(rng.logistic(eta), np.linspace(-1.5, 2, model.classes - 1)))


_RESPONSES: dict[str, Callable[[Model, Array, Generator], Array]] = {
    "gaussian": lambda _, eta, rng: rng.normal(eta),
    "binomial": _binomial,
    "quasibinomial": _binomial,
    "poisson": lambda model, eta, rng: rng.poisson(_mean(model, eta)),
    "quasipoisson": lambda _, eta, rng: rng.poisson(rng.gamma(np.exp(eta))),
    "gamma": lambda model, eta, rng: rng.gamma(2, _mean(model, eta) / 2),
    "inverse-gaussian": lambda _, eta, rng: rng.wald(np.exp(eta), 20),
    "negbin1": lambda _, eta, rng: rng.poisson(rng.gamma(np.exp(eta))),
    "negbin": lambda _, eta, rng: rng.poisson(rng.gamma(2, np.exp(eta) / 2)),
    "tweedie": _tweedie,
    "beta": _beta,
    "lognormal": lambda _, eta, rng: rng.lognormal(eta, 0.6),
    "weibull": lambda model, eta, rng: np.exp(eta) * rng.weibull(1 / 0.6, model.rows),
    "loglogistic": lambda _, eta, rng: np.exp(rng.logistic(eta, 0.4)),
    "loggamma": _loggamma,
    "multinomial": _multinomial,
    "ordinal": _ordinal,
}
