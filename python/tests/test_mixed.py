"""Random effects. Expected numbers are those of lme4 and lmerTest."""

import pickle

import duckdb
import linkfit
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

OWN, POPULATION = 4.605851598, 3.837785789  # at x = 2: in tank 3, and with re.form = NA


@pytest.fixture
def lines(tanks):
    return linkfit.fit("y ~ x + (x | tank)", tanks)


def close(expected):
    return approx(expected, rel=1e-5)


def test_agrees_with_lmer(lines):
    table = lines.coefficients
    assert table["term"].tolist() == ["(Intercept)", "x"]
    assert table["estimate"].tolist() == close([1.09534575, 1.37122002])
    assert table["std_error"].tolist() == close([0.390062863, 0.287866984])
    assert table["df"].tolist() == approx([10.5239180, 11.4025652], rel=1e-4)
    assert lines.random_effects["std_dev"].tolist() == close([1.302436091, 0.902524848])
    assert lines.random_correlations["correlation"].tolist() == close([-0.162927039])
    assert (lines.values["sigma"], lines.log_lik) == close((1.031051165, -209.784228))
    effects = lines.group_effects().set_index(["term", "level"])[["estimate", "std_error"]]
    assert effects.loc["(Intercept)", "1"].tolist() == close([-2.32493639, 0.435089119])
    assert effects.loc["x", "12"].tolist() == close([-1.09216437, 0.221163400])
    assert lines.anova()["statistic"][0] == close(22.6897951)
    assert lines.residuals()["response"][0] == close(0.442158873)


def test_quadrature_agrees_with_glmer(tanks):
    fit = linkfit.fit("count ~ x + (1 | tank)", tanks, "poisson", quadrature=15)
    assert fit.coef.tolist() == approx([0.520521860, 0.236082918], rel=1e-4)
    assert fit.random_effects["std_dev"][0] == approx(0.848391152, rel=1e-4)
    assert fit.random_correlations.empty


def test_predicts_for_each_kind_of_group(lines):
    assert lines.predict({"x": 2, "tank": 3})["fit"] == close([OWN])
    none, new = (lines.predict({"x": 2}, groups=groups) for groups in ("none", "new"))
    assert (none["fit"][0], new["fit"][0]) == close((POPULATION, POPULATION))
    assert none["std_error"] == close([0.648031845])
    between = 1.696339770 - 4 * 0.191517628 + 4 * 0.814551101
    assert new["std_error"] ** 2 == close([0.648031845**2 + between])
    with pytest.raises(linkfit.InputError, match="no column 'tank'"):
        lines.predict({"x": 2})
    with pytest.raises(linkfit.InputError, match="Did you mean 'new'"):
        lines.predict(groups="nwe")


@pytest.mark.parametrize(
    ("groups", "row", "mean", "variance"),
    [
        ("own", {"x": 2, "tank": 3}, OWN, 1.063),
        (None, {"x": 2, "tank": 3}, POPULATION, 5.252),
        ("none", {"x": 2}, POPULATION, 1.063),
    ],
)
def test_simulates_for_each_kind_of_group(lines, groups, row, mean, variance):
    draws = np.concatenate(list(lines.simulate(row, draws=4000, groups=groups).values()))
    assert draws.mean() == approx(mean, abs=4 * np.sqrt(variance / 4000))
    assert draws.var() == approx(variance, rel=0.1)


@pytest.mark.parametrize("kind", [int, float, str, "category"])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas, pa.table, duckdb.from_df])
def test_any_column_can_be_the_groups(tanks, kind, frame):
    fit = linkfit.fit("y ~ x + (x | tank)", frame(tanks.astype({"tank": kind})))
    for tank in (3, "3"):
        assert fit.predict({"x": 2, "tank": tank})["fit"] == close([OWN])
    assert type(fit.group_effects()) is type(fit.random_effects) is type(frame(tanks))


def test_pickles_and_saves_its_groups(lines, tmp_path):
    lines.save(tmp_path / "lines.json")
    for copy in (pickle.loads(pickle.dumps(lines)), linkfit.load(tmp_path / "lines.json")):
        assert copy.predict({"x": 2, "tank": 3})["fit"] == close([OWN])
        assert copy.group_effects()["estimate"][0] == close(-2.32493639)
        assert copy.coefficients["df"][0] == approx(10.5239180, rel=1e-4)


def test_every_question_is_answered_or_refused(lines, without_a_screen):
    assert lines.confint()["part"].tolist() == ["main"] * 2 + ["random"] * 4
    assert lines.drop1()["statistic"][0] == close(lines.anova()["statistic"][0])
    assert lines.effects(slopes=True)["term"][0] == "x"
    assert list(lines.model_matrix({"x": [1]})) == ["(Intercept)", "x"]
    for text in (repr(lines), repr(lines.check()), repr(lines.explain()), lines.report()):
        assert "tank" in text
    assert all(axes.has_data() for axes in lines.plot("groups").axes)
    for question in (lines.permute, lines.select, lines.boxcox):
        with pytest.raises(linkfit.InputError, match="random effects"):
            question()


@pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")
def test_parts_are_stacked(tanks):
    fit = linkfit.fit("count ~ x + (1 | tank)", tanks, "poisson", hurdle="~ (1 | tank)")
    assert fit.coefficients["part"].tolist() == ["main", "main", "zero"]
    assert fit.random_effects["part"].tolist() == ["main", "zero"]
    tanks["kind"] = np.array(["a", "b", "c"])[tanks["count"].clip(upper=2)]
    limits = linkfit.fit("kind ~ (1 || tank)", tanks, "multinomial").confint()
    assert limits["level"].isna().equals(limits["part"] == "random")


def test_a_model_without_groups_has_no_tables_of_them(rates):
    assert rates.random_effects is rates.random_correlations is None
    with pytest.raises(linkfit.InputError, match="no random effects"):
        rates.group_effects()
