"""Every kind of table gives the same fit, and gets its own kind back."""

import copy
import datetime
import tracemalloc

import duckdb
import linkfit
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

# R's glm(claims ~ age + region + offset(log(years)), poisson).
RATES = [-0.1017181548548, -0.0175977596951, -0.2608009794081, 0.3391205381684, 0.1346048373788]

KINDS = {
    "pandas": (lambda d: d, pd.DataFrame),
    "objects": (lambda d: d.astype(object), pd.DataFrame),
    "nullable": (lambda d: d.convert_dtypes(), pd.DataFrame),
    "arrow-backed": (lambda d: d.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
    "reversed": (lambda d: d[::-1], pd.DataFrame),
    "polars": (pl.from_pandas, pl.DataFrame),
    "lazy": (lambda d: pl.from_pandas(d).lazy(), pl.DataFrame),
    "pyarrow": (pa.table, pa.Table),
    "chunks": (lambda d: pa.concat_tables([pa.table(d)[:77], pa.table(d)[77:]]), pa.Table),
    "stream": (lambda d: pa.table(d).to_reader(50), dict),
    "duckdb": (lambda d: duckdb.from_arrow(pa.table(d)), duckdb.DuckDBPyRelation),
    "lists": (lambda d: d.to_dict("list"), dict),
    "arrays": (lambda d: {k: np.array(v) for k, v in d.to_dict("list").items()}, dict),
    "series": (lambda d: {k: d[k] for k in d}, dict),
    "records": (lambda d: d.to_records(), dict),
}


@pytest.mark.parametrize("kind", KINDS)
def test_same_fit_and_own_kind_back(claims, kind):
    convert, table = KINDS[kind]
    fit = linkfit.fit("claims ~ age + region", convert(claims), family="poisson", exposure="years")
    assert list(dict(fit.coef).values()) == approx(RATES)
    for answer in (
        fit.anova(),
        fit.select(),
        fit.predict(keep="vehicle"),
        fit.predict(convert(claims)),
    ):
        assert isinstance(answer, table)


@pytest.mark.parametrize(
    "kind", ["pandas", "objects", "nullable", "polars", "pyarrow", "duckdb", "lists"]
)
def test_gaps_are_missing(claims, kind):
    claims["young"] = (claims["age"] < 40).astype(object)
    expected = linkfit.fit("years ~ age + region + young", claims[3:]).coef
    claims["age"] = claims["age"].astype(float)
    claims.loc[0, "age"], claims.loc[1, "region"], claims.loc[2, "young"] = np.nan, None, None
    with pytest.warns(linkfit.LinkfitWarning, match="3 of 600 rows"):
        fit = linkfit.fit("years ~ age + region + young", KINDS[kind][0](claims))
    assert dict(fit.coef) == approx(expected.to_dict())
    assert "youngTRUE" in expected


def test_declared_levels_keep_their_order(claims):
    order = ["west", "south", "north", "east"]
    for data in (
        claims.assign(region=pd.Categorical(claims["region"], order)),
        pl.from_pandas(claims).cast({"region": pl.Enum(order)}),
        duckdb.sql(f"select years, region::enum{tuple(order)} as region from claims"),
    ):
        fit = linkfit.fit("years ~ region", data)
        assert list(dict(fit.coef))[1:] == ["regionsouth", "regionnorth", "regioneast"]


def test_numbers_stand_for_the_levels_that_spell_them(fish):
    fit = linkfit.fit("Alive ~ Time", fish.astype({"Time": "category"}), family="binomial")
    assert fit.predict({"Time": [2.0]})["fit"] == approx(fish["Alive"][fish["Time"] == 2].mean())


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f2", "f4", ">f8", "g"])
def test_any_type_of_number(fish, dtype):
    data = {name: fish[name].to_numpy().astype(dtype) for name in fish}
    assert linkfit.fit("Alive ~ Time", data, family="binomial").coef["Time"] == approx(
        -0.221914924834
    )


def test_masked_values_are_missing(fish):
    data = {"Alive": fish["Alive"], "Time": np.ma.masked_equal(fish["Time"], 2)}
    with pytest.warns(linkfit.LinkfitWarning, match="40 of 160"):
        linkfit.fit("Alive ~ Time", data, family="binomial")


@pytest.mark.parametrize("odd", [datetime.date(2020, 1, 1), "1..5"])
def test_doubtful_columns_are_refused(odd):
    x = [odd, 2.0, 3.0] if isinstance(odd, str) else [odd + datetime.timedelta(i) for i in range(3)]
    with pytest.raises(linkfit.InputError, match=r"factor\(x\)"):
        linkfit.fit("y ~ x", {"x": x, "y": [1.5, 2, 4]})


@pytest.mark.parametrize("order", "CF")
def test_numbers_are_not_copied(order):
    values = np.random.default_rng(1).normal(size=(100_000, 3)).copy(order)
    frame = pd.DataFrame(values, columns=["y", "a", "b"], copy=False)
    tracemalloc.start()
    fit = linkfit.fit("y ~ a + log(abs(b))", frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 10
    columns = np.c_[np.ones(len(values)), values[:, 1], np.log(abs(values[:, 2]))]
    assert fit.coef.to_numpy() == approx(np.linalg.lstsq(columns, values[:, 0])[0])


LINE = {"x": [3.0, 1.0, 2.0, 0.0], "y": [7.5, 2.5, 4.5, 1.5]}  # 1 + 2x, and errors of a half


def test_a_fit_outlives_changes_to_its_frame():
    data = pd.DataFrame(LINE)
    before = linkfit.fit("y ~ x", data)
    data["x"] = [1.0, 0.0, 0.0, 0.0]
    after = linkfit.fit("y ~ x", data)
    data.index = list("abcd")
    assert before.predict()["fit"].to_dict() == approx({0: 7, 1: 3, 2: 5, 3: 1})
    log_liks = -2 * np.log(2 * np.pi * np.e * np.array([1, 14 / 3]) / 4)
    assert list(linkfit.compare(before, after)["log_lik"]) == approx(log_liks)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_kept_columns_keep_their_type(kind):
    ids = [2**60 + i for i in range(4)]
    fit = linkfit.fit("y ~ x", kind({**LINE, "id": ids, "response": ids}))
    for table in fit.predict(keep="id"), fit.residuals(keep="id"):
        assert np.asarray(table["id"]).tolist() == ids
    with pytest.raises(linkfit.InputError, match="its own column 'response'"):
        fit.residuals(keep="response")


def test_a_kept_column_must_match_the_rows():
    with pytest.raises(linkfit.InputError, match="differs in length"):
        linkfit.fit("y ~ x", LINE).predict({"x": [1, 2], "id": [7]}, keep="id")


def test_names_that_clash_lose_nothing_silently():
    with pytest.raises(linkfit.InputError, match="two entries named 'term'"):
        linkfit.fit("y ~ term", {**LINE, "term": LINE["x"]}).vcov()
    fit = linkfit.fit("y ~ g + gb", {**LINE, "g": list("abab"), "gb": LINE["x"]})
    for question in lambda: fit.coef, fit.model_matrix:
        with pytest.raises(linkfit.InputError, match="two entries named 'gb'"):
            question()


def test_odd_columns_and_tables():
    data = pd.DataFrame(LINE).assign(wait=pd.to_timedelta([1, 2, 3, 5], "D"), tags=[[1]] * 4)
    with pytest.raises(linkfit.InputError, match="dates or times"):
        linkfit.fit("y ~ wait", data)
    with pytest.raises(linkfit.InputError, match="type list"):
        linkfit.fit("y ~ tags", data)
    mean = linkfit.fit("y ~ 1", data)
    for new in data, data[[]]:
        assert list(mean.predict(new)["fit"]) == approx([4] * 4)
    with pytest.raises(linkfit.InputError, match="Series"):
        mean.predict(data.iloc[0])


def test_success_may_be_a_number():
    fit = linkfit.fit("y ~ 1", {"y": pd.Categorical([1, 1, 1, 2])}, "binomial", success=1)
    assert fit.coef["(Intercept)"] == approx(np.log(3))


def test_a_copy_has_the_data():
    fit = linkfit.fit("y ~ x", LINE)
    for twin in copy.copy(fit), copy.deepcopy(fit):
        assert twin.predict()["fit"] == approx([7, 3, 5, 1])


def test_a_polars_enum_in_a_dict_keeps_its_order():
    dose = pl.Series(["low", "high", "low", "high", None], dtype=pl.Enum(["low", "high"]))
    with pytest.warns(linkfit.LinkfitWarning, match="1 of 5 rows"):
        fit = linkfit.fit("y ~ dose", {"y": [1, 5, 3, 7, 0], "dose": dose})
    assert fit.coef == pytest.approx({"(Intercept)": 2, "dosehigh": 4})
