"""Times the Python package: python timer.py pandas|polars FOLDER.

It prints what timer.cpp does, and as `added_bytes` the most that the process grew by meanwhile.
"""

import json
import sys
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import dataset
import linkfit


def read_frame(library: str, folder: Path, manifest: dataset.Manifest) -> Any:
    columns: dict[str, Any] = dataset.read_columns(folder, manifest)
    levels = {
        column["name"]: column["levels"] for column in manifest["columns"] if "levels" in column
    }
    if library == "pandas":
        import pandas

        factors = {
            name: pandas.Categorical.from_codes(columns[name], own) for name, own in levels.items()
        }
        return pandas.DataFrame(columns | factors)
    import polars

    enums = {
        name: polars.Series(own, dtype=polars.Enum(own)).gather(columns[name])
        for name, own in levels.items()
    }
    return polars.DataFrame(columns | enums)


def peak_bytes() -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))


def main(library: str, folder: Path) -> None:
    warnings.simplefilter("ignore", linkfit.LinkfitWarning)
    manifest = dataset.read_manifest(folder)
    question, options = manifest["task"]["question"], manifest["task"]["options"]
    starts: dict[str, Any] = {
        "fit": linkfit.fit,
        "fit_many": partial(linkfit.fit_many, **options),
        "path": partial(linkfit.path, **options),
        "sample": partial(linkfit.sample, **options),
    }
    work = partial(
        starts.get(question, linkfit.fit),
        data=read_frame(library, folder, manifest),
        **manifest["task"]["spec"],
    )
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again
    before = peak_bytes()
    fit = work()
    if question not in starts:
        work = partial(getattr(fit, question), **options)
    else:
        del fit
    times = []
    for _ in range(manifest["repeats"]):
        start = time.perf_counter()
        answer = work()
        if question == "sample":
            answer.summary()  # works out the effective sample sizes
        times.append(time.perf_counter() - start)
    cost = {"seconds": min(times), "added_bytes": peak_bytes() - before}
    text = (
        answer.summary().format("json")
        if question in starts
        else fit._ask(question, options).text("json")
    )
    json.dump(json.loads(text) | cost, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
