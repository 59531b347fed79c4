"""Times a Python peer: python peers.py PEER FOLDER BUDGET_SECONDS.

It prints `seconds` and then each estimate, as a name, a tab and a number. A peer puts the data in
the form it prefers, untimed, and returns the fit to time. That gives the intercept first, and the
other estimates in linkfit's order.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import dataset
import glum
import numpy as np
import pandas as pd
import statsmodels.api as sm
import tabmat
from dataset import Manifest
from simulate import Array
from sklearn import linear_model

Fit = Callable[[], Array]


def matrix(columns: list[Array]) -> Array:
    """The columns side by side, each contiguous."""
    return np.stack(columns).T


def levels_of(manifest: Manifest) -> dict[str, list[str]]:
    return {c["name"]: c["levels"] for c in manifest["columns"] if c["name"] in manifest["factors"]}


def with_scikit_learn(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec, solver = manifest["spec"], "newton-cholesky"
    model = {
        "gaussian": linear_model.Ridge(alpha=0, solver="cholesky"),
        "binomial": linear_model.LogisticRegression(C=np.inf, solver=solver),
        "gamma": linear_model.GammaRegressor(alpha=0, solver=solver),
        "tweedie": linear_model.TweedieRegressor(power=spec.get("power"), alpha=0, solver=solver),
    }[spec["family"]]
    x = matrix([columns[name] for name in manifest["numbers"]])

    def fit() -> Array:
        model.fit(x, columns["y"])
        return np.append(model.intercept_, model.coef_)

    return fit


def with_glum(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec = manifest["spec"]
    frame = pd.DataFrame({name: columns[name] for name in manifest["numbers"]})
    for name, levels in levels_of(manifest).items():
        frame[name] = pd.Categorical.from_codes(columns[name], levels)
    x = tabmat.from_df(frame, drop_first=True)
    offset = np.log(columns[spec["exposure"]]) if "exposure" in spec else None
    family = glum.TweedieDistribution(spec["power"]) if "power" in spec else spec["family"]

    def fit() -> Array:
        model = glum.GeneralizedLinearRegressor(
            family=family, link=spec.get("link", "auto"), alpha=0, solver="irls-ls"
        )
        model.fit(x, columns["y"], offset=offset)
        return np.append(model.intercept_, model.coef_)

    return fit


def with_statsmodels(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec, y = manifest["spec"], columns["y"]
    x = matrix([np.ones_like(y), *(columns[name] for name in manifest["numbers"])])
    if spec["family"] == "gaussian":
        return lambda: sm.OLS(y, x, hasconst=True).fit(method="qr").params
    model = {
        "binomial": sm.Probit if spec.get("link") == "probit" else sm.Logit,
        "negbin": sm.NegativeBinomial,
    }[spec["family"]]
    # The negative binomial's last parameter is its dispersion.
    return lambda: model(y, x, check_rank=False).fit(method="newton", disp=0).params[: x.shape[1]]


PEERS = {"scikit-learn": with_scikit_learn, "glum": with_glum, "statsmodels": with_statsmodels}


def main(peer: str, folder: Path, budget: float) -> None:
    manifest = dataset.read_manifest(folder)
    fit = PEERS[peer](manifest, dataset.read_columns(folder, manifest))
    times: list[float] = []
    while len(times) < manifest["repeats"] and sum(times) <= budget:
        start = time.perf_counter()
        estimates = fit()
        times.append(time.perf_counter() - start)

    contrasts = [
        name + level for name, levels in levels_of(manifest).items() for level in levels[1:]
    ]
    names = ["seconds", "(Intercept)", *manifest["numbers"], *contrasts]
    for name, value in zip(names, [min(times), *estimates], strict=True):
        print(name, float(value), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
