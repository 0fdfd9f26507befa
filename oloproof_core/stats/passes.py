"""pass@k, pass^k and every j of k between them."""

from dataclasses import dataclass
from math import comb

import numpy as np

from oloproof_core._util.arrays import Floats, Indices
from oloproof_core.stats.statistic import Mean
from oloproof_core.stats.tries import Ranges, Tries


@dataclass(frozen=True, eq=False)
class PassesOf(Mean):
    """The chance that at least `j` of `k` tries at a case pass. Tries short of `k` are missing."""

    is_mean_of_tries = False

    j: int
    k: int
    good: float = 1
    """The value of a try that passes: 0 where lower is better."""

    @property
    def sensitivity(self) -> float:
        return self.k if self.good else -self.k

    def ranges(self, tries: Tries) -> Ranges:
        passes = tries.fold(np.add, (tries.values == self.good).astype(np.int32))
        owed = np.maximum(tries.counts, self.k)
        lows = self._chances(passes, owed)
        if (tries.scored == owed).all():
            return Ranges(lows, lows, lows)
        seen = self._chances(passes, np.maximum(tries.scored, self.k))
        highs = self._chances(passes + owed - tries.scored, owed)
        # Too few tries can still settle a case: one failure rules out pass^k.
        values = np.where((tries.scored >= self.k) | (lows == highs), seen, np.nan)
        return Ranges(values, lows, highs)

    def _chances(self, passes: Indices, tries: Indices) -> Floats:
        base = int(tries.max()) + 1
        shapes, index = np.unique(passes.astype(np.int64) * base + tries, return_inverse=True)
        chances = [
            sum(comb(s, i) * comb(n - s, self.k - i) for i in range(self.j, min(s, self.k) + 1))
            / comb(n, self.k)
            for s, n in (divmod(shape, base) for shape in shapes.tolist())
        ]
        return np.array(chances)[index]
