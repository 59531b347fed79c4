"""Times a Python peer: python peers.py PEER FOLDER BUDGET_SECONDS.

It prints `seconds` and then each estimate, as a name, a tab and a number. A peer puts the data in
the form it prefers, untimed, and returns the fit to time. That gives the intercept first, and the
other estimates in linkfit's order.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import dataset
import glum
import numpy as np
import pandas as pd
import statsmodels.api as sm
import tabmat
from dataset import Manifest
from measure import RSCRIPT
from simulate import Array
from sklearn import linear_model

Fit = Callable[[], Array]


def matrix(columns: list[Array]) -> Array:
    """The columns side by side, each contiguous."""
    return np.stack(columns, dtype=np.promote_types(columns[-1].dtype, np.float32)).T


def design_in_r(folder: Path) -> dict[str, Array]:
    """The columns of a formula with interactions or splines, less the intercept."""
    script = Path(__file__).with_name("design.R")
    names = subprocess.check_output([RSCRIPT, script, folder], text=True).splitlines()
    columns = np.fromfile(folder / "design").reshape(len(names), -1)
    (folder / "design").unlink()
    return dict(zip(names, columns, strict=True))


def read_complete(folder: Path, manifest: Manifest) -> dict[str, Array]:
    """The rows without a missing value. The columns of a design become the manifest's numbers."""
    columns = dataset.read_columns(folder, manifest)
    if any(sign in manifest["spec"]["formula"] for sign in "*("):
        design = design_in_r(folder)
        manifest |= {"numbers": list(design), "factors": []}
        columns |= design
    missing = np.any([np.isnan(columns[name]) for name in manifest["numbers"][:5]], axis=0)
    return {name: own[~missing] for name, own in columns.items()} if missing.any() else columns


def levels_of(manifest: Manifest) -> dict[str, list[str]]:
    return {name: dataset.levels_of(manifest)[name] for name in manifest["factors"]}


def with_scikit_learn(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec, solver = manifest["spec"], "newton-cholesky"
    model = {
        "gaussian": linear_model.Ridge(alpha=0, solver="cholesky"),
        "binomial": linear_model.LogisticRegression(C=np.inf, solver=solver),
        "poisson": linear_model.PoissonRegressor(alpha=0, solver=solver),
        "gamma": linear_model.GammaRegressor(alpha=0, solver=solver),
        "tweedie": linear_model.TweedieRegressor(power=spec.get("power"), alpha=0, solver=solver),
    }[spec["family"]]
    x = matrix([columns[name] for name in manifest["numbers"]])

    def fit() -> Array:
        model.fit(x, columns["y"], columns.get("w"))
        return np.append(model.intercept_, model.coef_)

    return fit


def glum_matrix(manifest: Manifest, columns: dict[str, Array]) -> tabmat.MatrixBase:
    frame = pd.DataFrame({name: columns[name] for name in manifest["numbers"]})
    kind = np.promote_types(frame.dtypes.iloc[0], np.float32)
    for name, levels in levels_of(manifest).items():
        frame[name] = pd.Categorical.from_codes(columns[name], levels)
    return tabmat.from_df(frame, dtype=kind, drop_first=True)


def with_glum(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec = manifest["spec"]
    x = glum_matrix(manifest, columns)
    offset = np.log(columns[spec["exposure"]]) if "exposure" in spec else None
    family = glum.TweedieDistribution(spec["power"]) if "power" in spec else spec["family"]

    def fit() -> Array:
        model = glum.GeneralizedLinearRegressor(
            family=family, link=spec.get("link", "auto"), alpha=0, solver="irls-ls"
        )
        model.fit(x, columns["y"], columns.get("w"), offset=offset)
        return np.append(model.intercept_, model.coef_)

    return fit


def with_glum_net(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec = manifest["task"]["spec"]
    x, offset = glum_matrix(manifest, columns), np.log(columns[spec["exposure"]])
    alpha = manifest["task"]["options"]["lambdas"]

    def fit() -> Array:
        model = glum.GeneralizedLinearRegressor(
            family=spec["family"], alpha=alpha, l1_ratio=spec["l1_ratio"]
        )
        model.fit(x, columns["y"], offset=offset)
        return np.append(model.intercept_, model.coef_)

    return fit


def net_objective(manifest: Manifest, columns: dict[str, Array], estimates: Array) -> float:
    """Of a Poisson model with an exposure, on the columns as they are."""
    spec, coef = manifest["task"]["spec"], estimates[1:]
    means = columns[spec["exposure"]] * np.exp(estimates[0] + glum_matrix(manifest, columns) @ coef)
    loss = glum.PoissonDistribution().deviance(columns["y"], means) / (2 * len(means))
    penalty = spec["l1_ratio"] * np.abs(coef).sum() + (1 - spec["l1_ratio"]) * (coef @ coef) / 2
    return float(loss + manifest["task"]["options"]["lambdas"] * penalty)


def with_statsmodels(manifest: Manifest, columns: dict[str, Array]) -> Fit:
    spec, y = manifest["spec"], columns["y"]
    x = matrix([np.ones_like(y), *(columns[name] for name in manifest["numbers"])])
    if spec["family"] == "gaussian":
        return lambda: sm.OLS(y, x, hasconst=True).fit(method="qr").params
    model = {
        "binomial": sm.Probit if spec.get("link") == "probit" else sm.Logit,
        "negbin": sm.NegativeBinomial,
        "negbin1": partial(sm.NegativeBinomial, loglike_method="nb1"),
    }[spec["family"]]
    # The negative binomial's last parameter is its dispersion.
    return lambda: model(y, x, check_rank=False).fit(method="newton", disp=0).params[: x.shape[1]]


PEERS = {
    "scikit-learn": with_scikit_learn,
    "glum": with_glum,
    "glum-net": with_glum_net,
    "statsmodels": with_statsmodels,
}


def main(peer: str, folder: Path, budget: float) -> None:
    manifest = dataset.read_manifest(folder)
    columns = read_complete(folder, manifest)
    fit = PEERS[peer](manifest, columns)
    times: list[float] = []
    while len(times) < manifest["repeats"] and sum(times) <= budget:
        start = time.perf_counter()
        estimates = fit()
        times.append(time.perf_counter() - start)

    contrasts = [
        name + level for name, levels in levels_of(manifest).items() for level in levels[1:]
    ]
    names = ["seconds", "(Intercept)", *manifest["numbers"], *contrasts]
    if manifest["task"]["question"] == "path":
        names, estimates = ["seconds", "1"], np.array([net_objective(manifest, columns, estimates)])
    for name, value in zip(names, [min(times), *estimates], strict=True):
        print(name, float(value), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
