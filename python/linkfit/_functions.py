"""Making fits and posteriors: from a formula, or from a file. And choosing among them."""

import os
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from linkfit import _core
from linkfit._columns import label
from linkfit._errors import InputError, warn
from linkfit._fit import VOICE, Fit
from linkfit._fitted import Fitted, Names
from linkfit._frames import Frame, frame_of, read_grouped, read_some
from linkfit._many import Fits
from linkfit._matrices import Matrix
from linkfit._path import Path
from linkfit._penalty import penalty_arguments
from linkfit._posterior import Posterior
from linkfit._summary import Summary

_COLUMN_OPTIONS = ("weights", "freq", "offset", "exposure", "cluster")


def fit(
    formula: str | Fit | Posterior,
    data: Any,
    family: str | None = None,
    link: str | None = None,
    *,
    weights: str | None = None,
    freq: str | None = None,
    offset: str | None = None,
    exposure: str | None = None,
    success: str | float | None = None,
    where: str | None = None,
    zero_inflated: str | None = None,
    hurdle: str | None = None,
    dispersion: str | None = None,
    power: float | None = None,
    ml: bool | None = None,
    quadrature: int | None = None,
    firth: bool | None = None,
    vcov: Literal["model", "HC0", "HC1", "HC2", "HC3"] | None = None,
    cluster: str | None = None,
    lambda_: float | None = None,
    l1_ratio: float | None = None,
    standardize: bool | None = None,
    unpenalized: Names | None = None,
    penalty_factors: Mapping[str, float] | None = None,
    grouped: Names | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    tolerance: float | None = None,
    memory: str | None = None,
    threads: int = 0,
) -> Fit:
    """Fits a model. Notes on it, such as separation or rows left out, are `LinkfitWarning`s.

    Args:
        formula: As in R, such as "Alive ~ Time", with any random effects as in lme4:
            "y ~ x + (x | group)". A `Fit` or `Posterior` gives its formula and options, and those
            given here go over them.
        data: A pandas, polars, pyarrow or DuckDB table, an Arrow stream, or a dict of arrays. The
            rows of a Dask or Spark data frame stay on its workers.
        family: One of `linkfit.FAMILIES`; by default "gaussian".
        link: One of `linkfit.LINKS`; by default the family's usual one.
        weights: The column of prior weights; for a proportion, the trials.
        freq: The column that says how many identical rows each stands for.
        offset: A column to add to the linear predictor.
        exposure: A column whose log is added to it.
        success: Which level of a text response is "yes"; by default the second.
        where: Only rows where this holds are fitted, as in "age >= 18".
        zero_inflated: A formula such as "~ z" for the log-odds of an extra zero.
        hurdle: The same for the log-odds of a response above zero.
        dispersion: The same for the log of the spread.
        power: Of tweedie's variance; by default it is estimated.
        ml: Maximum likelihood, not REML, for a gaussian with random effects or `dispersion`.
        quadrature: Points of adaptive quadrature over one random effect; by default 1 (Laplace).
        firth: Firth's bias-reduced fit, which is finite under separation.
        vcov: Standard errors that hold when the family's variance is wrong.
        cluster: A column within whose groups the rows may depend on each other.
        lambda_: The strength of a penalty. The fit then has no standard errors. See also `path`.
        l1_ratio: From 0 for ridge to 1, the default, for the lasso.
        standardize: False penalises the coefficients as they are printed.
        unpenalized: Terms or coefficients to leave free.
        penalty_factors: Multiples of the penalty, by term or coefficient.
        grouped: Terms whose columns are kept or dropped together.
        bounds: The least and greatest value by term or coefficient, as in {"age": (0, None)}.
        tolerance: How closely the conditions for a penalised minimum must hold.
        memory: A size such as "500MB"; by default, four fifths of the machine's. Lazy or streamed
            data get half of it, and the rest of them go to a temporary file.
        threads: How many to use, here and in the fit's methods; 0 is all.

    Raises:
        InputError: The call, the formula or the data is wrong.
        FitError: No trustworthy fit was reached.
    """
    options = {
        "family": family, "link": link, "weights": weights, "freq": freq, "offset": offset,
        "exposure": exposure, "success": success, "where": where, "zero_inflated": zero_inflated,
        "hurdle": hurdle, "dispersion": dispersion, "power": power, "ml": ml, "firth": firth,
        "vcov": vcov, "cluster": cluster, "quadrature": quadrature, "lambda_": lambda_,
        "l1_ratio": l1_ratio, "standardize": standardize, "unpenalized": unpenalized,
        "penalty_factors": penalty_factors, "grouped": grouped, "bounds": bounds,
        "tolerance": tolerance,
    }  # fmt: skip
    spec = _spec_of(formula, options)
    if not isinstance(memory, str | None):
        raise InputError('`memory` takes a size with its unit. Give a text such as "500MB".')
    frame = frame_of(data)
    frame.memory = memory or ""
    _core.check_memory(frame.memory)
    source = frame.read(spec.columns_used(frame.names()))
    model = _core.Model.fit(spec, source, threads)
    warn(model.notes, 1)
    return Fit(model, frame, source, threads)


