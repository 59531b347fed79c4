"""Every kind of table gives the same fit, and gets its own kind back."""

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
