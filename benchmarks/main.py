"""Times linkfit and its peers on the same data, and checks that their answers agree."""

import argparse
import sys
import textwrap
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import dataset
import measure
import report
from simulate import FEW_ROWS, VARIANTS
from workloads import USUAL_TARGET, WORKLOADS, Workload

CACHE = measure.HERE.parent / "build" / "benchmark-data"
# A fit of few rows is so short that it takes this many to find its least time.
REPEATS_OF_FEW = 30


def epilog() -> str:
    workloads = textwrap.fill(" ".join(WORKLOADS), 78, initial_indent="  ", subsequent_indent="  ")
    variants = "\n".join(f"  {name:12} {meaning}" for name, meaning in VARIANTS.items())
    return f"""workloads:
{workloads}

variants (each applies to the workloads that it can):
{variants}

The ratio is the fastest peer's time over ours; for `separated` it is ours over
ours on `claims`. The gap is the greatest distance of a peer's estimate from
ours, in standard errors. The exit status is 1 if a gap is over {report.MOST_GAP} or a
program fails. A missed target does not change it.

With `--interface command` our time is that of the whole command on a CSV file.
A peer's is its time in memory plus what R takes to start and read the file.

For `bayes` and `bayes-glmm` a time is for one effective draw of the parameter
that has fewest. Their gap is between posterior means, in posterior standard
deviations, and may reach {report.MOST_SAMPLED_GAP}. Their peer, rstanarm, is installed in
build/stan/ when it is first needed.

Data is kept in build/benchmark-data/, about 3 GB for each seed and variant.
To profile one fit:
  perf record build/release/benchmarks/linkfit_timer FOLDER [REPEATS]"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description=__doc__,
        epilog=epilog(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="default: all of them")
    add("--seed", type=int, default=1, metavar="S", help="of the data (default: 1)")
    add("--variant", action="append", default=[], choices=VARIANTS, help="may be repeated")
    add(
        "--interface",
        action="append",
        choices=measure.INTERFACES,
        help="default: c++; may be repeated",
    )
    size = parser.add_mutually_exclusive_group().add_argument
    size("--scale", type=float, default=1, metavar="F", help="multiply the large workloads' rows")
    size("--rows", type=int, metavar="N", help="give every workload this many")
    add("--all-peers", action="store_true", help="run the slower peers too")
    side = parser.add_mutually_exclusive_group().add_argument
    side("--only-ours", action="store_true", help="run no peers")
    side("--only-peers", action="store_true", help="neither build nor run linkfit")

    arguments = parser.parse_intermixed_args()
    arguments.interface = arguments.interface or ["c++"]
    for name in arguments.workloads:
        if name not in WORKLOADS:
            parser.error(f"there is no workload '{name}'. Choose from {', '.join(WORKLOADS)}.")
    if arguments.seed < 0:
        parser.error("--seed must not be negative.")
    if not 0 < arguments.scale <= 100:
        parser.error("--scale must be above 0 and at most 100.")
    if arguments.rows is not None and arguments.rows < 200:
        parser.error("--rows must be at least 200.")
    return arguments


def shaped(name: str, arguments: argparse.Namespace) -> Workload:
    workload = WORKLOADS[name]
    model = workload.model.vary(arguments.variant)
    if arguments.rows:
        model = model.with_rows(arguments.rows)
        workload = (
            workload
            if workload.baseline or workload.absolute
            else replace(workload, target=USUAL_TARGET)
        )
        if model.rows < FEW_ROWS and not workload.sampled:
            workload = replace(
                workload, repeats=max(workload.repeats, REPEATS_OF_FEW), peers_once=False
            )
    elif model.rows >= FEW_ROWS:
        model = model.with_rows(max(round(model.rows * arguments.scale), FEW_ROWS))
    return replace(workload, model=model)


def data_for(workload: Workload, arguments: argparse.Namespace) -> Path:
    with_csv = workload.whole_command or "command" in arguments.interface
    # A child's peak memory starts from its parent's, so this process never holds the data.
    with ProcessPoolExecutor(1) as elsewhere:
        return elsewhere.submit(dataset.ensure, CACHE, workload, arguments.seed, with_csv).result()


def run(workload: Workload, arguments: argparse.Namespace) -> Iterator[report.Outcome]:
    """An outcome for each interface, all against one run of the peers."""
    folder = data_for(workload, arguments)
    shared = report.Outcome(workload, dataset.read_manifest(folder)["separated_terms"])
    if not arguments.only_ours:
        for name in workload.peers + (workload.slower_peers if arguments.all_peers else ()):
            try:
                shared.peers[name] = measure.peer(name, workload, folder)
            except measure.RunError as error:
                shared.failures.append(f"{name} {error}")
    if arguments.only_peers:
        yield shared
        return
    for interface in ["command"] if workload.whole_command else arguments.interface:
        outcome = replace(shared, interface=interface, failures=list(shared.failures))
        try:
            if interface == "command" and shared.peers and not workload.whole_command:
                outcome.peers = measure.after_reading(shared.peers, workload, folder)
            outcome.ours = measure.ours(workload, folder, interface)
            if workload.baseline:
                baseline = shaped(workload.baseline, arguments)
                outcome.baseline = measure.ours(baseline, data_for(baseline, arguments), interface)
        except measure.RunError as error:
            outcome.failures.append(f"linkfit {error}")
        yield outcome


def main() -> int:
    arguments = parse_arguments()
    workloads = [shaped(name, arguments) for name in arguments.workloads or WORKLOADS]
    if not arguments.only_peers:
        measure.build(workloads, arguments.interface)
    if not arguments.only_ours and any(workload.sampled for workload in workloads):
        measure.install_stan()
    print(report.HEADER, flush=True)
    problems = []
    for workload in workloads:
        for outcome in run(workload, arguments):
            print(outcome.row(), flush=True)
            problems += outcome.problems()
    for problem in dict.fromkeys(problems):
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
