"""Posteriors. Expected numbers are exact results for flat priors, or those of ArviZ."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from typing import get_args

import arviz
import linkfit
import numpy as np
import polars as pl
import pytest
from linkfit._posterior import PosteriorPlotKind
from pytest import approx
from scipy import special, stats

COUNTS = np.array([3, 1, 4, 1, 5, 2, 2, 6, 5, 3, 5, 0, 2, 4, 3, 3])


@pytest.fixture
def rate():
    """With a flat prior on its log, a Poisson mean is gamma(sum of the counts, their number)."""
    return linkfit.sample("y ~ 1", {"y": COUNTS}, "poisson", priors={"(Intercept)": "flat"})


@pytest.fixture
def lines(tanks):
    return linkfit.sample("y ~ x + (x | tank)", tanks, chains=3, draws=500)


def test_agrees_with_the_exact_posterior(rate):
    total, n = COUNTS.sum(), len(COUNTS)
    row = {key: cells[0] for key, cells in rate.parameters.items()}
    assert row["mean"] == approx(special.digamma(total) - np.log(n), abs=4 * row["mcse_mean"])
    assert row["sd"] == approx(special.polygamma(1, total) ** 0.5, abs=4 * row["mcse_sd"])
    mean = rate.predict(level=0.8)
    limits = stats.gamma(total, scale=1 / n).ppf([0.1, 0.9])
    assert [mean["lower"][0], mean["upper"][0]] == approx(limits, rel=0.02)
    new = np.array(list(rate.simulate(draws=2000).values()))
    assert (new.mean(), new.var()) == approx(stats.nbinom(total, n / (n + 1)).stats(), rel=0.03)


def test_loo_agrees_with_leaving_each_row_out(rate):
    exact = stats.nbinom(COUNTS.sum() - COUNTS, 1 - 1 / len(COUNTS)).logpmf(COUNTS)
    loo = rate.loo()
    assert loo.tables["rows"]["elpd_loo"] == approx(exact, abs=0.04)
    assert loo.values["elpd_loo"] == approx(exact.sum(), abs=0.15)


def test_diagnostics_are_those_of_arviz(lines):
    data = lines.to_arviz()
    theirs = {
        "r_hat": arviz.rhat(data),
        "ess_bulk": arviz.ess(data, method="bulk"),
        "ess_tail": arviz.ess(data, method="tail", prob=(0.05, 0.95)),
        "mcse_mean": arviz.mcse(data, method="mean"),
        "mcse_sd": arviz.mcse(data, method="sd"),
    }
    names = [*lines.parameters["term"], "(1 | tank)", "(x | tank)"]
    for key, found in theirs.items():
        ours = np.r_[lines.parameters[key], lines.group_effects()[key]]
        assert ours == approx(np.hstack([found[name] for name in names]), rel=1e-9), key


def test_arviz_gets_groups_along_a_dimension(lines):
    data, draws = lines.to_arviz(), lines.draws()
    slopes = data.posterior["(x | tank)"]
    assert dict(slopes.sizes) == {"chain": 3, "draw": 500, "tank": 12}
    second = draws[draws[".chain"] == 2]
    assert np.array_equal(slopes.sel(tank="10", chain=1), second["(x | tank)[10]"])
    assert np.array_equal(data.sample_stats["lp"][1], second["lp__"])
    assert np.array_equal(data.sample_stats["energy"][1], second["energy__"])
    assert data.sample_stats["diverging"].dtype == bool


def test_arviz_takes_any_name(tanks):
    tanks["draw"] = np.sin(tanks.index)
    posterior = linkfit.sample("y ~ I(x/2) + draw + tank + (1 | tank)", tanks, draws=200)
    data = posterior.to_arviz().posterior
    assert {"I(x÷2)", "`draw`", "tank"} < set(data.data_vars)
    assert data["(1 | tank)"].dims == ("chain", "draw", "`tank`")


def test_only_to_arviz_needs_arviz():
    code = """
