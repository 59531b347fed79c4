"""Many models at once. Expected values are those of least squares, or of a Poisson mean."""

import gc
import pickle
import subprocess
import sys

import linkfit
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx


def line(x, y):
    return np.polyfit(x, y, 1)[::-1]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pl.LazyFrame, pa.table])
def test_each_group_has_its_own_line(tanks, convert):
    tanks = tanks.sample(frac=1, random_state=1).reset_index(drop=True)
    fits = linkfit.fit_many("y ~ x", convert(tanks), by="tank")
    assert list(fits) == [str(tank) for tank in range(1, 13)]
    lines = [line(own.x, own.y) for _, own in tanks.groupby("tank")]
    assert np.asarray(fits.coefficients["estimate"]) == approx(np.concatenate(lines))
    assert np.asarray(fits.fits["nobs"]) == approx(np.arange(5, 17))
    own = tanks[tanks.tank == 3]
    assert np.asarray(fits[3].predict(keep="x")["x"]) == approx(own.x)
    assert np.asarray(fits[3].predict()["fit"]) == approx(lines[2][0] + lines[2][1] * own.x)


def test_a_member_is_an_ordinary_fit(tanks, tmp_path, without_a_screen):
    tanks = tanks[::-1]
    fit = linkfit.fit_many("y ~ .", tanks[["y", "x", "tank"]], by="tank")["5"]
    own = tanks[tanks.tank == 5]
    assert list(fit.residuals(keep="tank").index) == list(own.index)
    assert "x" in list(fit.anova()["term"])
    assert fit.plot().axes
    fit.save(tmp_path / "fit.json")
    assert list(linkfit.load(tmp_path / "fit.json").coef.values()) == approx(line(own.x, own.y))
    assert isinstance(pickle.loads(pickle.dumps(fit)).coef, pd.Series)


def test_responses_outlive_their_data():
    random = np.random.RandomState(1)
    x, ys = random.normal(size=20), random.normal(size=(300, 20))
    data = pl.LazyFrame({"x": x} | {f"gene_{j}": y for j, y in enumerate(ys)})
    fits = linkfit.fit_many("~ .", data, responses="gene_*")
    assert "more rows" in repr(fits)
    slopes = fits.coefficients.filter(term="x").sort("p_value")
    bounds = slopes["p_value"].to_numpy() * 300 / np.arange(1, 301)
    assert slopes["p_adjusted"].to_numpy() == approx(np.minimum.accumulate(bounds[::-1])[::-1])
    fit = fits["gene_7"]
    del fits, data
    gc.collect()
    assert fit.predict()["fit"].to_numpy() == approx(np.polyval(np.polyfit(x, ys[7], 1), x))


def test_a_member_that_fails_keeps_its_error():
    data = {"g": list("aaabbb"), "y": [1, 2, 3, -1, 2, 3], "unused": np.zeros((2, 2))}
    with pytest.warns(linkfit.LinkfitWarning, match="For b"):
        fits = linkfit.fit_many("y ~ 1", data, "poisson", by="g")
    assert (list(fits), list(fits.errors)) == (["a"], ["b"])
    assert "b" not in fits
    assert fits["a"].coef["(Intercept)"] == approx(np.log(2))
    with pytest.raises(KeyError, match="no fit for b"):
        fits["b"]
    with pytest.raises(linkfit.InputError, match="exactly one"):
        linkfit.fit_many("y ~ 1", data)


MANY_SMALL_FITS = """
import linkfit, numpy as np
def resident(key):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if key in line)
random = np.random.RandomState(1)
rows = {name: random.normal(size=500_000) for name in "abc"}
rows |= {"y": random.randint(2, size=500_000), "g": np.arange(500_000) % 5000}
before = resident("VmRSS")
fits = linkfit.fit_many("y ~ a + b + c", rows, "binomial", by="g")
print(resident("VmHWM") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_small_models_take_little_more_than_a_copy_of_their_rows():
    kilobytes = int(subprocess.check_output([sys.executable, "-c", MANY_SMALL_FITS]))
    assert kilobytes < 16_000 + 5000 * 15  # the copy, and 15 kB a model
