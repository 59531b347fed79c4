"""Times a Python peer's ten-fold cross-validation: python fold_peers.py PEER FOLDER.

It prints `seconds` and the held-out deviance, as peers.py does. Each fit starts from the last
fold's estimates, which is faster than scikit-learn's own `cross_validate`.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import dataset
import glum
import numpy as np
import pandas as pd
import tabmat
from dataset import Manifest
from simulate import Array
from sklearn import linear_model, metrics, model_selection

# From the rows to fit and those held out to the latter's mean deviance.
Score = Callable[[Array, Array], float]


def logistic_folds(manifest: Manifest, columns: dict[str, Array]) -> Score:
    x, y = np.column_stack([columns[name] for name in manifest["numbers"]]), columns["y"]
    model = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", warm_start=True)

    def score(fitted: Array, held: Array) -> float:
        chances = model.fit(x[fitted], y[fitted]).predict_proba(x[held])[:, 1]
        metrics.roc_auc_score(y[held], chances)
        return 2 * float(metrics.log_loss(y[held], chances))

    return score


def poisson_folds(manifest: Manifest, columns: dict[str, Array]) -> Score:
    frame = pd.DataFrame({name: columns[name] for name in manifest["numbers"]})
    for name in manifest["factors"]:
        frame[name] = pd.Categorical(columns[name])
    x, y = tabmat.from_df(frame, drop_first=True), columns["y"]
    offset = np.log(columns[manifest["spec"]["exposure"]])
    model = glum.GeneralizedLinearRegressor(
        family="poisson", alpha=0, solver="irls-ls", warm_start=True
    )

    def score(fitted: Array, held: Array) -> float:
        model.fit(x[fitted, :], y[fitted], offset=offset[fitted])
        means = model.predict(x[held, :], offset=offset[held])
        return float(metrics.mean_poisson_deviance(y[held], means))

    return score


def main(peer: str, folder: Path) -> None:
    manifest = dataset.read_manifest(folder)
    columns = dataset.read_columns(folder, manifest)
    score = {"scikit-learn": logistic_folds, "glum": poisson_folds}[peer](manifest, columns)
    start = time.perf_counter()
    folds = model_selection.KFold(10, shuffle=True, random_state=1).split(columns["y"])
    deviance = np.mean([score(fitted, held) for fitted, held in folds])
    print(f"seconds\t{time.perf_counter() - start}\n1\t{deviance}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
