"""Penalised fits, against scikit-learn's own solvers and scipy's."""

import pickle

import linkfit
import numpy as np
import pytest
from linkfit.estimators import GLMClassifier, GLMRegressor
from pytest import approx
from scipy import optimize, sparse
from sklearn import linear_model
from sklearn.utils.estimator_checks import parametrize_with_checks

RATES = {"family": "poisson", "exposure": "years"}


@pytest.fixture
def rows():
    """Two numbers, all eight levels of a factor, and thirty columns that are mostly zero."""
    random = np.random.default_rng(1)
    rare = random.normal(size=(300, 30)) * (random.uniform(size=(300, 30)) < 0.1)
    X = np.c_[random.normal(size=(300, 2)), np.eye(8)[random.integers(0, 8, 300)], rare]
    return X, X @ np.linspace(0.6, -0.3, 40) + random.normal(size=300)


@pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")
@parametrize_with_checks([GLMRegressor(alpha=0.01, l1_ratio=0.5), GLMClassifier(alpha=0.01)])
def test_passes_the_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
def test_the_objective_is_that_of_scikit_learn(rows, form, intercept):
    X, y = rows
    weights = np.arange(300) % 3
    shared = {"alpha": 0.01, "fit_intercept": intercept}
    for ours, theirs, response in [
        (
            GLMRegressor(l1_ratio=0.6, **shared),
            linear_model.ElasticNet(l1_ratio=0.6, tol=1e-14, max_iter=100_000, **shared),
            y,
        ),
        (
            GLMRegressor("poisson", l1_ratio=0, **shared),
            linear_model.PoissonRegressor(solver="newton-cholesky", tol=1e-12, **shared),
            np.abs(y),
        ),
    ]:
        ours.fit(form(X), response, weights)
        theirs.fit(X, response, sample_weight=weights)
        assert ours.coef_ == approx(theirs.coef_, abs=1e-7)
        assert ours.predict(form(X)) == approx(theirs.predict(X), abs=1e-7)


def test_a_classifier_and_bounds(rows):
    X, y = rows
    theirs = linear_model.LogisticRegression(C=1 / 3, solver="newton-cholesky", tol=1e-12)
    ours = GLMClassifier(alpha=0.01, l1_ratio=0).fit(X, y > 0)
    assert ours.coef_ == approx(theirs.fit(X, y > 0).coef_, abs=1e-7)
    positive = GLMRegressor(lower_bounds=0, fit_intercept=False).fit(X, y)
    assert positive.coef_ == approx(optimize.nnls(X, y)[0], abs=1e-8)
    free = GLMRegressor(alpha=100, penalty_factors=np.arange(40) > 1).fit(X, y)
    assert free.coef_[:2] == approx(linear_model.LinearRegression().fit(X[:, :2], y).coef_)
    assert not free.coef_[2:].any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_a_path_on_a_wide_matrix(form):
    random = np.random.default_rng(2)
    X = random.normal(size=(40, 300)) * (random.uniform(size=(40, 300)) < 0.3)
    y = X[:, 0] - X[:, 1] + random.normal(size=40)
    fits = linkfit.path(form(X), y, steps=12, standardize=False, folds=4, group=np.arange(40) // 5)
    lambdas = fits.steps["lambda"]
    theirs = linear_model.lasso_path(
        X - X.mean(axis=0), y - y.mean(), alphas=lambdas, tol=1e-14, max_iter=1_000_000
    )
    assert fits.coef[:, 1:] == approx(theirs[1].T, abs=1e-6)
    assert fits.terms[:2] == ["(Intercept)", "x0"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_model_of_a_matrix_takes_matrices(rows, form):
    X, y = rows
    fits = linkfit.path(form(X), y, lambdas=0.05, folds=3)
    model = fits.model()
    expected = fits.coef[0, 0] + X @ fits.coef[0, 1:]
    assert model.predict()["fit"] == approx(expected)
    assert model.predict(form(X[:5]))["fit"] == approx(expected[:5])
    assert model.validate(folds=3).values["deviance"] == approx(fits.steps["cv_deviance"][0])
    with pytest.raises(linkfit.InputError, match="the model's 40"):
        model.predict(form(X[:, :3]))


def test_a_frame_as_the_matrix_is_matched_by_name(claims):
    X = claims[["age", "years"]]
    model = linkfit.path(X, claims["claims"], "poisson", lambdas=0.01).model()
    assert model.predict(X[["years", "age"]])["fit"] == approx(model.predict()["fit"])


def test_the_chosen_model_is_a_fit(claims, tmp_path, without_a_screen):
    penalty = {"grouped": "region", "bounds": {"age": (-0.01, None)}, "l1_ratio": 0.5}
    fits = linkfit.path("claims ~ age + region + vehicle", claims, folds=3, **RATES, **penalty)
    chosen = fits.model()
    assert chosen.values["lambda"] == fits.values["lambda_min"]
    assert chosen.coef["age"] == -0.01
    again = linkfit.fit(
        chosen.formula, claims, lambda_=fits.values["lambda_min"], **RATES, **penalty
    )
    assert list(again.coef) == approx(list(chosen.coef), abs=1e-8)
    assert list(fits.model(-1).coef) == list(fits.coef[-1])
    chosen.save(tmp_path / "model.json")
    for copy in linkfit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(chosen)):
        assert list(copy.predict(claims)["fit"]) == list(chosen.predict()["fit"])
    assert chosen.coefficients["p_value"].isna().all()
    assert len(fits.plot().axes) == 2
    with pytest.raises(linkfit.InputError, match="penalised"):
        chosen.anova()
    with pytest.raises(linkfit.InputError, match="`l1_ratio` cannot be 2"):
        linkfit.path(chosen, claims, l1_ratio=2)
