"""A model's SQL gives what `predict` does, in real databases.

It needs `linkfit`, `initdb` and `postgres` on the path.
"""

import subprocess

import linkfit
import numpy as np
import pandas as pd
import pytest
from databases import opened

pytestmark = pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")

LEVELS = ["O'Brien", 'say "hi"', "back\\", "'); DROP TABLE new; --", "100% @0 ?", "Zoë\nnext"]
ODD_NAME = 'it\'s "odd"'


def simulated(rows, seed):
    random = np.random.RandomState(seed)  # whose stream never changes
    x, z, e = random.uniform(-1, 1, rows), random.uniform(size=rows), random.logistic(size=rows)
    site, t = random.randint(12, size=rows), random.uniform(0.5, 1.5, rows)
    amount = np.exp(1 + 0.6 * x + 0.5 * np.sin(site) * (1 + x) + e * (0.2 + 0.3 * z))
    kept = random.uniform(size=rows) > 0.15 + 0.4 * z
    g = random.choice(LEVELS, rows)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "t": t,
            ODD_NAME: random.normal(size=rows),
            "day": 2e4 + 30 * z,
            "n": random.randint(1, 5, rows),
            "flag": random.uniform(size=rows) < 0.4,
            "g": g,
            "h": random.choice(["a", "b", "c"], rows),
            "says": random.choice(["Yes", "no", "yes", "NO"], rows),
            "digits": random.choice(["1.5", "2", "-3e1"], rows),
            "town": [f"town {k}'s" for k in random.geometric(0.25, rows)],
            "site": site,
            "real": 1 + x + e,
            "amount": amount,
            "count": np.floor(amount * t),
            "some": np.floor(amount * t) * kept,
            "cost": amount * kept,
            "yes": x + e > 0,
            "share": amount / (3 + amount),
            "grade": np.array(["1 low", "2 it's fair", "3 high"])[np.digitize(x + e, [-0.7, 0.9])],
            "live": g != LEVELS[0],
        }
    )


FITTED = simulated(400, 1)
NEW = simulated(40, 2)
NEW.loc[:3, "x"] = [-1.1, 1.1, 0.5, np.nan]
NEW.loc[4, "z"] = np.nan
NEW.loc[5:6, "g"] = [None, "unheard of"]
NEW.loc[7:8, "town"] = [None, "new town"]
NEW.loc[9, "site"] = 99


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def database(request):
    with opened(request.param) as own:
        own.put("new", NEW)
        yield own


def assert_same(found, expected, floor=0.0):
    """To 1e-12 of each value, or of `floor` where values pass through zero."""
    found, expected = np.array(found, dtype=float), np.asarray(expected, dtype=float)
    assert np.isfinite(expected).mean() > 0.5
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12 * floor)


def assert_predicts(database, fit, table="new", rows=NEW, **options):
    options = {"unseen": "missing"} | options
    expected = fit.predict(rows, interval="none", **options)["fit"]
    signed = fit.link == "identity" or options.get("type") == "link"
    found = database.values(fit.to_sql(database.dialect, **options), table)
    assert_same(found, expected, float(signed))


LINKS = ["logit", "probit", "cloglog", "loglog", "cauchit"]
MODELS = [
    ("real", {}),
    ("real", {"dispersion": "~ z"}),
    *(("yes", {"family": "binomial", "link": link}) for link in LINKS),
    ("count", {"family": "poisson", "exposure": "t"}),
    ("count", {"family": "poisson", "link": "sqrt", "offset": "t"}),
    ("some", {"family": "poisson", "zero_inflated": "~ z + h", "exposure": "t"}),
    ("some", {"family": "negbin", "zero_inflated": "~ z"}),
    *(("some", {"family": own, "hurdle": "~ z"}) for own in ["poisson", "negbin", "negbin1"]),
    ("some", {"family": "negbin1", "dispersion": "~ z"}),
    ("amount", {"family": "gamma"}),
    ("amount", {"family": "inverse-gaussian", "link": "log"}),
    ("t", {"family": "inverse-gaussian"}),
    ("cost", {"family": "gamma", "link": "log", "hurdle": "~ z"}),
    ("cost", {"family": "tweedie", "power": 1.5}),
    ("share", {"family": "beta"}),
    ("cost", {"family": "lognormal", "hurdle": "~ z"}),
    ("amount", {"family": "weibull", "dispersion": "~ z"}),
    ("amount", {"family": "loglogistic"}),
    ("amount", {"family": "loggamma"}),
    # One level has no events, so its estimate is infinite.
    ("I(yes * live)", {"family": "binomial"}),
    ("I(count * live)", {"family": "negbin"}),
    ("I(some * live)", {"family": "poisson", "hurdle": "~ g"}),
]


@pytest.mark.parametrize(("response", "options"), MODELS, ids=str)
def test_each_family(database, response, options):
    fit = linkfit.fit(f"{response} ~ x + g", FITTED, **options)
    assert_predicts(database, fit)
    assert_predicts(database, fit, type="link")


TERMS = [
    "1",
    "0 + g:h + x:g",
    "ns(x, df = 4) * h + bs(z, df = 5)",
    "ns(x, 2):ns(z, 2) + poly(t, 3) + poly(n, 2, raw = TRUE)",
    "day + scale(z * t) + I(x - mean(x)) + flag * says",
    f"`{ODD_NAME}` + offset(log(t))",
    "cut(x, c(-1, 0, 0.5, 2)) + cut(z, 3, right = FALSE) + factor(n) + factor(round(t, 1))",
    "relevel(g, 2) + factor(h, labels = 'L') + as.numeric(digits) + as.numeric(factor(n))",
    "I(g == \"O'Brien\") + I(h %in% c('a', 'c')) + ifelse(flag & x > 0 | !says == 'yes', z, -t)",
    "factor(n, levels = c(1, 2, 4), labels = c('few', 'few', 'many')) + I(is.na(x) | z > 0.5)",
    "x + I(2 * x) + I(flag & h == 'a'):I(h == 'b')",
    "pool(town, min = 15) + pool(site, min = 33):x",
    "x + (1 | site) + (1 | g:h)",
    "x + (x | site) + (1 | pool(town))",
]


