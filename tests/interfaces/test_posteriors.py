"""Every interface draws from the same posterior.

Their compilers may round differently, which sets chains apart, so they agree within their errors.
"""

import io
import json
import subprocess
from pathlib import Path

import linkfit
import pandas as pd

DATA = Path(__file__).parents[2] / "examples" / "cold_fish.csv"
PRIOR = "normal(0, 0.05)"  # which moves the slope by two of its standard errors


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def by_command():
    flags = ["--family=binomial", f"--prior=Time={PRIOR}", "--chains=2", "--draws=2000", "--seed=3"]
    found = json.loads(run("linkfit", "sample", "Alive ~ Time", DATA, *flags, "--format=json"))
    return pd.DataFrame(found["posterior"])


def by_r():
    call = (
        f"linkfit::linkfit_sample(Alive ~ Time, read.csv('{DATA}'), binomial,"
        f"priors = c(Time = '{PRIOR}'), chains = 2, draws = 2000, seed = 3)"
    )
    return pd.read_csv(io.StringIO(run("Rscript", "-e", f"write.csv(summary({call})$posterior)")))


def test_any_interface_samples_the_same():
    options = {"priors": {"Time": PRIOR}, "chains": 2, "draws": 2000, "seed": 3}
    expected = linkfit.sample("Alive ~ Time", pd.read_csv(DATA), "binomial", **options).parameters
    for found in (by_command(), by_r()):
        for key in ("mean", "sd"):
            assert ((found[key] - expected[key]).abs() < 6 * expected[f"mcse_{key}"]).all()
