"""How each case's verdict behaved over runs in order: flaky, or broken and never mended."""

from collections.abc import Iterable

import numpy as np

from oloproof_core._util.arrays import Mask
from oloproof_core.stats.tries import Tries

SHORTEST_BREAK = 2
LONG_BREAK = 10


class Streaks:
    """For each case. Runs in which it has no verdict are passed over."""

    def __init__(self, runs: Iterable[Tries], cases: int, good: float) -> None:
        self.flips = np.zeros(cases, int)
        """How often its verdict changed. A run with both a pass and a fail counts as two."""
        self.failing = np.zeros(cases, int)
        """The runs since it last passed."""
        self.since = np.zeros(cases, int)
        """The first of those."""
        self.passes, self.scored = np.zeros(cases, int), np.zeros(cases, int)
        """Runs in which every try passed, and runs with a verdict."""
        last = np.zeros(cases, int)
        for number, tries in enumerate(runs):
            passed = tries.fold(np.logical_or, tries.values == good)
            failed = tries.fold(np.logical_or, tries.values == 1 - good)
            verdict = passed.astype(int) - failed
            self.flips += (verdict * last < 0) + 2 * (passed & failed)
            last = np.where(verdict, verdict, last)
            self.since[(verdict < 0) & (self.failing == 0)] = number
            self.failing = np.where(passed, 0, self.failing + failed)
            self.passes += verdict > 0
            self.scored += passed | failed

    @property
    def broken(self) -> Mask:
        """Once passed, and has failed ever since. One that was flaky takes more to tell."""
        at_a_stroke = (self.flips == 1) & (self.failing >= SHORTEST_BREAK)
        used_to_pass = 2 * self.passes > self.scored - self.failing
        return np.asarray(at_a_stroke | (used_to_pass & (self.failing >= LONG_BREAK)))

    @property
    def flaky(self) -> Mask:
        """Has gone back and forth."""
        return np.asarray((self.flips >= 2) & ~self.broken)
