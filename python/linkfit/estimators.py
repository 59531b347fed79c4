"""Estimators for scikit-learn: GLMs on numpy matrices, data frames or sparse matrices.

By default there is no penalty. A column that depends on earlier ones then gets the coefficient 0.
Under separation a coefficient is infinite, with a warning, and predictions are those of the limit.

With `alpha`, the objective is that of scikit-learn's `ElasticNet` and `PoissonRegressor`: half the
mean deviance, plus alpha * (l1_ratio * |coef| + (1 - l1_ratio) * coef^2 / 2) for each column.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, assert_all_finite, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from linkfit import _core
from linkfit._errors import Error, InputError, warn
from linkfit._fit import Fit
from linkfit._frames import Frame
from linkfit._matrices import Array, Design, dense_design, penalised_sparse_design, sparse_design
from linkfit._penalty import penalty_arguments

__all__ = ["GLMClassifier", "GLMRegressor"]

_MATRIX: dict[str, Any] = {"accept_sparse": ("csr", "csc"), "dtype": (np.float64, np.float32)}


class _Glm(BaseEstimator):  # type: ignore[misc]
    link: str | None
    fit_intercept: bool
    exposure_column: str | int | None
    alpha: float
    l1_ratio: float
    standardize: bool
    penalty_factors: ArrayLike | None
    lower_bounds: ArrayLike | None
    upper_bounds: ArrayLike | None
    threads: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _exposure(self, X: Any, exposure: ArrayLike | None) -> Array | None:
        if self.exposure_column is None:
            return None if exposure is None else _per_row(X, exposure, "exposure")
        if exposure is not None:
            raise InputError("The exposure is given both as a column and as an argument. Give one.")
        column = X[:, [self._exposure_index()]]
        values: Array = np.ravel(column.toarray() if sparse.issparse(column) else column)
        return values

    def _exposure_index(self) -> int | None:
        column = self.exposure_column
        names = list(getattr(self, "feature_names_in_", ()))
        if column is None or column in names:
            return None if column is None else names.index(column)
        if isinstance(column, str) or not -self.n_features_in_ <= column < self.n_features_in_:
            raise InputError(
                f"X has no column {column!r} for the exposure. Give its position, or keep the "
                'names through a pipeline with set_output(transform="pandas").'
            )
        return int(column % self.n_features_in_)

    def _has_penalty(self) -> bool:
        return self.alpha != 0 or self.lower_bounds is not None or self.upper_bounds is not None

    def _penalty(self, design: Design) -> dict[str, Any]:
        def by_term(name: str, usual: float) -> dict[str, float]:
            given = getattr(self, name)
            values = np.asarray(usual if given is None else given, np.float64)
            if values.shape not in ((), (self.n_features_in_,)):
                raise InputError(f"`{name}` has the wrong shape. Give one number for each column.")
            values = np.broadcast_to(values, self.n_features_in_)
            unusual = set(np.flatnonzero(values != usual).tolist())
            return {term: values[j] for term, j in design.features.items() if j in unusual}

        low, high = by_term("lower_bounds", -np.inf), by_term("upper_bounds", np.inf)
        return penalty_arguments(
            {
                "lambda": self.alpha,
                "l1_ratio": self.l1_ratio,
                "standardize": bool(self.standardize),
                "penalty_factors": by_term("penalty_factors", 1),
                "bounds": {term: (low.get(term), high.get(term)) for term in low | high},
            }
        )

    def _fit(
        self,
        X: Any,
        y: Array,
        weights: Array | None,
        exposure: ArrayLike | None,
        options: dict[str, Any],
    ) -> None:
        given = {"y": y, "weights": weights, "exposure": self._exposure(X, exposure)}
        others = {name: values for name, values in given.items() if values is not None}
        exposure_index = self._exposure_index()
        features = [j for j in range(X.shape[1]) if j != exposure_index]
        if sparse.issparse(X):
            if weights is not None and not weights.all():  # a level must not go with its rows
                X, others = (
                    X[weights != 0],
                    {name: values[weights != 0] for name, values in others.items()},
                )
            design = (
                penalised_sparse_design(X, features, others)
                if self._has_penalty()
                else sparse_design(X, features, others, self.fit_intercept)
            )
        else:
            design = dense_design(X, features, others)
        terms = design.terms
        if self._has_penalty():
            options = options | self._penalty(design)
            if terms and len(terms) == len(design.features):  # they may be too many to write out
                terms = ["."]
        formula = "y ~ " + " + ".join(["1" if self.fit_intercept else "0", *terms])
        columns = {name: name for name in others if name != "y"}
        spec = _core.Spec().with_arguments(
            {"formula": formula, "link": self.link, **columns, **options}
        )

        # The core finds what is not finite as it reads, and scikit-learn has the words for it.
        try:
            model = _core.Model.fit(spec, design.source, self.threads)
        except Error:
            assert_all_finite(X, estimator_name=type(self).__name__, input_name="X")
            raise
        if any(note.code == "rows_dropped" for note in model.notes):
            assert_all_finite(X, estimator_name=type(self).__name__, input_name="X")
        warn((note for note in model.notes if note.code in ("separation", "boundary")), 2)

        self.model_ = Fit(model, Frame())
        self._has_exposure = "exposure" in others
        linear = model.linear_terms
        # A row for each feature and one for the intercept, and a column for each predictor.
        self._finite, self._drift = np.zeros(
            (2, X.shape[1] + 1, linear[-1].predictor + 1 if linear else 1)
        )
        for term in linear:
            at = design.features.get(term.name, -1), term.predictor
            self._finite[at], self._drift[at] = term.coefficient, term.drift

    def _coefficients(self) -> Array:
        """With the intercepts as the last row."""
        runs = np.abs(self._drift) > 1e-9 * np.abs(self._drift).max()
        limits: Array = np.where(runs, np.copysign(np.inf, self._drift), self._finite)
        return limits

    def _means(self, X: Any, exposure: ArrayLike | None) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_MATRIX)
        predictors = np.ascontiguousarray(X @ self._finite[:-1]) + self._finite[-1]
        own = self._exposure(X, exposure)
        if (own is not None) != self._has_exposure:
            raise InputError(
                "Only one of fit and predict was given an exposure. Give it to both. In a search "
                "or cross-validation, use `exposure_column`, or enable metadata routing."
            )
        if own is not None:
            if (own < 0).any():
                raise InputError("An exposure is negative. Mend the data.")
            with np.errstate(divide="ignore"):
                predictors[:, 0] += np.log(own)
        drifts = X @ self._drift[:-1] + self._drift[-1] if self._drift.any() else np.empty(0)
        return self.model_._model.means_at(predictors, np.ascontiguousarray(drifts)).reshape(
            X.shape[0], -1
        )


def _per_row(X: Any, values: ArrayLike, name: str) -> Array:
    if np.isscalar(values):
        values = np.full(X.shape[0], values)
    array: Array = check_array(values, ensure_2d=False, dtype=np.float64, input_name=name)
    if array.ndim != 1:
        raise InputError(f"`{name}` has {array.ndim} dimensions. Give one number for each row.")
    check_consistent_length(X, array)
    return array


def _weights(X: Any, sample_weight: ArrayLike | None) -> Array | None:
    if sample_weight is None:
        return None
    weights = _per_row(X, sample_weight, "sample_weight")
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights


class GLMRegressor(RegressorMixin, _Glm):  # type: ignore[misc]
    """A model of a number: an amount, a count or a proportion.

    Args:
        family: One of `linkfit.FAMILIES` for numbers, such as "poisson", "negbin" or "tweedie".
        link: One of `linkfit.LINKS`; by default the family's usual one.
        power: Of tweedie's variance; by default it is estimated.
        fit_intercept: Whether there is a constant.
        exposure_column: The name or position of a column of X that is no predictor, but whose log
            is added to the linear predictor. As part of X, it goes wherever the rows go. The other
            way is the argument `exposure`, which metadata routing passes on without being asked.
        alpha: The strength of the penalty, which the command line calls lambda.
        l1_ratio: From 0 for ridge to 1 for the lasso.
        standardize: Whether to penalise as if each column had a deviation of 1, as glmnet does.
        penalty_factors: A multiple of the penalty for each column; 0 leaves it free.
        lower_bounds, upper_bounds: On the coefficients: one number, or one for each column.
        threads: How many to use; 0 is all.

    Attributes:
        coef_: One for each column of X.
        intercept_: 0 if there is none.
        model_: The `linkfit.Fit`, with errors and tests unless it is penalised. Column j of a dense
            X is its term `xj`.
    """

    __metadata_request__fit = {"exposure": True}
    __metadata_request__predict = {"exposure": True}
    __metadata_request__score = {"exposure": True}

    def __init__(
        self,
        family: str = "gaussian",
        *,
        link: str | None = None,
        power: float | None = None,
        fit_intercept: bool = True,
        exposure_column: str | int | None = None,
        alpha: float = 0.0,
        l1_ratio: float = 1.0,
        standardize: bool = False,
        penalty_factors: ArrayLike | None = None,
        lower_bounds: ArrayLike | None = None,
        upper_bounds: ArrayLike | None = None,
        threads: int = 0,
    ) -> None:
        self.family = family
        self.link = link
        self.power = power
        self.fit_intercept = fit_intercept
        self.exposure_column = exposure_column
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.standardize = standardize
        self.penalty_factors = penalty_factors
        self.lower_bounds = lower_bounds
        self.upper_bounds = upper_bounds
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Fits the model. The weights are prior weights; for a proportion, the trials."""
        if self.family in ("multinomial", "ordinal"):
            raise InputError(
                f"The {self.family} family is for classes. Use GLMClassifier or linkfit.fit."
            )
        X, response = validate_data(self, X, y, y_numeric=True, ensure_all_finite=False, **_MATRIX)
        options = {"family": self.family, "power": self.power}
        self._fit(
            X, np.asarray(response, np.float64), _weights(X, sample_weight), exposure, options
        )
        self.coef_ = self._coefficients()[:-1, 0]
        self.intercept_ = float(self._coefficients()[-1, 0])
        return self

    def predict(self, X: Any, exposure: ArrayLike | None = None) -> NDArray[np.float64]:
        """The mean response of each row, at its exposure."""
        return self._means(X, exposure)[:, 0]

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        """R-squared, as for any regressor."""
        return float(r2_score(y, self.predict(X, exposure), sample_weight=sample_weight))


