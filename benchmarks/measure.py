"""Runs linkfit or a peer on a folder of data, each in a process of its own."""

import json
import math
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from simulate import FEW_ROWS
from workloads import Analysis, Workload

HERE = Path(__file__).resolve().parent
RELEASE = HERE.parent / "build" / "release"
TIMER = RELEASE / "benchmarks" / "linkfit_timer"
RSCRIPT = Path(sys.executable).with_name("Rscript")
STAN_RSCRIPT = HERE.parent / "build" / "stan" / "bin" / "Rscript"

INTERFACES = ("c++", "command", "pandas", "polars", "r")
# No further repeat starts once this much time has gone on one program and workload.
BUDGET_SECONDS = 8
MOST_COMMANDS = 10
# These override OpenBLAS's own choice of kernels, and so slow the peers.
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
COEFFICIENT_TABLES = ("coefficients", "zero_coefficients", "dispersion_coefficients", "thresholds")


class RunError(Exception):
    """A program gave no answer. It has said why on standard error."""


@dataclass(frozen=True)
class Measurement:
    seconds: float  # for one effective draw, if the workload is sampled
    peak_bytes: int
    # By term, or by "part/term" for a class or another table than `coefficients`. The part of
    # a random effect's deviation is "sd GROUP".
    estimates: dict[str, float] = field(default_factory=dict)
    std_errors: dict[str, float] = field(default_factory=dict)
    # The most that the process grew by once it held the data, where that is measured.
    added_bytes: float | None = None


def build(workloads: list[Workload], interfaces: list[str]) -> None:
    """Builds what these workloads run, and installs the packages beside the peers."""
    targets = {"linkfit_cli" if w.whole_command else "linkfit_timer" for w in workloads}
    targets |= {"linkfit_cli"} if "command" in interfaces else set()
    steps = [
        "source scripts/environment.sh && use_environment environment.yml env",
        'build_preset release "$@"',
    ]
    if {"pandas", "polars"} & set(interfaces):
        steps.append(
            f"CXX=$PWD/build/env/bin/c++ CMAKE_PREFIX_PATH=$PWD/build/env '{sys.executable}'"
            " -m pip install --quiet --root-user-action=ignore"
            " --config-settings=build-dir=build/peers-wheel . >&2"
        )
    if "r" in interfaces:
        steps.append(
            f"LINKFIT_BUILD='{RELEASE}' '{RSCRIPT.with_name('R')}' CMD INSTALL --clean r"
            " >build/r.log 2>&1"
        )
    command = ["bash", "-c", " && ".join(steps), "build", *sorted(targets)]
    if subprocess.run(command, cwd=HERE.parent, check=False).returncode:
        sys.exit("The build failed.")


def install_stan() -> None:
    step = "source scripts/environment.sh && use_environment benchmarks/stan_environment.yml stan"
    if subprocess.run(["bash", "-c", step], cwd=HERE.parent, check=False).returncode:
        sys.exit("rstanarm could not be installed.")


def ours(workload: Workload, folder: Path, interface: str) -> Measurement:
    if interface == "command":
        output, cost = _best_of(min(workload.repeats, MOST_COMMANDS), _command(workload, folder))
        if workload.analysis and not workload.analysis.table:
            return cost
    elif interface == "c++":
        output, cost = _run([TIMER, folder])
    elif interface == "r":
        output, cost = _run([RSCRIPT, HERE / "timer.R", folder])
    else:
        output, cost = _run([sys.executable, HERE / "timer.py", interface, folder])

    answer = json.loads(output)
    cost = replace(
        cost, seconds=answer.get("seconds", cost.seconds), added_bytes=answer.get("added_bytes")
    )
    if workload.analysis:
        values, units = _by_row(answer, workload.analysis)
        return replace(cost, estimates=values, std_errors=units)
    if workload.sampled:
        rows = answer["posterior"]
        return replace(
            cost,
            seconds=cost.seconds / min(min(row["ess_bulk"], row["ess_tail"]) for row in rows),
            estimates={row["term"]: _number(row["mean"]) for row in rows},
            std_errors={row["term"]: _number(row["sd"]) for row in rows},
        )
    estimates, std_errors = {}, {}
    for table in COEFFICIENT_TABLES:
        for row in answer.get(table, []):
            part = row.get("level") if table == "coefficients" else table
            name = f"{part}/{row['term']}" if part else row["term"]
            estimates[name] = _number(row["estimate"])
            std_errors[name] = _number(row["std_error"])
    for row in answer.get("random_effects", []):
        if levels := row.get("levels"):
            name = f"sd {row['group']}/{row['term']}"
            estimates[name] = _number(row["std_dev"])
            # What it would be if the effects were observed, which is less than the true one.
            std_errors[name] = estimates[name] / math.sqrt(2 * levels)
    return replace(cost, estimates=estimates, std_errors=std_errors)