@pytest.mark.parametrize("terms", TERMS)
def test_each_kind_of_term(database, terms):
    fit = linkfit.fit(f"count ~ {terms}", FITTED, family="poisson")
    assert_predicts(database, fit)
    for options in [{"unseen": "reference"}, {"unseen": "pooled", "groups": "none"}]:
        assert_predicts(database, fit, **options)


FUNCTIONS = [
    "abs(x) + sign(x) + sqrt(z) + exp(x) + expm1(x) + log(t) + log1p(z)",
    "log2(z) + log10(t) + log(n + z, 3) + floor(3 * x) + ceiling(3 * z) + trunc(4 * t)",
    "sin(3 * x) + cos(3 * x) + tan(x) + asin(z) + acos(t / 2) + atan(5 * x) + atan2(x, z)",
    "sinh(x) + cosh(x) + tanh(3 * z) + asinh(5 * t) + acosh(1 + z) + atanh(t / 2)",
    "gamma(t) + lgamma(20 * z) + plogis(3 * x) + qlogis(z) + pnorm(4 * x)",
    "I(x^3) + I(t^z) + I(1 / n) + I(x %% 0.3) + I(site %/% n) + round(z, 1) + signif(t, 2)",
    "pmin(x, z) + pmax(x, t, 0.7) + pmin(x, 0, na.rm = TRUE) + I(x <= z) + I(n != 2)",
]


@pytest.mark.parametrize("terms", FUNCTIONS)
def test_each_function(database, terms):
    assert_predicts(database, linkfit.fit(f"real ~ {terms}", FITTED))


@pytest.mark.parametrize("family", ["multinomial", "ordinal"])
def test_classes(database, family):
    fit = linkfit.fit("grade ~ x + g", FITTED, family=family)
    expected = fit.predict(NEW, unseen="missing")
    likeliest = database.values(fit.to_sql(database.dialect), "new")
    assert [own or "" for own in likeliest] == list(expected["fit"].fillna(""))
    for outcome in FITTED["grade"].unique():
        found = database.values(fit.to_sql(database.dialect, outcome=outcome), "new")
        assert_same(found, expected[f"p_{outcome}"])


def test_random_effects_in_the_zeros(database):
    options = {"family": "poisson", "exposure": "t", "zero_inflated": "~ z + (1 | site)"}
    assert_predicts(database, linkfit.fit("some ~ ns(x, 3) + (1 | g)", FITTED, **options))


def test_thousands_of_levels(database):
    random = np.random.RandomState(3)
    firm = np.repeat(np.arange(3000), 3)
    names = np.array([f"{'aBé_Z'[k % 5]}'{k}" for k in range(3000)])
    data = pd.DataFrame({"firm": firm, "name": names[firm], "y": random.normal(size=len(firm))})
    rows = data.sample(200, random_state=1)
    rows.iloc[:2, :2] = [[-1, "A"], [3000, None]]
    database.put("firms", rows)
    for term in ["name", "factor(firm)"]:
        fit = linkfit.fit(f"y ~ {term}", data)
        assert_predicts(database, fit, "firms", rows)
        assert_predicts(database, fit, "firms", rows, unseen="reference")


@pytest.mark.parametrize(
    "levels", [[0.0, 500.0, 2.5, -10.0, 1e-5], [True, False], ["1e+05", "250000", "1e-04"]]
)
def test_levels_that_the_table_holds_as_numbers(database, levels):
    rows = pd.DataFrame({"g": pd.Categorical(levels * 2), "y": np.arange(2.0 * len(levels))})
    fit = linkfit.fit("y ~ g", rows)
    for kind in {type(levels[0]), bool if levels[0] is True else float}:
        table = f"{kind.__name__}_of_{len(levels)}"
        database.put(table, rows.astype({"g": kind}))
        assert_predicts(database, fit, table, rows)


def test_codes_that_look_like_numbers_stay_text(database):
    fitted = pd.DataFrame({"code": ["250", "250.1", "401"] * 2, "y": np.arange(6.0)})
    rows = pd.DataFrame({"code": ["250", "250.1", "401", "250.10", "401.0"]})
    database.put("codes", rows)
    assert_predicts(database, linkfit.fit("y ~ code", fitted), "codes", rows)


def test_far_rows_raise_no_error(database):
    rows = pd.DataFrame({"x": [-1e4, -30, 0, 30, 1e4]})
    database.put("far", rows)
    for link in LINKS:
        fit = linkfit.fit("yes ~ x", FITTED, family="binomial", link=link)
        found = database.values(fit.to_sql(database.dialect), "far")
        assert_same(found, fit.predict(rows)["fit"], 1e-3)


def test_the_command_writes_the_same(database, tmp_path):
    fit = linkfit.fit("count ~ ns(x, 3) + g", FITTED, family="poisson", exposure="t")
    fit.save(tmp_path / "model.json")
    command = ["linkfit", "export", tmp_path / "model.json", "--sql", database.dialect]
    sql = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert_same(database.values(sql, "new"), fit.predict(NEW, unseen="missing")["fit"])
