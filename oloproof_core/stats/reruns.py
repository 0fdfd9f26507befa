"""Simulates fresh runs of a pilot's cases, with any number of tries and a given drop."""

from dataclasses import replace
from typing import Literal

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.stats.tries import Sample, Tries

Shape = Literal["spread", "broken"]

_ENDLESS = 1e12


class Reruns:
    """Each case is a Pólya urn: a fresh try repeats one of its earlier ones, or else any case's.

    The other cases weigh just enough to give the noise that the pilot shows within a case. With a
    single try nothing is known of that, so every case is taken to be as flaky as the suite allows.
    """

    def __init__(self, sample: Sample, *, with_candidate: bool) -> None:
        """`sample` has no unscored case, and is turned so that higher is better."""
        sides = [side.without_gaps() for side in sample.sides]
        if len(sides[0].values) >= 2 * len(sample.cases) or not with_candidate:
            sides = sides[:1]
        case = np.concatenate([np.repeat(np.arange(len(s.counts)), s.counts) for s in sides])
        values = np.concatenate([side.values for side in sides])[np.argsort(case, kind="stable")]
        self._sample, self._own = sample, Tries.of(values, np.bincount(case))
        self._pool, counts = np.sort(values), self._own.counts
        means = self._own.fold(np.add, values) / counts
        squares = self._own.fold(np.add, (values - np.repeat(means, counts)) ** 2)
        self.knows_noise = bool((counts > 1).mean() >= 0.5)
        within = squares.sum() / max((counts - 1).sum(), 1)
        between = values.var() - within
        self._pool_weight = within / between if self.knows_noise and between > 0 else _ENDLESS
        # Scores that seldom tie in the pilot must not tie for being repeated here.
        seldom_tie = not sample.verdicts and len(np.unique(values)) > max(len(values) / 20, 20)
        varies = (squares > 0) | (not self.knows_noise)
        self._blur = 1e-6 * (sample.high - sample.low) * (varies & seldom_tie)
        self._room = means - sample.low
        clusters = sample.cases if sample.clusters is None else sample.clusters
        self._unit = np.unique(clusters, return_inverse=True)[1]

    @property
    def room(self) -> float:
        """The largest drop that is possible."""
        return float(self._room.mean())

    def draw(
        self, dice: np.random.Generator, cases: int, tries: int, drop: float, shape: Shape
    ) -> Sample:
        """Both runs of the first so many cases. The candidate's mean is `drop` lower."""
        before, after = np.hsplit(self._tries(dice, cases, 2 * tries), 2)
        low, share = self._sample.low, drop / self.room if drop else 0.0
        if shape == "broken":
            count = int(share * cases + dice.random())
            after[dice.permutation(cases)[:count]] = low
        elif self._sample.verdicts:
            after[dice.random(after.shape) < share] = low
        else:
            after -= share * (after - low)
        baseline, candidate = (Tries.of(v.ravel(), np.full(cases, tries)) for v in (before, after))
        return replace(self._sample.where(np.arange(cases)), baseline=baseline, candidate=candidate)

    def _tries(self, dice: np.random.Generator, cases: int, count: int) -> Floats:
        unit, rows = self._unit[:cases], np.arange(cases)
        own, starts = self._own.counts[:cases], self._own.starts[:cases]
        drawn = np.zeros((cases, count))
        for turn in range(count):
            # A cluster's cases share their luck, so whatever ties them in the pilot stays.
            source, luck = dice.random((2, unit.max() + 1))[:, unit]
            ball = (luck * (own + turn)).astype(int)
            pilots = self._own.values[starts + np.minimum(ball, own - 1)]
            earlier = np.where(ball < own, pilots, drawn[rows, (ball - own).clip(0)])
            repeats = source * (own + turn + self._pool_weight) < own + turn
            any_case = self._pool[(luck * len(self._pool)).astype(int)]
            drawn[:, turn] = np.where(repeats, earlier, any_case)
        drawn += self._blur[:cases, None] * dice.uniform(-1, 1, drawn.shape)
        return drawn.clip(self._sample.low, self._sample.high)
