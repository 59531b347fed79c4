from pathlib import Path

import linkfit
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def fish():
    return pd.read_csv(EXAMPLES / "cold_fish.csv")


@pytest.fixture
def claims():
    return pd.read_csv(EXAMPLES / "claims.csv")


@pytest.fixture
def rates(claims):
    return linkfit.fit("claims ~ age + region", claims, family="poisson", exposure="years")
