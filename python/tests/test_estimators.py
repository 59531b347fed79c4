"""The estimators, against scikit-learn's checks and its own unpenalized fits."""

import linkfit
import numpy as np
import pytest
import sklearn
from linkfit import _matrices
from linkfit.estimators import GLMClassifier, GLMRegressor
from pytest import approx
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

EXACT = {"solver": "newton-cholesky", "tol": 1e-12}


@pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")
@parametrize_with_checks(
    [GLMRegressor(), GLMRegressor("poisson"), GLMClassifier(), GLMClassifier(firth=True)]
)
def test_passes_the_checks(estimator, check):
    check(estimator)


@pytest.fixture
def counts():
    random = np.random.default_rng(1)
    X = np.c_[random.normal(size=(500, 2)), np.eye(6)[random.integers(0, 6, 500)][:, 1:]]
    X = np.c_[X, np.eye(5)[random.integers(0, 5, 500)] * random.normal(size=(500, 1))]
    return (
        X,
        random.poisson(np.exp(X @ np.linspace(-0.4, 0.4, X.shape[1]))),
        random.uniform(1, 2, 500),
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    "form",
    [
        np.ascontiguousarray,
        np.asfortranarray,
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.coo_array,
    ],
)
def test_any_matrix_gives_the_peers_fit(counts, form, intercept):
    X, y, weights = counts
    ours = GLMRegressor("poisson", fit_intercept=intercept).fit(form(X), y, weights)
    peer = PoissonRegressor(alpha=0, fit_intercept=intercept, **EXACT).fit(X, y, weights)
    assert ours.coef_ == approx(peer.coef_, abs=1e-8)
    assert ours.predict(form(X)) == approx(peer.predict(X))


def test_a_large_sparse_matrix_goes_in_batches(counts, monkeypatch):
    X, y, _ = counts
    monkeypatch.setattr(_matrices, "_MOST_VALUES", 128)
    ours = GLMRegressor("poisson").fit(sparse.csr_array(X), y)
    assert ours.coef_ == approx(PoissonRegressor(alpha=0, **EXACT).fit(X, y).coef_, abs=1e-8)


@pytest.mark.parametrize("classes", [2, 3])
def test_chances_are_the_peers(counts, classes):
    X, y, _ = counts
    labels = np.array(["none", "one", "more"])[np.minimum(y, classes - 1)]
    ours = GLMClassifier().fit(X, labels)
    peer = LogisticRegression(C=np.inf, **EXACT).fit(X, labels)
    assert ours.predict_proba(X) == approx(peer.predict_proba(X), abs=1e-7)
    assert (ours.predict(X) == peer.predict(X)).all()


def test_separation_gives_infinite_coefficients_and_finite_chances():
    X, y = np.array([[0.0], [0], [0], [1], [1]]), [0, 1, 1, 1, 1]
    with pytest.warns(linkfit.LinkfitWarning, match="no finite estimate"):
        model = GLMClassifier().fit(X, y)
    assert (model.intercept_[0], model.coef_[0, 0]) == approx((np.log(2), np.inf))
    assert model.predict_proba([[0], [1]])[:, 1] == approx([2 / 3, 1])


def by_fold(claims, folds):
    """What the formula interface predicts for each fold from the others."""
    parts = np.array_split(np.arange(len(claims)), folds)
    options = {"family": "poisson", "exposure": "years"}
    fits = (linkfit.fit("claims ~ age + region", claims.drop(part), **options) for part in parts)
    return np.concatenate(
        [fit.predict(claims.loc[part])["fit"] for fit, part in zip(fits, parts, strict=True)]
    )


@pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")
def test_an_exposure_column_survives_a_pipeline_and_folds(claims):
    columns = make_column_transformer(
        (StandardScaler(), ["age"]), (OneHotEncoder(), ["region"]), ("passthrough", ["years"])
    )
    pipeline = make_pipeline(columns, GLMRegressor("poisson", exposure_column=-1))
    assert cross_val_predict(pipeline, claims, claims["claims"], cv=3) == approx(by_fold(claims, 3))


@pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")
def test_an_exposure_argument_is_routed(claims):
    columns = make_column_transformer(("passthrough", ["age"]), (OneHotEncoder(), ["region"]))
    pipeline = make_pipeline(columns, GLMRegressor("poisson"))
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(
            pipeline, claims, claims["claims"], cv=3, params={"exposure": claims["years"]}
        )
    first = slice(len(claims) // 3)
    assert scores[0] == approx(
        sklearn.metrics.r2_score(claims["claims"][first], by_fold(claims, 3)[first])
    )


def test_an_exposure_is_never_silently_dropped(claims):
    model = GLMRegressor("poisson").fit(claims[["age"]], claims["claims"], exposure=claims["years"])
    with pytest.raises(linkfit.InputError, match="exposure"):
        model.predict(claims[["age"]])
