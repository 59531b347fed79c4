"""Simulation-based calibration of `linkfit sample` (Talts and others 2018).

    python benchmarks/calibration.py PATH/TO/linkfit [--simulations 400] [--model NAME]

Parameters are drawn from their priors, and data from the parameters. If the sampler is right, the
truth is one more draw from the posterior, so its rank among the draws is uniform. The priors
themselves would pass that, so the log-likelihood is ranked too (Modrak and others 2023).
"""

import argparse
import csv
import math
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

Values = dict[str, float]

ROWS = 30
GROUPS = 6
BINS = 11  # odd, so the chi-squared tail is a finite sum
RANKS = 9 * BINS
LEAST_P = 0.01  # for the whole run
FIT_ERROR = 3
GROUP_SD = "sd(1 | g)"


@dataclass(frozen=True)
class Prior:
    kind: str  # normal, half_normal, or log_normal for a normal prior on the log
    scale: float
    centre: float = 0

    def draw(self, random: Random) -> float:
        value = random.gauss(self.centre, self.scale)
        return {"normal": value, "half_normal": abs(value), "log_normal": math.exp(value)}[
            self.kind
        ]

    def option(self, term: str) -> str:
        if self.kind == "half_normal":
            return f"--prior={term}=half_normal({self.scale})"
        term = f"log({term})" if self.kind == "log_normal" else term
        return f"--prior={term}=normal({self.centre}, {self.scale})"


@dataclass(frozen=True)
class Family:
    name: str
    draw: Callable[[float, Values, Random], float]  # given the predictor
    log_density: Callable[[float, float, Values], float]  # of y given the predictor


def draw_negbin(eta: float, values: Values, random: Random) -> float:
    left = random.gammavariate(values["theta"], math.exp(eta) / values["theta"])
    count = 0
    while (left := left - random.expovariate(1)) > 0:
        count += 1
    return count


def log_negbin(y: float, eta: float, values: Values) -> float:
    theta = values["theta"]
    ways = math.lgamma(y + theta) - math.lgamma(theta) - math.lgamma(y + 1)
    return ways + theta * math.log(theta) + y * eta - (y + theta) * math.log(theta + math.exp(eta))


LOGISTIC = Family(
    "binomial",
    lambda eta, _, random: int(random.random() < 1 / (1 + math.exp(-eta))),
    lambda y, eta, _: y * eta - math.log1p(math.exp(eta)),
)
NEGBIN = Family("negbin", draw_negbin, log_negbin)
GAUSSIAN = Family(
    "gaussian",
    lambda eta, values, random: random.gauss(eta, values["sigma"]),
    lambda y, eta, values: -(((y - eta) / values["sigma"]) ** 2) / 2 - math.log(values["sigma"]),
)

LINE = {"(Intercept)": Prior("normal", 1, 0.5), "x": Prior("normal", 1)}
GROUPED = LINE | {GROUP_SD: Prior("half_normal", 1)}
MODELS = {
    "logistic": (LOGISTIC, LINE),
    "negbin": (NEGBIN, LINE | {"theta": Prior("log_normal", 0.7, 1)}),
    "logistic-groups": (LOGISTIC, GROUPED),
    "gaussian-groups": (GAUSSIAN, GROUPED | {"sigma": Prior("half_normal", 1)}),
}


def effect_name(group: int) -> str:
    return f"(1 | g)[{group}]"


def predictor(values: Values, x: float, group: int) -> float:
    return values["(Intercept)"] + values["x"] * x + values.get(effect_name(group), 0)


