"""How often a bound of each 95% interval misses the true mean. The promise is 2.5% at most."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import gammaln, xlogy

import oloproof_core
from interval_simulation import LEVEL, METHODS, SEED, Method, Population, print_table
from oloproof_core import Tally
from oloproof_core.kit import Floats

# A bound that equals the mean but for rounding has not missed it.
_ROUNDING = 1e-12

_SCORES = np.linspace(0, 1, 51)
POPULATIONS = {
    "skewed: exponential, mean 0.09": Population.of(_SCORES, np.exp(-10 * _SCORES), 0, 1),
    "two-point: 0 or 1, evenly": Population.of([0, 1], [1, 1], 0, 1),
    "two-point: 0.9, but 5% at 0.2": Population.of([0.2, 0.9], [5, 95], 0, 1),
    "near-constant: 0.8 ± 0.001, but 1% at 0": Population.of(
        [0, 0.799, 0.8, 0.801], [1, 33, 33, 33], 0, 1
    ),
    "near-constant: 0.001, but 0.2% at 1": Population.of([0.001, 1], [998, 2], 0, 1),
}
SIZES = (1, 2, 5, 10, 30, 100, 300, 2000)


def exact_miss_rate(method: Method, cases: int, steps: int = 100) -> float:
    """Paired pass/fail: the worst rate over a grid of chances that a case worsens or improves."""

    def splits(total: int) -> list[tuple[int, int, int]]:
        return [(i, j, total - i - j) for i in range(total + 1) for j in range(total + 1 - i)]

    samples, chances = np.array(splits(cases)), np.array(splits(steps)) / steps
    lowers, uppers = Population.of([-1, 0, 1], [1, 1, 1]).intervals(method, samples)
    log_orders = gammaln(cases + 1) - gammaln(samples + 1).sum(axis=1)
    likelihoods = np.exp(log_orders + xlogy(samples, chances[:, None]).sum(axis=2))
    means = chances[:, 2:] - chances[:, :1]
    misses = (lowers > means + _ROUNDING, uppers < means - _ROUNDING)
    return max(float((likelihoods * missed).sum(axis=1).max()) for missed in misses)


def simulated_miss_rate(
    method: Method, population: Population, looks: Sequence[int], trials: int
) -> float:
    """How often the worse bound misses at any look, as one sample grows through these sizes."""
    random = np.random.default_rng(SEED)
    batches = [random.multinomial(n, population.chances, trials) for n in np.diff([0, *looks])]
    lowers, uppers = population.intervals(method, np.concatenate(np.cumsum(batches, axis=0)))
    by_look = (len(looks), trials)
    return _worse_side(
        lowers.reshape(by_look).max(axis=0), uppers.reshape(by_look).min(axis=0), population.mean
    )


def _worse_side(lowers: Floats, uppers: Floats, mean: float) -> float:
    return float(max(np.mean(lowers > mean + _ROUNDING), np.mean(uppers < mean - _ROUNDING)))


class Runs(NamedTuple):
    """Scores in [0, 1], NaN if missing, of two systems that are equally good."""

    baseline: Floats
    candidate: Floats
    clusters: list[str] | None = None


Draw = Callable[[np.random.Generator], Runs]


def _clustered(random: np.random.Generator) -> Runs:
    clusters = np.repeat(np.arange(40), random.integers(1, 21, 40))
    # All the cases of a cluster pass or fail together, which is the hardest kind.
    baseline, candidate = (random.random((2, 40)) < 0.5).astype(float)[:, clusters]
    return Runs(baseline, candidate, [f"cluster-{number}" for number in clusters])


def _candidate_hides_failures(random: np.random.Generator) -> Runs:
    baseline, candidate = (random.random((2, 200)) < 0.7).astype(float)
    candidate[(candidate == 0) & (random.random(200) < 0.3)] = np.nan
    return Runs(baseline, candidate)


def _largest_drops_go_missing(random: np.random.Generator) -> Runs:
    baseline, candidate = random.random((2, 200))
    dropped = np.argsort(candidate - baseline)[:10]
    baseline[dropped] = candidate[dropped] = np.nan
    return Runs(baseline, candidate)


MISLEADING_RUNS: dict[str, Draw] = {
    "40 clusters of 1 to 20 cases that pass or fail together": _clustered,
    "200 cases; 30% of the candidate's failures are blank": _candidate_hides_failures,
    "200 cases; the 10 largest drops are blank in both runs": _largest_drops_go_missing,
}


def compared(method: str, runs: Runs) -> tuple[float, float]:
    """The product's interval for the difference."""

    def rows(scores: Floats) -> pl.DataFrame:
        columns = {
            "case_id": [f"case-{number}" for number in range(len(scores))],
            "score": pl.Series(scores, nan_to_null=True),
        }
        frame = pl.DataFrame(columns | ({"cluster": runs.clusters} if runs.clusters else {}))
        return frame.with_columns(criterion=pl.lit("m"), score_min=0, score_max=1)

    policy = {
        "interval": method,
        "allow_approximate_methods": True,
        "rules": [{"id": "r", "kind": "superiority", "metric": "m"}],
    }
    report = oloproof_core.compare(rows(runs.baseline), rows(runs.candidate), policy=policy)
    return report.metrics[0].lower, report.metrics[0].upper


