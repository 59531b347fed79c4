"""The fit and its methods. Expected numbers are those of R's glm, predict and car::Anova."""

import os
import pickle
import signal
import threading
import time

import linkfit
import numpy as np
import pandas as pd
import pytest
from pytest import approx


def test_agrees_with_r(fish):
    fit = linkfit.fit("Alive ~ Time", fish, family="binomial")
    assert fit.coef.to_dict() == approx({"(Intercept)": 1.444698512415, "Time": -0.221914924834})
    assert fit.std_error["Time"] == approx(0.0388591334929)
    assert fit.vcov()["Time"][0] == approx(-0.01251642056823)
    assert (fit.nobs, fit.df_residual, fit.family, fit.link) == (160, 158, "binomial", "logit")
    assert fit.aic == approx(168.700019281)
    new = fit.predict({"Time": 6})
    assert (new["fit"][0], new["std_error"][0]) == approx((0.528272052114, 0.0525720177372))
    assert fit.anova()["statistic"][0] == approx(44.84975846)
    assert fit.confint("wald")["lower"].tolist() == approx([0.710454329045, -0.298077426950])
    assert fit.residuals()["hat"][0] == approx(0.0189291810643)


def test_every_question_gives_a_frame(rates):
    assert rates.anova(2)["statistic"].tolist() == approx([69.60848088, 34.35053015])
    assert rates.drop1()["statistic"].tolist() == approx([69.60848088, 34.35053015])
    assert rates.effects("region")["level"].tolist() == ["east", "north", "south", "west"]
    pairs = rates.effects("region", pairs=True, adjust="holm")
    assert pairs["estimate"][0] == approx(np.exp(0.2608009794081))
    assert rates.effects(slopes=True)["term"][0] == "age"
    assert rates.select(best=2)["terms"].tolist() == [["age", "region"], ["age"]]
    assert rates.permute(draws=99)["p_value"].tolist() == [0.01, 0.01]
    assert rates.surface({"age": (-0.03, 0, 0.01)})["age"].tolist() == [-0.03, -0.02, -0.01, 0]
    assert list(rates.simulate(draws=2, keep="region")) == ["region", "draw_1", "draw_2"]
    assert rates.model_matrix().shape == (600, 5)
    assert rates.confint(draws=200, seed=2).equals(rates.confint("bootstrap", draws=200, seed=2))


def test_boxcox_finds_the_log():
    x = np.linspace(0, 3, 400)
    y = np.exp(x + np.random.default_rng(1).normal(0, 0.2, len(x)))
    found = linkfit.fit("y ~ x", {"x": x, "y": y}).boxcox(level=0.999)
    assert found["lower"][0] < 0 < found["upper"][0] < 0.2


def test_parts_are_stacked(claims):
    fit = linkfit.fit("claims ~ age", claims, family="poisson", hurdle="~ years")
    assert list(fit.coef.index) == ["(Intercept)", "age", "zero_(Intercept)", "zero_years"]
    assert fit.coefficients["part"].tolist() == ["main", "main", "zero", "zero"]
    assert fit.anova()["term"].tolist() == ["age", "years"]
    assert np.sqrt(np.diag(fit.vcov().set_index("term"))) == approx(fit.std_error.to_numpy())


def test_compare_uses_the_same_rows(claims):
    claims.loc[:9, "age"] = np.nan
    with pytest.warns(linkfit.LinkfitWarning):
        null = linkfit.fit("claims ~ 1", claims, family="poisson")
        full = linkfit.fit("claims ~ age", claims, family="poisson")
        table = linkfit.compare(null, full)
    assert table["statistic"][1] == approx(full.null_deviance - full.deviance)
    with pytest.warns(linkfit.LinkfitWarning):
        table = linkfit.compare("claims ~ region", data=claims, family=["poisson", "negbin"])
    assert table["family"].tolist() == ["poisson", "negbin"]


def test_rows_keep_their_index(fish):
    fish.index = [f"fish {i}" for i in range(len(fish))]
    fit = linkfit.fit("Alive ~ Time", fish, family="binomial", where="Time > 2")
    assert fit.predict().index.equals(fish.index)
    rows = fit.residuals(keep="Time")
    assert rows.index.equals(fish.index[fish["Time"] > 2])
    assert (fish["Time"].iloc[rows["row"]] == rows["Time"]).all()


def test_notes_are_warnings_at_the_callers_line():
    with pytest.warns(linkfit.LinkfitWarning, match="`firth`") as caught:
        fit = linkfit.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, family="binomial")
    assert (caught[0].message.code, caught[0].filename) == ("separation", __file__)
    assert fit.coef["x"] == np.inf
    assert fit.notes[0].code == "separation"
    fit.anova()  # which doesn't warn of it again


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: linkfit.fit("Alive ~ Tme", d), "Did you mean 'Time'"),
        (lambda d: linkfit.fit("Alive ~ Time", d, family="binomal"), "Did you mean 'binomial'"),
        (lambda d: linkfit.fit("Alive ~ Time", d, weights=d["Time"]), "name of a column"),
        (lambda d: linkfit.fit(d, "Alive ~ Time"), "formula comes first"),
        (lambda d: linkfit.fit("Alive ~ Time", d.to_numpy()), "estimators"),
        (lambda d: linkfit.fit("y ~ x", {"x": [1, 2], "y": [1]}), "same length"),
        (lambda d: linkfit.fit("Time ~ Alive", d).predict({"alive": [1]}), "Did you mean 'alive'"),
        (lambda d: linkfit.fit("Time ~ Alive", d).permute(draws=1.5), "whole number"),
        (lambda d: linkfit.compare("Time ~ 1", "Time ~ Alive"), "need data"),
    ],
)
def test_bad_input_names_its_cause(fish, call, words):
    with pytest.raises(linkfit.InputError, match=words):
        call(fish)


