"""Judges a workload's measurements, and writes them as a row of a Markdown table."""

import math
from dataclasses import dataclass, field

from measure import Measurement
from workloads import Workload

# How far a peer's estimate may be from ours, in our standard errors. The peers stop short of the
# maximum at their default tolerances, and this leaves them room.
MOST_GAP = 0.1

HEADER = (
    "| workload | from | rows | linkfit | peers | ratio | target | met | gap (SE) |\n"
    "| --- | --- | ---: | ---: | --- | ---: | ---: | --- | ---: |"
)


@dataclass
class Outcome:
    workload: Workload
    separated_terms: list[str]
    interface: str = ""
    ours: Measurement | None = None
    baseline: Measurement | None = None
    peers: dict[str, Measurement] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def problems(self) -> list[str]:
        """Programs that gave no answer, and answers that disagree."""
        found = list(self.failures)
        if self.ours:
            runaway = {term for term, value in self.ours.estimates.items() if value == -math.inf}
            if wrong := sorted(runaway ^ set(self.separated_terms)):
                found.append(f"linkfit is wrong on whether {', '.join(wrong)} are separated")
        for name, (gap, term) in self._gaps().items():
            if gap == math.inf:
                found.append(f"linkfit or {name} has no finite result for {term}")
            elif gap > MOST_GAP:
                found.append(f"{name} is {gap:.3g} standard errors from linkfit on {term}")
        return [f"{self.workload.name}: {problem}." for problem in found]

    def row(self) -> str:
        workload = self.workload
        peers = sorted(self.peers.items(), key=lambda item: item[1].seconds)
        others = [f"{name} {self._cost(measured)}" for name, measured in peers]
        goal = (self.interface != "c++" and workload.package_target) or workload.target
        target = f"{'≤' if workload.baseline else '≥'} {goal:g}×"
        ratio, met = None, False
        if self.ours and self.baseline:
            others = [f"our {workload.baseline} {self._cost(self.baseline)}"]
            ratio = self.ours.seconds / self.baseline.seconds
            met = ratio <= goal
        elif self.ours and peers:
            ratio = peers[0][1].seconds / self.ours.seconds
            met = ratio >= goal
        if workload.absolute:
            target, met = f"< {goal:g} s", self.ours is not None and self.ours.seconds < goal
        if workload.memory_target:
            target += f", < {_gigabytes(workload.memory_target)}"
            met = met and self.ours is not None and self.ours.peak_bytes < workload.memory_target
        verdict = ("yes" if met else "**no**") if ratio or (workload.absolute and self.ours) else ""
        gaps = self._gaps().values()
        cells = [
            ", ".join([workload.name, *workload.model.variants]),
            self.interface,
            f"{workload.model.rows:,}",
            self._cost(self.ours) if self.ours else "",
            "; ".join(others),
            f"{ratio:.2f}×" if ratio else "",
            target,
            "**error**" if self.problems() else verdict,
            f"{max(gaps)[0]:.1g}" if gaps else "",
        ]
        return f"| {' | '.join(cells)} |"

    def _gaps(self) -> dict[str, tuple[float, str]]:
        """For each peer, its greatest distance from us in standard errors, and that term."""
        if not (ours := self.ours):
            return {}
        return {
            name: max(
                (_gap(ours, term, estimate), term)
                for term, estimate in peer.estimates.items()
                if term not in self.separated_terms
            )
            for name, peer in self.peers.items()
        }

    def _cost(self, measured: Measurement) -> str:
        seconds = measured.seconds
        time = f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
        if measured.added_bytes is not None:
            return f"{time}, +{measured.added_bytes / 1e6:.0f} MB"
        return f"{time}, {_gigabytes(measured.peak_bytes)}" if self.workload.memory_target else time


def _gap(ours: Measurement, term: str, estimate: float) -> float:
    std_error = ours.std_errors.get(term, math.nan)
    if not 0 < std_error < math.inf:
        return math.inf
    gap = abs(estimate - ours.estimates[term]) / std_error
    return math.inf if math.isnan(gap) else gap


def _gigabytes(count: float) -> str:
    return f"{count / 1e9:.2f} GB"