class GLMClassifier(ClassifierMixin, _Glm):  # type: ignore[misc]
    """A model of classes: binomial for two, and multinomial for more.

    Args:
        link: For two classes: "logit" (the default), "probit", "cloglog" and so on.
        firth: For two classes: Firth's fit, which is finite under separation.
        fit_intercept: Whether there is a constant.
        exposure_column: As in `GLMRegressor`, for two classes. It suits the "cloglog" link.
        alpha, l1_ratio, standardize, penalty_factors, lower_bounds, upper_bounds: As in
            `GLMRegressor`, for two classes. `LogisticRegression`'s C is 1 / (alpha * rows).
        threads: How many to use; 0 is all.

    Attributes:
        classes_: In order.
        coef_: A row for the second of two classes, or for each of more, against the first.
        intercept_: One for each such row.
        model_: The `linkfit.Fit`, with errors and tests unless it is penalised.
    """

    __metadata_request__fit = {"exposure": True}
    __metadata_request__predict = {"exposure": True}
    __metadata_request__predict_proba = {"exposure": True}
    __metadata_request__score = {"exposure": True}

    def __init__(
        self,
        *,
        link: str | None = None,
        firth: bool = False,
        fit_intercept: bool = True,
        exposure_column: str | int | None = None,
        alpha: float = 0.0,
        l1_ratio: float = 1.0,
        standardize: bool = False,
        penalty_factors: ArrayLike | None = None,
        lower_bounds: ArrayLike | None = None,
        upper_bounds: ArrayLike | None = None,
        threads: int = 0,
    ) -> None:
        self.link = link
        self.firth = firth
        self.fit_intercept = fit_intercept
        self.exposure_column = exposure_column
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.standardize = standardize
        self.penalty_factors = penalty_factors
        self.lower_bounds = lower_bounds
        self.upper_bounds = upper_bounds
        self.threads = threads

    def _needs_two_classes(self) -> bool:
        return self.link not in (None, "logit") or bool(self.firth) or self._has_penalty()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._needs_two_classes()
        return tags

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Fits the model. A row counts as many times as its weight."""
        X, labels = validate_data(self, X, y, ensure_all_finite=False, **_MATRIX)
        check_classification_targets(labels)
        weights = _weights(X, sample_weight)
        self.classes_ = np.unique(labels)
        codes = np.searchsorted(self.classes_, labels)
        self._present = np.flatnonzero(np.bincount(codes, weights))
        if len(self._present) < 2:
            raise InputError(
                "The rows have only one class, so there is nothing to tell apart. Check y."
            )
        binary = len(self._present) == 2
        if not binary and (
            self._needs_two_classes() or exposure is not None or self.exposure_column is not None
        ):
            raise InputError(
                "Only binary classification is supported with another link, Firth's fit, a "
                "penalty or an exposure. Leave that out."
            )
        options = {"family": "binomial" if binary else "multinomial", "firth": bool(self.firth)}
        self._fit(
            X,
            (codes == self._present[1]).astype(np.int8) if binary else codes,
            weights,
            exposure,
            options,
        )

        rows = np.zeros((len(self.classes_), X.shape[1] + 1))
        rows[self._present[1:]] = self._coefficients().T
        rows[np.setdiff1d(np.arange(len(rows)), self._present), -1] = -np.inf
        rows = rows[1:] if len(rows) == 2 else rows
        self.coef_, self.intercept_ = rows[:, :-1], rows[:, -1]
        return self

    def predict_proba(self, X: Any, exposure: ArrayLike | None = None) -> NDArray[np.float64]:
        """The chance of each class for each row."""
        means = self._means(X, exposure)
        chances = np.zeros((len(means), len(self.classes_)))
        chances[:, self._present] = np.hstack([1 - means, means]) if means.shape[1] == 1 else means
        return chances

    def predict(self, X: Any, exposure: ArrayLike | None = None) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X, exposure).argmax(axis=1)
        classes: Array = self.classes_[likeliest]
        return classes

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        """Accuracy, as for any classifier."""
        return float(accuracy_score(y, self.predict(X, exposure), sample_weight=sample_weight))