def test_an_impossible_fit_is_a_fit_error():
    data = {"x": [-1.0, 1.0, 2.0], "y": [1.0, 2.0, 3.0]}
    with pytest.raises(linkfit.FitError, match="valid mean"):
        linkfit.fit("y ~ 0 + x", data, family="gamma", link="identity")


def test_pickles_and_saves_without_its_data(rates, claims, tmp_path):
    rates.save(tmp_path / "rates.json")
    assert [path.name for path in tmp_path.iterdir()] == ["rates.json"]
    for copy in (pickle.loads(pickle.dumps(rates)), linkfit.load(tmp_path / "rates.json")):
        assert copy.predict(claims).equals(rates.predict(claims))
        with pytest.raises(linkfit.InputError, match="no data"):
            copy.anova()
        assert linkfit.fit(copy, claims).anova().equals(rates.anova())
    assert isinstance(pickle.loads(pickle.dumps(rates)).coef, pd.Series)
    assert linkfit.fit(rates, claims, family="quasipoisson").coef.to_numpy() == approx(rates.coef)


def test_a_summary_pickles(rates):
    summary = rates.summary(exponentiate=True)
    copy = pickle.loads(pickle.dumps(summary))
    assert copy.tables["coefficients"].equals(summary.tables["coefficients"])
    assert (copy.values["aic"], copy.format("latex")) == (rates.aic, summary.format("latex"))


def test_shows_itself_with_names_as_text():
    data = {"<script>": [1, 2, 3, 5], "y": [1.5, 2, 4, 3]}
    fit = linkfit.fit("y ~ `<script>`", data)
    assert "<table>" in fit._repr_html_()
    assert "<script>" not in fit._repr_html_()
    assert "`<script>`" in repr(fit)
    assert "\\begin{tabular}" in fit.summary().format("latex")


def test_other_threads_run_and_ctrl_c_stops_the_work(rates):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        rates.confint("bootstrap", draws=5_000_000)
    assert time.perf_counter() - start < 10
    assert len(rates.anova()) == 2


def test_absorbed_factors_give_the_slope_within_levels():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(
        {"firm": np.arange(60) % 12, "x": rng.normal(size=60), "y": rng.normal(size=60)}
    )
    means = rows.groupby("firm").mean()
    within = rows[["x", "y"]] - rows.groupby("firm").transform("mean")
    slope = (within.x @ within.y) / (within.x @ within.x)
    fit = linkfit.fit("y ~ x | firm", rows)
    assert fit.coefficients["estimate"].tolist() == pytest.approx([slope])
    assert fit.df_residual == 60 - 12 - 1
    assert fit.group_effects()["estimate"].tolist() == pytest.approx(
        list(means.y - slope * means.x)
    )


def test_durations_are_ordered_by_length():
    rows = pd.DataFrame({"y": [1.0, 2, 3] * 2, "wait": pd.to_timedelta([1, 2, 3] * 2, unit="D")})
    rows["y"] += [-0.1] * 3 + [0.1] * 3
    assert list(linkfit.fit("y ~ factor(wait)", rows).coef) == approx([1, 1, 2])


def test_a_number_does_not_stand_for_a_code_with_a_leading_zero():
    fit = linkfit.fit("y ~ I(code == '01')", {"y": [1.0, 2, 3, 5], "code": ["01", "02"] * 2})
    with pytest.raises(linkfit.InputError, match="holds numbers"):
        fit.predict({"code": [1]})


def test_each_coefficient_of_a_mixed_model_is_explained_on_its_own_df():
    site, x = np.repeat(np.arange(4), 25), np.tile(np.arange(25.0), 4)
    y = 0.05 * x + np.sin(3 * site) + np.random.default_rng(0).normal(size=100)
    rows = pd.DataFrame({"site": site, "x": x, "y": y})
    fit = linkfit.fit("y ~ x + (1 | site)", rows)
    assert f"({fit.confint('wald')['lower'][1]:.3g} to" in str(fit.explain())
    # In a balanced layout, the mean at the centre has those of the groups' means.
    for own in (rows, rows.sort_values("x")):
        assert linkfit.fit(fit, own).values["test_df"] == approx(3, abs=1e-3)
    cells = linkfit.fit("y ~ 0 + factor(x) + (1 | site)", rows)
    assert cells.values["test_df"] == approx(3, abs=1e-3)
