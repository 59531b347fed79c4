"""Times linkfit and MLlib's GeneralizedLinearRegression on one local Spark, with one cached table.

    python benchmarks/spark.py [tall gamma claims] [--seed 1] [--scale 1]

It needs linkfit[spark] and Java 17. Each side first loads the rows in its own form: linkfit with
`persist`, and MLlib by assembling and caching feature vectors. It then fits, up to the standard
errors. One ratio is of the fits, and the other of loading and fitting. Each time is the best of
`--repeats`. The gap is the greatest distance between the slopes, in standard errors.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import linkfit
import numpy as np
import pyarrow
import pyarrow.parquet
from pyspark.ml import Pipeline
from pyspark.ml.feature import OneHotEncoder, StringIndexer, VectorAssembler
from pyspark.ml.regression import GeneralizedLinearRegression
from pyspark.sql import SparkSession, functions
from report import MOST_GAP
from simulate import Model, level_names, simulate
from workloads import WORKLOADS

NAMES = ["tall", "gamma", "claims"]
TARGET = 5
HEADS = ["our load", "our fit", "its load", "its fit", "fit ratio", "with load", "target", "gap"]


class Side(NamedTuple):
    loading: float
    fitting: float
    fit: Any


def timed(load: Callable[[], Any], fit: Callable[[Any], Any], repeats: int) -> Side:
    """`load` gives a context manager for the rows."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with load() as rows:
            loaded = time.perf_counter()
            fitted = fit(rows)
            runs.append((loaded - start, time.perf_counter() - loaded))
    loading, fitting = np.min(runs, axis=0)
    return Side(loading, fitting, fitted)


def load(spark: Any, model: Model, seed: int, folder: str) -> Any:
    """A partition for each core, which suits both sides."""
    columns = simulate(model, seed)
    for name, levels in zip(model.names()["factors"], model.factors, strict=True):
        columns[name] = np.array(level_names(levels))[columns[name]]
    pyarrow.parquet.write_table(pyarrow.table(columns), f"{folder}/rows.parquet")
    data = spark.read.parquet(folder).repartition(spark.sparkContext.defaultParallelism).cache()
    data.count()
    return data


@contextmanager
def feature_vectors(data: Any, model: Model) -> Iterator[Any]:
    numbers, factors = model.names()["numbers"], model.names()["factors"]
    codes, dummies = ([f"{name}_{kind}" for name in factors] for kind in ("code", "dummies"))
    coding = [
        StringIndexer(inputCols=factors, outputCols=codes),
        OneHotEncoder(inputCols=codes, outputCols=dummies),
    ]
    assembler = VectorAssembler(inputCols=numbers + dummies, outputCol="features")
    table = Pipeline(stages=[*(coding if factors else []), assembler]).fit(data).transform(data)
    offset = [functions.log("exposure").alias("offset")] if model.exposure else []
    table = table.select("y", "features", *offset).cache()
    table.count()
    yield table
    table.unpersist(blocking=True)


def fit_mllib(model: Model, table: Any) -> Any:
    options: dict[str, Any] = {"link": model.link} if model.link else {}
    if model.exposure:
        options["offsetCol"] = "offset"
    fitted = GeneralizedLinearRegression(labelCol="y", family=model.family, **options).fit(table)
    assert fitted.summary.coefficientStandardErrors
    return fitted


def compare(spark: Any, name: str, model: Model, seed: int, repeats: int) -> bool:
    """Prints a row, and returns whether the estimates agree."""
    spec: dict[str, Any] = model.spec()
    with tempfile.TemporaryDirectory() as folder:
        data = load(spark, model, seed, folder)
        ours = timed(
            partial(linkfit.persist, data), lambda rows: linkfit.fit(data=rows, **spec), repeats
        )
        theirs = timed(partial(feature_vectors, data, model), partial(fit_mllib, model), repeats)
        spark.catalog.clearCache()
    numbers = model.names()["numbers"]
    slopes = theirs.fit.coefficients.toArray()[: len(numbers)]
    gap = np.max(np.abs(ours.fit.coef[numbers] - slopes) / ours.fit.std_error[numbers])
    times = "".join(f"{seconds:9.2f} s" for seconds in (*ours[:2], *theirs[:2]))
    ratios = f"{theirs.fitting / ours.fitting:11.1f}{sum(theirs[:2]) / sum(ours[:2]):11.1f}"
    print(f"{name:9}{times}{ratios}{TARGET:11}{gap:11.1e}", flush=True)
    return bool(gap <= MOST_GAP)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", default=NAMES)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiply the rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tcp", action="store_true", help="reach Python workers as by default")
    arguments = parser.parse_args()
    if not set(arguments.workloads) <= set(NAMES):
        parser.error(f"choose workloads from {', '.join(NAMES)}.")

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.python.unix.domain.socket.enabled": str(not arguments.tcp).lower(),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    agree = True
    with SparkSession.builder.master("local[*]").config(map=settings).getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        print("workload " + "".join(f"{head:>11}" for head in HEADS))
        for name in arguments.workloads:
            model = WORKLOADS[name].model
            model = model.with_rows(round(model.rows * arguments.scale))
            agree &= compare(spark, name, model, arguments.seed, arguments.repeats)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
