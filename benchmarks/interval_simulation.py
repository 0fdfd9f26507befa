"""What the interval benchmarks share: populations, methods and a way to sample both."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tabulate import tabulate

from oloproof_core import Interval, Tally
from oloproof_core.kit import Floats
from oloproof_plugins.intervals import betting, gaffke, student_t

LEVEL = 0.95
SEED = 1

Method = Callable[[Tally, float], Interval]


def percentile_bootstrap(tally: Tally, level: float) -> Interval:
    size = round(tally.size)
    # Seeded by the sample too, so that one lucky set of resamples does not serve every trial.
    random = np.random.default_rng([SEED, *tally.counts.astype(int)])
    resamples = random.multinomial(size, tally.counts / size, 1000)
    lower, upper = np.quantile(resamples @ tally.values / size, [(1 - level) / 2, (1 + level) / 2])
    return Interval(lower, upper)


METHODS: dict[str, Method] = {
    "gaffke": gaffke.oloproof_interval,
    "betting": betting.oloproof_interval,
    "t": student_t.oloproof_interval,
    "bootstrap": percentile_bootstrap,
}


@dataclass(frozen=True)
class Population:
    """A distribution on finitely many values, so that its mean is known exactly."""

    values: Floats
    chances: Floats
    low: float
    high: float

    @classmethod
    def of(cls, values: ArrayLike, weights: ArrayLike, low: float = -1, high: float = 1) -> Self:
        chances = np.asarray(weights, dtype=float)
        return cls(np.asarray(values, dtype=float), chances / chances.sum(), low, high)

    @classmethod
    def normal(cls, mean: float, deviation: float) -> Self:
        """Differences within ±1, to two decimals."""
        values = np.linspace(-1, 1, 201)
        return cls.of(values, np.exp(-(((values - mean) / deviation) ** 2) / 2))

    @property
    def mean(self) -> float:
        return float(self.values @ self.chances)

    def intervals(self, method: Method, samples: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """The lower and upper bounds of each sample: a row that counts each value."""
        distinct, positions = np.unique(samples, axis=0, return_inverse=True)
        tallies = (
            Tally(self.values[counts > 0], counts[counts > 0].astype(float), self.low, self.high)
            for counts in distinct
        )
        lowers, uppers = np.array([method(tally, LEVEL)[:2] for tally in tallies]).T
        return lowers[positions.ravel()], uppers[positions.ravel()]


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = tabulate(rows, headers, tablefmt="github", disable_numparse=True)
    print(f"### {title}\n\n{table}\n", flush=True)
