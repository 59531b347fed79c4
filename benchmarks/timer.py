"""Times the Python package: python timer.py pandas|polars FOLDER.

It prints what timer.cpp does, and as `added_bytes` the most that the process grew by meanwhile.
"""

import io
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
    levels = dataset.levels_of(manifest)
    if library == "pandas":
        import pandas

        factors = {
            name: pandas.Categorical.from_codes(columns[name], own) for name, own in levels.items()
        }
        frame = pandas.DataFrame(columns | factors)
        return frame.astype(dict.fromkeys(levels, "str")) if manifest["text"] else frame
    import polars

    enums = {
        name: polars.Series(own, dtype=None if manifest["text"] else polars.Enum(own)).gather(
            columns[name]
        )
        for name, own in levels.items()
    }
    return polars.DataFrame(columns | enums, nan_to_null=True)


def peak_bytes() -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))


def draw(fit: linkfit.Fit, options: dict[str, Any]) -> None:
    from matplotlib import pyplot

    fit.plot(**options).savefig(io.BytesIO(), format="svg")
    pyplot.close()


def main(library: str, folder: Path) -> None:
    warnings.simplefilter("ignore", linkfit.LinkfitWarning)
    manifest = dataset.read_manifest(folder)
    question, options = manifest["task"]["question"], manifest["task"]["options"]
    starts: dict[str, Any] = {
        "fit": linkfit.fit,
        "fit_many": partial(linkfit.fit_many, **options),
        "path": partial(linkfit.path, **options),
        "sample": partial(linkfit.sample, **options),
        "suggest": linkfit.suggest,
    }
    data = read_frame(library, folder, manifest)
    spec = manifest["task"]["spec"]
    work = partial(starts.get(question, linkfit.fit), data=data, **spec)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again
    before = peak_bytes()
    fit = work()
    if question == "compare":
        null = linkfit.fit(data=data, **spec | {"formula": "y ~ 1"})
        work = partial(linkfit.compare, null, fit)
    elif question == "plot":
        work = partial(draw, fit, options)
    elif question not in starts:
        work = partial(getattr(fit, "to_sql" if question == "sql" else question), **options)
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
    if not manifest["task"]["checked"]:
        text = "{}"
    elif question in starts:
        text = answer.summary().format("json")
    else:
        text = fit._ask(question, options).text("json")
    json.dump(json.loads(text) | cost, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