def peer(name: str, workload: Workload, folder: Path) -> Measurement:
    in_r = name.removeprefix("R ")
    allowed = 1 if workload.model.rows < FEW_ROWS else BUDGET_SECONDS
    budget = str(0 if workload.peers_once else allowed)
    if workload.whole_command:
        arguments: list[str | Path] = [in_r, folder / "data.csv", workload.model.family]
        output, cost = _best_of(workload.repeats, [RSCRIPT, HERE / "whole_command.R", *arguments])
    elif name != in_r:
        rscript = STAN_RSCRIPT if workload.sampled else RSCRIPT
        output, cost = _run([rscript, HERE / "peers.R", in_r, folder, budget])
    else:
        in_folds = workload.analysis and workload.analysis.question == "validate"
        script = "fold_peers.py" if in_folds else "peers.py"
        output, cost = _run([sys.executable, HERE / script, name, folder, budget])

    lines = (line.split("\t") for line in output.splitlines())
    values = {term: float(value.replace("NA", "nan")) for term, value in lines}
    seconds = values.pop("seconds", cost.seconds) / values.pop("effective_draws", 1)
    return replace(cost, seconds=seconds, estimates=values)


def after_reading(
    peers: dict[str, Measurement], workload: Workload, folder: Path
) -> dict[str, Measurement]:
    """The peers' times with what R takes to start and read the data's CSV file."""
    if workload.sampled:  # their times are for one draw
        return peers
    _, read = _best_of(2, [RSCRIPT, HERE / "whole_command.R", "read", folder / "data.csv"])
    return {name: replace(own, seconds=own.seconds + read.seconds) for name, own in peers.items()}


def _command(workload: Workload, folder: Path) -> list[str | Path]:
    """The command line of a workload. Where that needs a saved model, this fits it."""
    task = json.loads((folder / "manifest.json").read_text())["task"]
    question, spec, data = task["question"], task["spec"], folder / "data.csv"
    formula = spec.pop("formula")
    if len(formula) > 100_000:  # too long for one argument
        formula = "y ~ ."
    if spec.get("family") == "ordinal":  # a file gives the classes no order
        formula = formula.replace("y", "factor(y)", 1)
    program, options = RELEASE / "linkfit", _flags(task["options"])
    if question in ("predict", "simulate", "sql"):
        model = folder / "model.json"
        _run([program, "fit", formula, data, *_flags(spec), "--save", model])
        if question == "sql":
            return [program, "export", model, *options]
        return [program, question, model, data, *options, "--format=csv"]
    formulas = ["y ~ 1", formula] if question == "compare" else [formula]
    page = {"plot": "plot.svg", "report": "report.html"}.get(question)
    output: list[str | Path] = ["-o", folder / page] if page else ["--format=json"]
    name = "fit" if question == "fit_many" else question
    return [program, name, *formulas, data, *_flags(spec), *options, *output]


def _flags(options: dict[str, Any]) -> list[str]:
    flags = []
    for key, value in options.items():
        name = {"lambdas": "lambda", "dialect": "sql"}.get(key, key.replace("_", "-"))
        flags.append(
            f"--{name}"
            if value is True
            else f"--no-{name}"
            if value is False
            else f"--{name}={value}"
        )
    return flags


def _by_row(answer: Any, analysis: Analysis) -> tuple[dict[str, float], dict[str, float]]:
    """An analysis's results and their units, by row number."""
    values, units = {}, {}
    for number, row in enumerate(answer[analysis.table] if analysis.table else [], 1):
        if analysis.unit == "width":
            row["width"] = row["upper"] - row["lower"]
        values[str(number)] = _number(row[analysis.key])
        units[str(number)] = (
            _number(row[analysis.unit]) if isinstance(analysis.unit, str) else analysis.unit
        )
    return values, units


def _number(value: float | str | None) -> float:
    """Reads a number of linkfit's JSON, where the infinite are strings and null is undefined."""
    return float("nan" if value is None or value == "NA" else value)


def _run(command: list[str | Path]) -> tuple[str, Measurement]:
    """The command's output, and the time and memory of its whole process."""
    environment = {key: value for key, value in os.environ.items() if key not in BLAS_OVERRIDES}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise RunError(f"stopped with status {os.waitstatus_to_exitcode(status)}")
    return output, Measurement(seconds, usage.ru_maxrss * 1024)  # Linux counts in KiB


def _best_of(repeats: int, command: list[str | Path]) -> tuple[str, Measurement]:
    """The least time and the greatest memory of several runs."""
    costs: list[Measurement] = []
    while len(costs) < repeats and sum(cost.seconds for cost in costs) <= BUDGET_SECONDS:
        output, cost = _run(command)
        costs.append(cost)
    return output, Measurement(min(c.seconds for c in costs), max(c.peak_bytes for c in costs))
