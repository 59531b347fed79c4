"""Dask and Spark data frames, on real workers on loopback, give the fit that memory would."""

import os
import pickle
import signal
import sys
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import linkfit
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from distributed import Client, LocalCluster
from linkfit import _dask, _spark
from pyspark import SparkFiles
from pyspark.sql import SparkSession
from pytest import approx

pytestmark = pytest.mark.filterwarnings(
    "ignore::linkfit.LinkfitWarning", "ignore:PySpark does not yet fully support pandas"
)

ENDS = [0, 0, 9000, 9000, 9001, 20_000]  # two partitions are empty


@pytest.fixture(scope="module")
def rows():
    """Enough for a start on samples. Only the last partition has the levels "last" and "none"."""
    random = np.random.RandomState(1)
    size = ENDS[-1]
    x, z = random.normal(size=(2, size))
    g = random.choice(["b", "c", "a"], size).astype(object)
    g[-300:], g[-20:] = "last", "none"
    y = random.poisson(np.exp(0.3 * x + 0.2 * (g == "b"))) * (g != "none")
    z[::97], g[9000] = np.nan, None
    site = random.randint(50, size=size)
    return pd.DataFrame({"y": y, "x": x, "z.1": z, "g": g, "site": site, "flag": x > z})


def assert_same(found, expected):
    assert list(found.coef.index) == list(expected.coef.index)
    for name in ("coef", "std_error"):
        own, theirs = (getattr(fit, name).to_numpy() for fit in (found, expected))
        assert own == approx(theirs, rel=1e-10, nan_ok=True)
    assert found.values == {
        key: approx(value, rel=1e-10, nan_ok=True) if isinstance(value, float) else value
        for key, value in expected.values.items()
    }
    assert found.notes == expected.notes


def before_round(monkeypatch, library, number, action):
    """Returns a list that has an item once the action is done."""
    exchange, rounds, done = library.Partitions.exchange, iter(range(1000)), []

    def interrupted(partitions, *message):
        if next(rounds) == number:
            done.append(action(partitions))
        return exchange(partitions, *message)

    monkeypatch.setattr(library.Partitions, "exchange", interrupted)
    return done


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


# ---- Dask


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    quiet = {"scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options, **quiet) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def on_dask(client, rows):
    parts = [rows.iloc[first:end] for first, end in zip(ENDS, ENDS[1:], strict=False)]
    return dd.from_map(pd.DataFrame.copy, parts, meta=rows.iloc[:0])


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ ns(x, 3) + z.1 + g + flag", {"family": "poisson", "cluster": "site"}),
        ("g ~ x", {"family": "binomial", "success": "b", "vcov": "HC3", "where": "site > 3"}),
    ],
)
def test_dask_gives_the_fit_in_memory(on_dask, rows, formula, options):
    assert_same(linkfit.fit(formula, on_dask, **options), linkfit.fit(formula, rows, **options))


def test_a_dask_worker_may_be_killed(client, on_dask, rows, monkeypatch):
    def kill(partitions):
        holder = next(iter(client.who_has(client.futures_of(partitions._held[-1])).values()))[0]
        os.kill(client.run(os.getpid)[holder], signal.SIGKILL)

    killed = before_round(monkeypatch, _dask, 6, kill)
    fit = linkfit.fit("y ~ x + g", on_dask, "poisson")
    assert killed
    assert_same(fit, linkfit.fit("y ~ x + g", rows, "poisson"))
    assert {note.code for note in fit.notes} >= {"separation", "rows_dropped"}


def test_dask_frees_its_partitions_after_a_fit_an_error_or_ctrl_c(client, on_dask, monkeypatch):
    def is_empty():
        return not any(client.has_what().values())

    def interrupt(partitions):
        assert not is_empty()
        raise KeyboardInterrupt

    fit = linkfit.fit("y ~ x", on_dask)
    assert eventually(is_empty)
    assert pickle.loads(pickle.dumps(fit)).coef.equals(fit.coef)
    with pytest.raises(linkfit.InputError, match="row 19981"):
        linkfit.fit("y ~ log(g != 'none')", on_dask)
    assert eventually(is_empty)
    before_round(monkeypatch, _dask, 2, interrupt)
    with pytest.raises(KeyboardInterrupt) as kept:  # whose traceback holds the partitions
        linkfit.fit("y ~ x", on_dask)
    assert eventually(is_empty), kept