import sys; sys.modules["arviz"] = None
import linkfit
linkfit.sample("y ~ 1", {"y": [1, 2, 4]}, "poisson").to_arviz()"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "pip install arviz" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "priors", [{"Time": "normal(1, 0.001)"}, ["Time=normal(1, 0.001)"], "normal(1, 0.001)"]
)
def test_a_tight_prior_is_the_posterior(fish, priors):
    posterior = linkfit.sample("Alive ~ Time", fish, "binomial", priors=priors)
    assert posterior.priors["source"].tolist() == ["default", "given"]
    assert posterior.parameters["mean"][1] == approx(1, abs=0.001)
    assert posterior.parameters["sd"][1] == approx(0.001, rel=0.1)


def test_the_seed_alone_decides_the_draws(rates, claims):
    first, same, other = (
        linkfit.sample(rates, pl.from_pandas(claims), chains=2, seed=seed, threads=threads).draws()
        for seed, threads in ((5, 1), (5, 2), (6, 2))
    )
    assert first[".iteration"].to_list() == [*range(1, 1001)] * 2
    assert first.equals(same)
    assert not first.equals(other)


def test_predicts_for_each_kind_of_group(lines):
    draws = lines.draws()
    population = draws["(Intercept)"] + 2 * draws["x"]
    own = population + draws["(1 | tank)[3]"] + 2 * draws["(x | tank)[3]"]
    assert lines.predict({"x": 2, "tank": 3})["fit"] == approx([own.mean()])
    assert lines.predict({"x": 2}, groups="none")["std_error"] == approx([population.std()])
    assert lines.predict({"x": 2}, groups="new")["std_error"] > 2 * population.std()


def test_compare_ranks_posteriors_by_loo(fish):
    null, full = (linkfit.sample(f"Alive ~ {x}", fish, "binomial") for x in ("1", "Time"))
    table = linkfit.compare(null, full)
    # With many rows the score is near -AIC / 2, here of R's glm.
    assert table["elpd_loo"].tolist() == approx([-105.77, -84.35], abs=0.3)
    assert table["elpd_diff"][1] == 0
    with pytest.raises(linkfit.InputError, match="only with each other"):
        linkfit.compare(null, linkfit.fit(full, fish))
    with pytest.raises(linkfit.InputError, match="different tables"):
        linkfit.compare(full, linkfit.sample(full, fish.assign(Time=-fish["Time"])))


@pytest.mark.parametrize("kind", get_args(PosteriorPlotKind))
def test_every_kind_of_plot_is_drawn(lines, kind, without_a_screen):
    figure = lines.plot(kind)
    assert all(axes.has_data() for axes in figure.axes)
    figure.draw_without_rendering()


def test_shows_itself_and_says_what_can_be_kept(rate):
    assert "R-hat" in repr(rate)
    assert "<table>" in rate._repr_html_()
    assert copy.deepcopy(rate) is rate
    with pytest.raises(TypeError, match=r"draws\(\)"):
        pickle.dumps(rate)


def test_notes_are_warnings_at_the_callers_line():
    with pytest.warns(linkfit.LinkfitWarning) as caught:
        posterior = linkfit.sample("y ~ 1", {"y": [*COUNTS, None]}, "poisson")
    assert (caught[0].message.code, caught[0].filename) == ("rows_dropped", __file__)
    posterior.to_arviz()  # which doesn't warn of it again


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"priors": {"Tme": "flat"}}, "Did you mean 'Time'"),
        ({"priors": {"Time": "norml(0, 1)"}}, "normal"),
        ({"chains": 0}, "`chains` cannot be 0"),
        ({"weigths": "Time"}, "Did you mean 'weights'"),
        ({"firth": True}, "no use for `firth`"),
    ],
)
def test_bad_input_names_its_cause(fish, options, words):
    with pytest.raises(linkfit.InputError, match=words):
        linkfit.sample("Alive ~ Time", fish, "binomial", **options)


def test_an_improper_posterior_is_a_fit_error():
    exact = {"x": [1, 2, 3, 4], "y": [1, 2, 3, 4]}  # so the density has no bound as sigma falls
    with pytest.raises(linkfit.FitError, match="improper"):
        linkfit.sample("y ~ x", exact, chains=2, draws=200)


def test_other_threads_run_and_ctrl_c_stops_the_chains(rates, claims):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        linkfit.sample(rates, claims, draws=1_000_000)
    assert time.perf_counter() - start < 5