def fit_many(
    formula: str | Fit,
    data: Any,
    family: str | None = None,
    link: str | None = None,
    *,
    by: str | None = None,
    responses: str | Iterable[str] | None = None,
    threads: int = 0,
    **options: Any,
) -> Fits:
    """Fits one model to each group of rows, or to each of many responses, side by side.

    A member that fails is in `errors`. Only if all fail is the first one's error raised.

    Args:
        formula, data, family, link, threads: As in `fit`. The data are held in memory.
        by: The column whose values part the rows.
        responses: Columns to take in turn as the response of a formula that has none, as in
            "~ dose". A `*` in a name stands for any text.
        options: Others of `fit`, such as `exposure` and `zero_inflated`.
    """
    if not isinstance(by, str | None):
        raise InputError(
            "`by` takes the name of one column. Put the groups in the data, and name it."
        )
    if isinstance(responses, str):
        responses = [responses]
    many = _core.ManyOptions(by or "", [] if responses is None else list(map(str, responses)))
    spec = _spec_of(formula, {"family": family, "link": link, **options})
    frame = frame_of(data)
    source = frame.read(many.columns_used(spec, frame.names()))
    fits = Fits(_core.Models.fit(spec, source, many, threads), frame, by, threads)
    warn(fits.notes, 1)
    return fits


def path(
    formula: Any,
    data: Any,
    family: str | None = None,
    link: str | None = None,
    *,
    lambdas: float | Iterable[float] | None = None,
    steps: int | None = None,
    min_ratio: float | None = None,
    folds: int | None = None,
    group: Any = None,
    choose: Literal["min", "1se"] | None = None,
    seed: int = 1,
    threads: int = 0,
    **options: Any,
) -> Path:
    """Fits the lasso, ridge or elastic net for each of a range of lambdas.

    Args:
        formula, data: As in `fit`. Or a numpy or scipy.sparse matrix, whose column j is the term
            `xj`, and a vector of responses; `group`, `weights` and their like are then vectors too.
        family, link, threads: As in `fit`.
        lambdas: In any order. By default they fall from the first that lets a coefficient in.
        steps: How many of those there are at most; by default 100.
        min_ratio: The last over the first; by default 1e-4, or 0.01 with more columns than rows.
        folds: How many to cross-validate on, to choose a lambda.
        group: The column whose rows of one value share a fold.
        choose: "min" for the least held-out deviance, or "1se" for the largest lambda within a
            standard error of it.
        seed: The same seed gives the same folds.
        options: Others of `fit`, such as `l1_ratio`, `grouped`, `bounds` and `exposure`.
    """
    if "lambda_" in options:
        raise InputError("A path takes `lambdas`, not `lambda_`. Give that.")
    options |= {"family": family, "link": link}
    if hasattr(formula, "shape"):
        vectors = {name: options.get(name) for name in _COLUMN_OPTIONS} | {"group": group}
        vectors = {name: values for name, values in vectors.items() if values is not None}
        frame: Frame = Matrix(formula, {"y": data, **vectors})
        source = frame.read([])
        options |= {name: name for name in vectors}
        group = options.pop("group", None)
        spec = _spec_of("y ~ ." if group is None else "y ~ . - group", options)
    else:
        spec = _spec_of(formula, options)
        frame = frame_of(data)
        source = read_grouped(frame, spec, group)
    schedule = {
        "lambdas": list(lambdas) if isinstance(lambdas, Iterable) else lambdas,
        "steps": steps, "min_ratio": min_ratio, "folds": folds, "group": group, "choose": choose,
        "seed": seed,
    }  # fmt: skip
    fits = _core.Path.fit(spec, source, schedule, threads)
    warn(fits.notes, 1)
    return Path(fits, frame, source, threads)


def sample(
    formula: str | Fit | Posterior,
    data: Any,
    family: str | None = None,
    link: str | None = None,
    *,
    priors: Mapping[str, str] | str | Sequence[str] | None = None,
    chains: int = 4,
    draws: int = 1000,
    seed: int = 1,
    threads: int = 0,
    **options: Any,
) -> Posterior:
    """Draws from a model's Bayesian posterior, for as long as its chains need to mix.

    Args:
        formula, data, family, link, threads: As in `fit`. A `Posterior` doesn't pass on its priors.
        priors: By term as it is printed, such as {"Time": "normal(0, 2.5)"}, or as texts
            "TERM=PRIOR". A prior alone is for each of the main formula's slopes. Terms without one
            get one that is scaled to the data, which `Posterior.priors` shows.
        chains: How many to run.
        draws: How many to keep from each chain.
        seed: The same seed gives the same draws.
        options: Others of `fit`, such as `exposure` and `zero_inflated`.

    Raises:
        InputError: The call, the formula, a prior or the data is wrong.
        FitError: The chains diverged or did not mix.
    """
    spec = _spec_of(formula, {"family": family, "link": link, **options})
    frame = frame_of(data)
    source = frame.read(spec.columns_used(frame.names()))
    if isinstance(priors, Mapping):
        priors = [f"{term}={prior}" for term, prior in priors.items()]
    sampling = {"priors": priors or None, "chains": chains, "draws": draws, "seed": seed}
    posterior = _core.Posterior.sample(spec, source, sampling, threads)
    warn(posterior.notes, 1)
    return Posterior(posterior, frame, source, threads)


