"""A model saved by any interface predicts the same in the others.

It needs `linkfit` and `Rscript` on the path, with both packages installed.
"""

import io
import subprocess
from pathlib import Path

import linkfit
import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "examples" / "claims.csv"

MODELS = [
    ("claims ~ ns(age, df = 3) + region * vehicle", {"family": "poisson", "exposure": "years"}),
    ("claims > 0 ~ poly(age, 2) + factor(round(years))", {"family": "binomial", "link": "cloglog"}),
    ("claims ~ scale(age)", {"family": "negbin", "zero_inflated": "~ years"}),
    ("cost ~ log(age) + I(vehicle == 'car')", {"family": "gaussian", "cluster": "age"}),
    ("claims ~ age + (1 | region) + (1 | vehicle)", {"family": "poisson", "exposure": "years"}),
]

pytestmark = pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def in_r(code):
    return run("Rscript", "-e", f"library(linkfit); data <- read.csv('{DATA}'); {code}")


def save_by_command(formula, options, path):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    run("linkfit", "fit", formula, DATA, *flags, "--save", path)


def save_by_python(formula, options, path):
    linkfit.fit(formula, pd.read_csv(DATA), **options).save(path)


def save_by_r(formula, options, path):
    arguments = ", ".join(f"{key} = '{value}'" for key, value in options.items())
    in_r(f"write_model(linkfit({formula}, data, {arguments}), '{path}')")


def predictions(path):
    yield linkfit.load(path).predict(pd.read_csv(DATA))
    yield pd.read_csv(io.StringIO(run("linkfit", "predict", path, DATA, "--format=csv")))
    found = f"predict(read_model('{path}'), data, 'response', se.fit = TRUE)"
    yield pd.read_csv(
        io.StringIO(in_r(f"p <- {found}; write.csv(data.frame(fit = p$fit, std_error = p$se.fit))"))
    )


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_any_interface_predicts_the_same(formula, options, tmp_path):
    expected = linkfit.fit(formula, pd.read_csv(DATA), **options).predict()[["fit", "std_error"]]
    for save in (save_by_command, save_by_python, save_by_r):
        save(formula, options, tmp_path / "model.json")
        for found in predictions(tmp_path / "model.json"):
            pd.testing.assert_frame_equal(found[list(expected)], expected, rtol=1e-9)


def test_contrasts_travel_and_a_term_of_r_alone_is_named(tmp_path):
    path = tmp_path / "model.json"
    in_r(
        "data$region <- ordered(data$region);"
        f"write_model(linkfit(cost ~ region + cospi(years), data), '{path}')"
    )
    data = pd.read_csv(DATA)
    with pytest.raises(linkfit.InputError, match=r"cospi\(years\) was computed in R"):
        linkfit.load(path).predict(data)
    data["cospi(years)"] = pd.eval("cos(3.141592653589793 * data.years)")
    expected = linkfit.fit("cost ~ region + `cospi(years)`", data).predict()
    assert "region.L" in linkfit.load(path).coef
    pd.testing.assert_frame_equal(linkfit.load(path).predict(data), expected, rtol=1e-9)
