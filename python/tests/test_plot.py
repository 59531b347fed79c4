"""Figures. Expected numbers are those of R's glm."""

import io
import subprocess
import sys
from typing import get_args

import linkfit
import numpy as np
import pytest
from linkfit._fit import PlotKind
from matplotlib import pyplot
from pytest import approx

pytestmark = pytest.mark.usefixtures("without_a_screen")


@pytest.mark.parametrize("kind", [kind for kind in get_args(PlotKind) if kind != "groups"])
def test_every_kind_fits_its_page(rates, kind):
    figure = rates.plot(kind)
    assert pyplot.gcf() is figure
    assert all(axes.has_data() for axes in figure.axes)
    figure.draw_without_rendering()
    assert all(figure.bbox_inches.contains(*point) for point in figure.get_tightbbox().corners())


def test_the_curve_is_the_fitted_one(fish):
    (axes,) = linkfit.fit("Alive ~ Time", fish, "binomial").plot().axes
    x, y = axes.lines[-1].get_data()
    curve = 1 / (1 + np.exp(0.221914924834 * x - 1.444698512415))
    assert y == approx(curve, nan_ok=True)
    assert axes.get_xlabel() == "Time"


def test_options_reach_the_figure(rates):
    (axes,) = rates.plot("profile", terms="age").axes
    assert "age" in axes.get_xlabel()
    grid = {"(Intercept)": (-2, 0, 0.1), "age": (-0.05, 0.05, 0.01)}
    assert rates.plot("surface", grid=grid).axes[0].get_xlim() == approx((-2, 0), abs=0.11)
    with pytest.raises(linkfit.InputError, match="rootogram"):
        rates.plot("rootgram")


def test_names_stay_text(claims):
    odd = r"$\nothing$"
    claims = claims.assign(**{odd: claims["age"], "g": np.resize(["_a", odd], len(claims))})
    fit = linkfit.fit("claims ~ . ", claims[["claims", odd, "g"]], "negbin")
    figure = fit.plot(x=odd, group="g")
    assert {text.get_text() for text in figure.legends[0].get_texts()} == {"_a", odd}
    for each in (figure, fit.plot("effects")):
        each.savefig(io.BytesIO())  # fails if the name is read as mathematics
        assert odd in [axes.get_xlabel() for axes in each.axes]


def test_only_plots_need_matplotlib():
    code = """
import sys; sys.modules["matplotlib"] = None
import linkfit
linkfit.fit("y ~ 1", {"y": [1, 2, 4]}).plot()"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "pip install matplotlib" in run.stderr.splitlines()[-1]
