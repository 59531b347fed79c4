"""Checks that each folder of src/ includes only itself and the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "table",
    "formula",
    "family",
    "pass",
    "solve",
    "mixed",
    "path",
    "model",
    "analysis",
    "sample",
    "advice",
    "figure",
    "present",
    "report",
    "named",
]

# The layer that each public header belongs to. The one that gathers them all is for users.
PUBLIC = {
    "error.h": "base",
    "posterior.h": "sample",
    "many.h": "model",
    "path.h": "model",
    "spill.h": "table",
    "cluster.h": "table",
    "arrow_abi.h": "table",
    "control.h": "base",
    "result.h": "base",
    "table.h": "table",
    "coding.h": "formula",
    "spec.h": "family",
    "model.h": "model",
    "analysis.h": "analysis",
    "advice.h": "advice",
    "figure.h": "figure",
    "report.h": "report",
    "named.h": "named",
    "linkfit.h": LAYERS[-1],
}

CLI_LIBRARIES = ("arrow/", "parquet/", "CLI/", "zip.h", "pugixml.hpp")
INCLUDE = re.compile(r'\s*#\s*(?:include|define\s+HWY_TARGET_INCLUDE)\s*(["<])([^">]+)')


def layer_of(name: str) -> str | None:
    """The layer of a file, named as an include would name it."""
    folder, _, rest = name.partition("/")
    if folder == "linkfit":
        return PUBLIC.get(rest)
    return folder if folder in LAYERS else None


def faults(path: Path, name: str) -> Iterator[str]:
    layer = layer_of(name)
    if layer is None:
        yield f"{path}: belongs to no layer. Give it one in .ci/check_layers.py."
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        bracket, included = match.groups()
        used = layer_of(included)
        if used is None:
            allowed = not included.startswith(CLI_LIBRARIES) and (
                bracket == "<" or included.startswith("hwy/")
            )
        else:
            exposes_internals = name.startswith("linkfit/") and not included.startswith("linkfit/")
            allowed = LAYERS.index(used) <= LAYERS.index(layer) and not exposes_internals
        if not allowed:
            yield f"{path}:{number}: {layer} may not include {included}."


def main() -> int:
    found = [
        fault
        for root in (Path("include"), Path("src"))
        for path in sorted(root.rglob("*"))
        if path.suffix in (".h", ".cpp")
        for fault in faults(path, path.relative_to(root).as_posix())
    ]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