def load(path: str | os.PathLike[str]) -> Fit:
    """Reads a model that `Fit.save`, R or the command line wrote. Its own tables are dicts."""
    text = pathlib.Path(path).read_text(encoding="utf-8", errors="replace")
    return Fit(_core.Model.load(text), Frame())


def compare(
    *models: str | Fit | Posterior,
    data: Any = None,
    family: str | Sequence[str] | None = None,
    threads: int = 0,
    **options: Any,
) -> Any:
    """Ranks fits or formulas by AIC, and tests each against the one before it if it nests that.

    With `data`, or fits that share theirs, all are judged on the rows that all can use. Each is
    tried with each `family`, and with the other `options` of `fit`.

    Posteriors are ranked as they are, by how well they predict a row that is left out (PSIS-LOO).
    """
    if len(models) == 1 and isinstance(models[0], list | tuple):
        models = tuple(models[0])
    if posteriors := [model for model in models if isinstance(model, Posterior)]:
        if len(posteriors) < len(models) or data is not None or family is not None or options:
            raise InputError(
                "Posteriors are compared only with each other, as they were sampled. Give each "
                "model, with its data and options, to linkfit.sample first."
            )
        return _compare_posteriors(posteriors, threads)
    fits = [model for model in models if isinstance(model, Fit)]
    if data is not None:
        frame = frame_of(data)
    elif shared := _shared_frame(fits):
        frame = shared
    elif len(fits) < len(models) or family is not None or options:
        raise InputError("Formulas and options need data to be fitted to. Give it as `data`.")
    else:
        result = _core.compare_models([own._model for own in fits])
        warn(result.notes, 1)
        return fits[0]._frame.table(result.tables["models"])
    families = [family] if family is None or isinstance(family, str) else family
    specs = [_spec_of(model, {**options, "family": each}) for model in models for each in families]
    source = read_some(frame, [name for spec in specs for name in spec.columns_used(frame.names())])
    if len(fits) == len(models) and data is None and family is None and not options:
        result = _core.compare_models([own._model for own in fits], source, threads)
    else:
        result = _core.compare_specs(specs, source, threads)
    warn(result.notes, 1)
    return frame.table(result.tables["models"])


def _compare_posteriors(posteriors: Sequence[Posterior], threads: int) -> Any:
    frame = _shared_frame(posteriors)
    if frame is None:
        raise InputError("The posteriors come from different tables. Sample them all from one.")
    models = [own._model for own in posteriors]
    used = [name for model in models for name in model.spec.columns_used(frame.names())]
    result = _core.compare_posteriors(models, read_some(frame, used), threads)
    warn(result.notes, 2)
    return frame.table(result.tables["models"])


def suggest(
    formula: str | Fit,
    data: Any,
    *,
    group: str | None = None,
    seed: int = 1,
    threads: int = 0,
    **options: Any,
) -> Summary:
    """Ranks the families that suit the response, checks the best, and gives the call that fits it.

    The `options` are those of `fit`, such as `exposure` and `where`; a family plays no part.
    `group` and `seed` are as in `Fit.check`.
    """
    spec = _spec_of(formula, options)
    frame = frame_of(data)
    checking = {"group": group, "seed": seed, **VOICE}
    return Summary(_core.suggest(spec, read_grouped(frame, spec, group), checking, threads), frame)


def _shared_frame(fits: Sequence[Fitted[Any]]) -> Frame | None:
    """The data of one of the fits, if it holds what every other was fitted to."""
    if any(own._source is None for own in fits):
        return None
    used = [(own._frame, own._model.spec.columns_used(own._frame.names())) for own in fits]
    return next((frame for frame, _ in used if all(frame.shares(*each) for each in used)), None)


def _spec_of(formula: str | Fitted[Any], options: Mapping[str, Any]) -> _core.Spec:
    for name in _COLUMN_OPTIONS:
        if not isinstance(options.get(name), str | None):
            raise InputError(
                f"`{name}` takes the name of a column. Put the values in the data, and name it."
            )
    if options.get("success") is not None:
        options = {**options, "success": label(options["success"])}
    options = penalty_arguments(options)
    if isinstance(formula, Fitted):
        base: _core.Spec = formula._model.spec
        return base.with_arguments(options)
    if not isinstance(formula, str):
        raise InputError(
            'The formula comes first, and is a text such as "y ~ x". Put the data after it.'
        )
    return _core.Spec().with_arguments({**options, "formula": formula})