def on_scored_pairs(method: str, runs: Runs) -> tuple[float, float]:
    """The usual practice: ignore clusters, and drop a pair that lacks a score."""
    differences = runs.candidate - runs.baseline
    return METHODS[method](Tally.of(differences[~np.isnan(differences)], -1, 1), LEVEL)[:2]


def misled_rate(
    interval: Callable[[str, Runs], tuple[float, float]], method: str, draw: Draw, trials: int
) -> float:
    random = np.random.default_rng(SEED)
    lowers, uppers = np.array([interval(method, draw(random)) for _ in range(trials)]).T
    return _worse_side(lowers, uppers, mean=0)


def _percent(rate: float) -> str:
    return f"{rate:.2%}"


def print_exact() -> None:
    rows = []
    for first, last in ((1, 5), (6, 10), (11, 20), (21, 35), (36, 50)):
        sizes = range(first, last + 1)
        rates = (max(exact_miss_rate(method, n) for n in sizes) for method in METHODS.values())
        rows.append([f"{first} to {last}", *map(_percent, rates)])
    print_table("Paired pass/fail, exactly", ["cases", *METHODS], rows)


def print_simulated() -> None:
    rows = []
    for name, population in POPULATIONS.items():
        # Samples of two values recur, and each is worked out once, so many more are affordable.
        trials = 100_000 if len(population.values) == 2 else 4_000
        for sizes in (SIZES[:4], SIZES[4:6], SIZES[6:]):
            rates = (
                max(simulated_miss_rate(method, population, [n], trials) for n in sizes)
                for method in METHODS.values()
            )
            rows.append([name, ", ".join(map(str, sizes)), *map(_percent, rates)])
    print_table("Scores, simulated", ["scores", "cases", *METHODS], rows)


def print_repeated_looks() -> None:
    rows = []
    for name, population in POPULATIONS.items():
        step, trials = (5, 10_000) if len(population.values) == 2 else (50, 2_000)
        looks = range(50, 501, step)
        rates = (simulated_miss_rate(m, population, looks, trials) for m in METHODS.values())
        rows.append([name, len(looks), *map(_percent, rates)])
    print_table("Repeated looks from 50 to 500 cases", ["scores", "looks", *METHODS], rows)


def print_misled(trials: int = 1000) -> None:
    columns = {
        **{name: (compared, name) for name in ("gaffke", "betting", "t")},
        **{f"plain {name}": (on_scored_pairs, name) for name in ("t", "bootstrap")},
    }
    rows = [
        [name, *(_percent(misled_rate(*column, draw, trials)) for column in columns.values())]
        for name, draw in MISLEADING_RUNS.items()
    ]
    print_table("Clusters and missing values", ["runs", *columns], rows)


if __name__ == "__main__":
    print_exact()
    print_simulated()
    print_repeated_looks()
    print_misled()