def simulate(
    binary: str, model: str, seed: int, folder: Path, random: Random
) -> dict[str, int] | None:
    """The ranks of one truth, or None if the sampler says that it has failed."""
    family, priors = MODELS[model]
    truth = {term: prior.draw(random) for term, prior in priors.items()}
    shown = list(truth)
    formula = "y ~ x"
    if GROUP_SD in priors:
        truth |= {effect_name(group): random.gauss(0, truth[GROUP_SD]) for group in range(GROUPS)}
        shown.append(effect_name(0))
        formula += " + (1 | g)"
    design = [(random.uniform(-1, 2), row % GROUPS) for row in range(ROWS)]
    rows = [(family.draw(predictor(truth, x, g), truth, random), x, g) for x, g in design]
    # negbin refuses all zeros. A choice that rests on the data alone keeps ranks uniform.
    if family is NEGBIN and not any(y for y, _, _ in rows):
        return simulate(binary, model, seed, folder, random)

    saved = folder / "draws.csv"
    command = [binary, "sample", formula, "-", f"--family={family.name}", f"--seed={seed}"]
    command += ["--threads=1", "--draws=500", f"--save-draws={saved}"]
    command += [prior.option(term) for term, prior in priors.items()]
    data = "y,x,g\n" + "".join(f"{y},{x},{g}\n" for y, x, g in rows)
    done = subprocess.run(command, input=data, text=True, capture_output=True, check=False)
    if done.returncode != 0:
        message = f"{model}, seed {seed}: exit {done.returncode}: {done.stderr.strip()}"
        if done.returncode != FIT_ERROR:
            sys.exit(message)
        print(message, file=sys.stderr)
        return None
    with saved.open() as file:
        every = list(csv.DictReader(file))
    thinned = every[:: len(every) // (RANKS - 1)][: RANKS - 1]
    draws = [{term: float(draw[term]) for term in truth} for draw in thinned]
    for values in [truth, *draws]:
        values["log-likelihood"] = sum(
            family.log_density(y, predictor(values, x, g), values) for y, x, g in rows
        )
    return {
        term: sum(draw[term] < truth[term] for draw in draws) for term in [*shown, "log-likelihood"]
    }


def p_uniform(ranks: list[int]) -> float:
    """Pearson's test of equal counts in the bins."""
    counts = Counter(rank * BINS // RANKS for rank in ranks)
    expected = len(ranks) / BINS
    half = sum((counts[index] - expected) ** 2 / expected for index in range(BINS)) / 2
    return math.exp(-half) * sum(half**k / math.factorial(k) for k in range(BINS // 2))


def p_centred(ranks: list[int]) -> float:
    """A test of the mean rank, which sees a bias sooner."""
    error = math.sqrt((RANKS**2 - 1) / 12 / len(ranks))
    return math.erfc(abs(sum(ranks) / len(ranks) - (RANKS - 1) / 2) / error / math.sqrt(2))


def main() -> int:
    parser = argparse.ArgumentParser(description="Simulation-based calibration of linkfit sample")
    parser.add_argument("binary")
    parser.add_argument("--simulations", type=int, default=400, help="for each model")
    parser.add_argument("--model", action="append", choices=list(MODELS), help="default: all")
    parser.add_argument("--seed", type=int, default=1, help="of the first simulation")
    arguments = parser.parse_args()

    p_values = []
    for model in arguments.model or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            seeds = range(arguments.seed, arguments.seed + arguments.simulations)
            results = [
                simulate(arguments.binary, model, seed, Path(folder), Random(f"{model} {seed}"))
                for seed in seeds
            ]
        ranks = defaultdict(list)
        for result in filter(None, results):
            for term, rank in result.items():
                ranks[term].append(rank)
        print(f"{model}: {len(results)} simulations, {results.count(None)} with exit {FIT_ERROR}")
        if not ranks:
            return 1
        for term, own in ranks.items():
            p_values += [p_uniform(own), p_centred(own)]
            print(f"  {term:<16} p uniform {p_values[-2]:.3f}  p centred {p_values[-1]:.3f}")
        sys.stdout.flush()
    adjusted = min(1, min(p_values) * len(p_values))
    print(f"Least p-value, with Bonferroni's correction for {len(p_values)} tests: {adjusted:.3f}")
    return int(adjusted < LEAST_P)


if __name__ == "__main__":
    sys.exit(main())