def test_dask_workers_without_linkfit_are_named_as_the_cause(client, on_dask):
    def swap():
        sys.modules["linkfit"], sys.modules["hidden"] = (
            sys.modules.get("hidden"),
            sys.modules.get("linkfit"),
        )

    client.run(lambda: __import__("linkfit").__name__)
    client.run(swap)
    try:
        with pytest.raises(linkfit.InputError, match="Install it on every worker"):
            linkfit.fit("y ~ x", on_dask)
    finally:
        client.run(swap)


def test_persisted_rows_are_loaded_once_for_many_fits(rows):
    loads = []

    def load(part):
        loads.append(len(part))
        return part

    data = dd.from_map(load, [rows[:700], rows[700:]], meta=rows.iloc[:0])
    with dask.config.set(scheduler="sync"), linkfit.persist(data, ["x", "y", "g"]) as kept:
        for formula in ("x ~ g", "x ~ y", "x ~ ."):
            fit = linkfit.fit(formula, kept)
            assert_same(fit, linkfit.fit(formula, rows[["y", "x", "g"]]))
        assert len(loads) == 2
        kept.close()
        fit.drop1()
        assert len(loads) == 4
    with pytest.raises(linkfit.InputError, match="no column 'h'"):
        linkfit.persist(data, "h")
    with pytest.raises(linkfit.InputError, match="Only a Dask or Spark"):
        linkfit.persist(rows)


def test_dask_tests_terms_and_predicts(on_dask, rows):
    fit, whole = (linkfit.fit("x ~ y + g", data) for data in (on_dask, rows))
    pd.testing.assert_frame_equal(fit.anova(), whole.anova(), rtol=1e-10)
    pd.testing.assert_frame_equal(
        fit.predict(keep="site").compute(), whole.predict(keep="site"), rtol=1e-10
    )
    assert len(linkfit.compare(fit, whole)) == 2  # so they are known for the same rows
    for question in (fit.residuals, fit.simulate, lambda: linkfit.fit("y ~ (1 | g)", on_dask)):
        with pytest.raises(linkfit.InputError, match="on a cluster"):
            question()


# ---- Spark


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            # These two shorten a short session.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -Xverify:none",
            "spark.sql.codegen.wholeStage": "false",
            "spark.python.unix.domain.socket.enabled": "true",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def on_spark(spark, rows, tmp_path_factory):
    """Three partitions, of which the second is empty."""
    folder = tmp_path_factory.mktemp("rows")
    schema = "y long, x double, `z.1` double, g string, site long, flag boolean"
    parts = []
    for name, own in (("first", rows[:9001]), ("last", rows[9001:])):
        pyarrow.parquet.write_table(pa.Table.from_pandas(own), folder / name)
        parts.append(spark.read.schema(schema).parquet(str(folder / name)))
    return parts[0].union(parts[0].where("site > 99")).union(parts[1])


def spark_files():
    return list(Path(SparkFiles.getRootDirectory()).glob("linkfit-*/*"))


def test_spark_gives_the_fit_in_memory_though_a_file_is_lost(on_spark, rows, monkeypatch):
    def lose(partitions):
        sizes = [pa.ipc.open_stream(path).read_all().num_rows for path in sorted(spark_files())]
        assert sizes == [9001, 0, 10_999]
        max(spark_files()).unlink()

    lost = before_round(monkeypatch, _spark, 4, lose)
    model = {"formula": "y ~ x + z.1 + g + flag", "family": "poisson", "where": "g != 'none'"}
    fit = linkfit.fit(data=on_spark, vcov="HC1", **model)
    assert lost
    assert_same(fit, linkfit.fit(data=rows, vcov="HC1", **model))
    assert not spark_files()


def test_persisted_spark_rows_serve_fits_of_other_columns(on_spark, rows):
    with linkfit.persist(on_spark) as kept:
        written = {path: path.stat().st_ino for path in spark_files()}
        for formula, options in (("x ~ g", {"cluster": "site"}), ("z.1 ~ flag", {})):
            assert_same(*(linkfit.fit(formula, data, **options) for data in (kept, rows)))
        assert {path: path.stat().st_ino for path in spark_files()} == written
    assert written and not spark_files()


def test_an_error_on_spark_names_its_row_and_leaves_no_files(on_spark):
    with pytest.raises(linkfit.InputError, match="row 19981"):
        linkfit.fit("y ~ log(g != 'none')", on_spark)
    assert not spark_files()


def test_spark_predicts(on_spark, rows):
    fit = linkfit.fit("x ~ z.1 + g", rows)
    found = fit.predict(on_spark, keep="site").toArrow().to_pandas()
    pd.testing.assert_frame_equal(found, fit.predict(keep="site"), rtol=1e-12)
