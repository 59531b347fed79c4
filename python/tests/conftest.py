import signal
from pathlib import Path

import linkfit
import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[2] / "examples"

# A shell starts a job in the background with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def without_a_screen():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def tanks():
    """Twelve tanks of unequal size, whose intercepts and slopes differ."""
    random = np.random.RandomState(1)  # whose stream never changes
    tank = np.repeat(np.arange(12), np.arange(5, 17))
    x, noise = random.normal(size=(2, len(tank)))
    a, b = random.normal(size=(2, 12))[:, tank]
    count = random.poisson(np.exp(0.5 + 0.3 * x + 0.7 * a))
    return pd.DataFrame(
        {"tank": tank + 1, "x": x, "y": 1 + a + (1 + b) * x + noise, "count": count}
    )


@pytest.fixture
def fish():
    return pd.read_csv(EXAMPLES / "cold_fish.csv")


@pytest.fixture
def claims():
    return pd.read_csv(EXAMPLES / "claims.csv")


@pytest.fixture
def rates(claims):
    return linkfit.fit("claims ~ age + region", claims, family="poisson", exposure="years")
