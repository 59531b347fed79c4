"""Keeps generated data on disk, in a form that C++, Python and R all read.

A folder holds NAME.bin for each column (its raw values, in the machine's byte order), data.csv if
whole commands are timed, and manifest.json with these keys:

    rows, repeats    how many rows there are, and how many fits to take the best of
    columns          [{name, type, levels}]: with levels, the values are codes from 0
    text             whether linkfit gets each row's level as a text
    spec             the fields of linkfit's Spec
    task             what linkfit is timed on: a question, its options, the spec to fit first, and
                     whether the answer is checked; `fit`, `fit_many`, `path`, `sample` and
                     `suggest` start from the spec
    numbers, factors, groups, auxiliary    the predictors' names, for peers that take no formula
    separated_terms  levels without an event, whose coefficients are minus infinity
    fingerprint      of what made the data, so that stale data is made again
"""

import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import simulate
from measure import RSCRIPT
from simulate import Array, InstEval, Model
from workloads import Workload

Manifest = dict[str, Any]


def read_manifest(folder: Path) -> Manifest:
    manifest: Manifest = json.loads((folder / "manifest.json").read_text())
    return manifest


def read_columns(folder: Path, manifest: Manifest) -> dict[str, Array]:
    return {
        column["name"]: np.fromfile(folder / f"{column['name']}.bin", column["type"])
        for column in manifest["columns"]
    }


def levels_of(manifest: Manifest) -> dict[str, list[str]]:
    return {own["name"]: own["levels"] for own in manifest["columns"] if "levels" in own}


def ensure(cache: Path, workload: Workload, seed: int, with_csv: bool) -> Path:
    """The folder of the workload's data, which is generated unless it is there and current."""
    folder = _ensure_columns(cache, workload, seed)
    if with_csv and not (folder / "data.csv").exists():
        _write_csv(folder)
    return folder


def _ensure_columns(cache: Path, workload: Workload, seed: int) -> Path:
    model = workload.model
    folder = cache / "-".join([workload.name, str(model.rows), f"seed{seed}", *model.variants])
    recipe = repr((model, workload.repeats, _task(workload)))
    source = Path(simulate.__file__).read_text() + Path(__file__).read_text()
    fingerprint = hashlib.sha256((recipe + source).encode()).hexdigest()
    if folder.exists():
        if read_manifest(folder)["fingerprint"] == fingerprint:
            return folder
        shutil.rmtree(folder)

    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()
        columns = (
            _inst_eval(model) if isinstance(model, InstEval) else simulate.simulate(model, seed)
        )
        _write(draft, workload, columns, fingerprint)
        draft.rename(folder)
    return folder


def _inst_eval(model: InstEval) -> dict[str, Array]:
    export = "write.csv(data.matrix(lme4::InstEval), quote = FALSE, row.names = FALSE)"
    text = subprocess.check_output([RSCRIPT, "-e", export], text=True)
    table = np.genfromtxt(text.splitlines(), delimiter=",", names=True)
    names = model.names()
    return {"y": table["y"].copy()} | {
        name: simulate.as_codes(table[name] - 1, int(table[name].max()))
        for name in names["factors"] + names["groups"]
    }


def _write(folder: Path, workload: Workload, columns: dict[str, Array], fingerprint: str) -> None:
    model = workload.model
    for name, values in columns.items():
        values.tofile(folder / f"{name}.bin")
    manifest = {
        "rows": model.rows,
        "repeats": workload.repeats,
        "text": model.text,
        "spec": model.spec(),
        "task": _task(workload),
        **model.names(),
        "separated_terms": _separated_terms(model, columns),
        "columns": [_describe(model, name, values) for name, values in columns.items()],
        "fingerprint": fingerprint,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")


def _task(workload: Workload) -> dict[str, Any]:
    spec = workload.model.spec()
    if analysis := workload.analysis:
        return {
            "question": analysis.question,
            "options": analysis.options,
            "spec": {key: own for key, own in (spec | analysis.spec).items() if own is not None},
            "checked": bool(analysis.table),
        }
    if workload.sampled:
        return {"question": "sample", "options": {"seed": 1}, "spec": spec, "checked": True}
    return {"question": "fit", "options": {}, "spec": spec, "checked": True}


def _write_csv(folder: Path) -> None:
    # Imported late, since the driver's own memory is a floor under the peaks that it measures.
    import pyarrow.csv

    manifest = read_manifest(folder)
    columns: dict[str, Any] = read_columns(folder, manifest)
    for name, levels in levels_of(manifest).items():
        columns[name] = pyarrow.array(levels).take(columns[name])
    table = pyarrow.table(
        {name: pyarrow.array(own, from_pandas=True) for name, own in columns.items()}
    )
    pyarrow.csv.write_csv(
        table, folder / "draft.csv", pyarrow.csv.WriteOptions(quoting_style="none")
    )
    (folder / "draft.csv").rename(folder / "data.csv")


def _levels(codes: Array) -> list[str]:
    return simulate.level_names(int(codes.max()) + 1)


def _describe(model: Model, name: str, values: Array) -> dict[str, Any]:
    column: dict[str, Any] = {"name": name, "type": values.dtype.name}
    if values.dtype.kind == "i" and name not in model.names()["numbers"]:
        column["levels"] = _levels(values)
    return column


def _separated_terms(model: Model, columns: dict[str, Array]) -> list[str]:
    terms = []
    for name in [] if model.absorbed else model.names()["factors"]:
        events = np.bincount(columns[name], weights=columns["y"])
        levels = _levels(columns[name])
        terms += [name + levels[code] for code in np.flatnonzero(events == 0)]
    return terms
