"""Lazy data beyond `memory` go to a file, and give the fit that they would in memory."""

import duckdb
import linkfit
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from pytest import approx

LEVELS = ["low", "mid", "high"]
LAZY = {
    "reader": lambda table: table.to_reader(5000),
    "dataset": pyarrow.dataset.dataset,
    "scanner": lambda table: pyarrow.dataset.dataset(table).scanner(),
    "duckdb": duckdb.from_arrow,
    "polars": lambda table: pl.from_arrow(table).lazy(),
}


@pytest.fixture(scope="module")
def table():
    random = np.random.RandomState(1)
    x, level = random.normal(size=60_000), random.randint(3, size=60_000)
    y = random.poisson(np.exp(0.3 * x + 0.2 * level))
    return pa.table({"y": y, "x": x, "g": np.array(LEVELS)[level]})


@pytest.mark.parametrize("kind", LAZY)
def test_spilled_data_give_the_same_fit(table, kind):
    whole = linkfit.fit("y ~ x + g", table, "poisson", vcov="HC1", memory="1MB")
    fit = linkfit.fit("y ~ x + g", LAZY[kind](table), "poisson", vcov="HC1", memory="1MB")
    assert fit.coef == approx(whole.coef, rel=1e-10)
    assert fit.std_error == approx(whole.std_error, rel=1e-10)
    assert len(whole.residuals()) == len(table)  # which was never spilled
    with pytest.raises(linkfit.InputError, match="Raise `memory`"):
        fit.residuals()


def test_terms_are_tested_on_spilled_data(table):
    whole = linkfit.fit("y ~ x + g", table.to_reader(), "poisson")
    fit = linkfit.fit("y ~ x + g", table.to_reader(5000), "poisson", memory="1MB")
    for question in (linkfit.Fit.anova, linkfit.Fit.drop1):
        assert question(fit)["statistic"] == approx(question(whole)["statistic"], nan_ok=True)


def test_a_spilled_enum_keeps_its_order(table):
    data = pl.from_arrow(table).cast({"g": pl.Enum(LEVELS)}).sort("g", descending=True)
    means = data.group_by("g").agg(pl.col("y").mean()).sort("g")["y"].to_numpy()
    fit = linkfit.fit("y ~ g", data.lazy(), "gaussian", memory="1MB")
    assert list(fit.coef.values()) == approx([means[0], *(means[1:] - means[0])])


def test_ctrl_c_in_a_generator_is_not_an_input_error(table):
    def batches():
        yield from table.to_batches()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        linkfit.fit("y ~ x", pa.RecordBatchReader.from_batches(table.schema, batches()))


@pytest.mark.parametrize("memory", ["lots", 500])
def test_memory_is_a_size(fish, memory):
    with pytest.raises(linkfit.InputError, match="500MB"):
        linkfit.fit("Alive ~ Time", fish, memory=memory)
