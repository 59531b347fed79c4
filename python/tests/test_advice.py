"""Checks, suggestions, explanations and reports."""

import pickle

import linkfit
import numpy as np
import pandas as pd
import polars as pl
import pytest

# Most of these models are wrong on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")


@pytest.fixture
def data():
    """Negative binomial counts, whose means differ by site."""
    random = np.random.default_rng(1)
    x, site = random.normal(size=600), np.arange(600) % 30
    mean = np.exp(1 + 0.5 * x + random.normal(0, 0.5, 30)[site])
    return pd.DataFrame({"y": random.negative_binomial(2, 2 / (2 + mean)), "x": x, "site": site})


def verdicts(summary):
    checks = summary.tables["checks"]
    return dict(zip(checks["name"], checks["ok"], strict=True))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, dict])
def test_check_finds_the_faults_that_were_put_in(data, kind):
    fit = linkfit.fit("y ~ x", kind({name: data[name].to_numpy() for name in data}), "poisson")
    found = verdicts(fit.check("site"))
    assert (found["dispersion"], found["independence"]) == (False, False)
    assert "<table" in fit.check()._repr_html_()


def test_a_check_that_cannot_apply_has_no_verdict(fish):
    assert verdicts(linkfit.fit("Alive ~ Time", fish, "binomial").check())["dispersion"] is None


@pytest.mark.parametrize("family", ["poisson", "gaussian", "quasipoisson", "negbin"])
@pytest.mark.parametrize("rows", [600, 12])
def test_advised_calls_run(data, family, rows):
    data = data[:rows].assign(twin=lambda own: own["x"] + own["site"] / 1000)
    fit = linkfit.fit("y ~ x + twin", data, family, where="x > -2")
    checks = fit.check("site" if rows > 30 else None).tables["checks"]
    calls = [advice.split("\n")[-1] for advice in checks["advice"][checks["ok"].eq(False)]]
    assert calls
    for call in calls:
        assert 'where="x > -2"' in call
        answer = eval(call, {"linkfit": linkfit, "data": data})
        assert isinstance(answer, linkfit.Fit | linkfit.Summary | pd.DataFrame)


def test_suggest_gives_the_call_of_the_true_family(data):
    suggested = linkfit.suggest("y ~ x", data, group="site", where="site < 20")
    assert suggested.tables["candidates"]["family"][0] == "negbin"
    assert not verdicts(suggested)["independence"]
    fit = eval(suggested.values["call"], {"linkfit": linkfit, "data": data})
    assert (fit.family, fit.nobs) == ("negbin", 400)


def test_explain_speaks_of_odds(fish):
    explained = linkfit.fit("Alive ~ Time", fish, "binomial").explain()
    assert "odds" in explained.tables["coefficients"]["meaning"][1]


def test_report_is_written_whole_or_not_at_all(data, tmp_path):
    fit = linkfit.fit("y ~ `<b>é`", data.rename(columns={"x": "<b>é"}), "negbin")
    path = tmp_path / "report.html"
    page = fit.report(path, group="site")
    assert "<svg" in page
    assert "<b>é" not in page
    with pytest.raises(linkfit.InputError, match="sight"):
        fit.report(path, group="sight")
    assert path.read_text(encoding="utf-8") == page
    assert list(tmp_path.iterdir()) == [path]


def test_refusals(rates, claims):
    with pytest.raises(linkfit.InputError, match="name of a column"):
        rates.check(claims["region"])
    with pytest.raises(linkfit.InputError, match="vehicle"):
        rates.check("vehicel")
    loaded = pickle.loads(pickle.dumps(rates))
    for question in (loaded.check, loaded.explain, loaded.report, loaded.plot):
        with pytest.raises(linkfit.InputError, match="no data"):
            question()
