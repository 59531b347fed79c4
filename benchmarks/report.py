"""Judges a workload's measurements, and writes them as a row of a Markdown table."""

import math
from dataclasses import dataclass, field

from measure import Measurement
from workloads import USUAL_TARGET, Workload

# How far a peer's estimate may be from ours, in our standard errors. The peers stop short of the
# maximum at their default tolerances, and this leaves them room.
MOST_GAP = 0.1
# The same for posterior means, in posterior standard deviations. Each side has a Monte Carlo error
# of up to 0.05, and its own default priors.
MOST_SAMPLED_GAP = 0.25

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
        most, unit = MOST_GAP, "standard errors"
        if self.workload.sampled:
            most, unit = MOST_SAMPLED_GAP, "posterior standard deviations"
        for name, (gap, term) in self._gaps().items():
            if gap == math.inf:
                found.append(f"linkfit or {name} has no finite result for {term}")
            elif gap > most:
                found.append(f"{name} is {gap:.3g} {unit} from linkfit on {term}")
        return [f"{self.workload.name}: {problem}." for problem in found]

    def row(self) -> str:
        workload = self.workload
        peers = sorted(self.peers.items(), key=lambda item: item[1].seconds)
        others = [f"{name} {self._cost(measured)}" for name, measured in peers]
        ratio = None
        if self.ours and self.baseline:
            others = [f"our {workload.baseline} {self._cost(self.baseline)}"]
            ratio = self.ours.seconds / self.baseline.seconds
        elif self.ours and peers:
            ratio = peers[0][1].seconds / self.ours.seconds
        targets = self._targets(ratio)
        verdict = "" if None in targets.values() else "yes" if all(targets.values()) else "**no**"
        gaps = self._gaps().values()
        cells = [
            ", ".join([workload.name, *workload.model.variants]),
            self.interface,
            f"{workload.model.rows:,}",
            self._cost(self.ours) if self.ours else "",
            "; ".join(others),
            f"{ratio:.2f}×" if ratio else "",
            ", ".join(targets),
            "**error**" if self.problems() else verdict,
            f"{max(gaps)[0]:.1g}" if gaps else "",
        ]
        return f"| {' | '.join(cells)} |"

    def _targets(self, ratio: float | None) -> dict[str, bool | None]:
        """Whether each target is met, or None if it was not measured."""
        workload, ours = self.workload, self.ours
        targets: dict[str, bool | None] = {}
        goal = (self.interface != "c++" and workload.package_target) or workload.target
        if self.interface == "command" and workload.peers and not workload.whole_command:
            goal = USUAL_TARGET
        if goal:
            if workload.absolute:
                targets[f"< {goal:g} s"] = ours.seconds < goal if ours else None
            elif workload.baseline:
                targets[f"≤ {goal:g}×"] = ratio <= goal if ratio else None
            else:
                targets[f"≥ {goal:g}×"] = ratio >= goal if ratio else None
        if most := workload.memory_target:
            targets[f"< {_gigabytes(most)}"] = ours.peak_bytes < most if ours else None
        return targets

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
            if peer.estimates
        }

    def _cost(self, measured: Measurement) -> str:
        seconds = measured.seconds
        time = f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
        if self.workload.sampled:
            time += " a draw"
        if self.workload.memory_target:
            return f"{time}, {_gigabytes(measured.peak_bytes)}"
        if measured.added_bytes is not None:
            return f"{time}, +{measured.added_bytes / 1e6:.0f} MB"
        return time


def _gap(ours: Measurement, term: str, estimate: float) -> float:
    std_error = ours.std_errors.get(term, math.nan)
    if not 0 < std_error < math.inf:
        return math.inf
    gap = abs(estimate - ours.estimates[term]) / std_error
    return math.inf if math.isnan(gap) else gap


def _gigabytes(count: float) -> str:
    return f"{count / 1e9:.2f} GB"
