"""The exact chance that the candidate's total would be so low, if nothing had changed.

Then it is chance which of a case's tries fell to which run. The candidate's total is a sum over
independent cases, so its distribution is a product of their Fourier transforms. Scores are first
rounded to a grid in a way that does not depend on the run, which keeps the test exact.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oloproof_core.kit import Floats, Sample, Tries

_NEGLIGIBLE = 1e-16
_DIGITS = 12
_MANY_UNITS = 2000
_BATCH = 100_000
_MOST_WORK = 3e8


class _Block(NamedTuple):
    """Cases with the same numbers of tries: a row each, the candidate's `share` tries last."""

    values: Floats
    share: int


def chance_of_so_low(sample: Sample, enough: float = 0.0, *, pad: bool = False) -> float:
    """Of the scored tries. A quick upper bound is returned if it is already under `enough`.

    A cluster has as many whole tries as its case with the fewest. With `pad` it has the most
    instead, which reads every try but is not exact.
    """
    blocks = _on_grid(list(_varying(_as_clusters(sample, pad))))
    if not blocks:
        return 1.0
    total = sum(float(b.values[:, -b.share :].sum()) for b in blocks)
    expected = sum(float(b.values.mean(axis=1).sum()) * b.share for b in blocks)
    # Hoeffding's bound holds for draws without replacement too.
    squares = sum(
        min(b.share, b.values.shape[1] - b.share) * float((b.values.max(axis=1) ** 2).sum())
        for b in blocks
    )
    bound = math.exp(-2 * max(expected - total, 0) ** 2 / squares)
    reach = math.sqrt(-math.log(_NEGLIGIBLE) * squares / 2)
    if bound <= max(enough, 10**-_DIGITS) or total > expected + reach:
        return bound
    highest = sum(float(b.values.max(axis=1).sum()) * b.share for b in blocks)
    first, last = max(math.floor(expected - reach), 0), min(math.ceil(expected + reach), highest)
    size = int(last - first) + 1
    if (transform := _transform(blocks, size)) is None:
        return bound
    chances = np.roll(np.fft.irfft(transform, size), -first)
    return min(bound, round(float(chances[: int(total) - first + 1].sum()), _DIGITS) + 0.0)


def _as_clusters(sample: Sample, pad: bool) -> Sample:
    """A cluster's k-th try is the sum of its cases' k-th tries, which may move together."""
    if sample.clusters is None:
        return sample
    sample = sample.where(sample.known)
    if sample.clusters is None or not len(sample.cases):
        return sample
    units = np.unique(sample.clusters, return_inverse=True)[1]
    # The case's mean over both runs stands in for a missing try, and favours neither.
    sums = sum(side.fold(np.add, np.nan_to_num(side.values)) for side in sample.sides)
    neutral = np.divide(sums, sum(side.scored for side in sample.sides))
    sides = []
    for side in sample.sides:
        counts = np.full(units.max() + 1, 1 if pad else side.counts.max())
        (np.maximum if pad else np.minimum).at(counts, units, side.counts)
        case = np.repeat(np.arange(len(units)), side.counts)
        place = np.arange(len(case)) - side.starts[case]
        whole = place < counts[units[case]]
        values = np.nan_to_num(side.values - neutral[case])
        places = (np.cumsum(counts) - counts)[units[case]] + place
        sides.append(Tries.of(np.bincount(places[whole], values[whole]).astype(float), counts))
    cases = np.arange(len(sides[0].counts))
    return replace(sample, cases=cases, baseline=sides[0], candidate=sides[1], clusters=None)


def _varying(sample: Sample) -> Iterator[_Block]:
    """Each case's tries above its lowest. A case whose tries are all alike says nothing."""
    noise = 1e-12 * (sample.high - sample.low)
    for before, after in sample.blocks():
        both = np.hstack([before, after])
        both -= both.min(axis=1, keepdims=True)
        if (varies := both.max(axis=1) > noise).any():
            yield _Block(both[varies], after.shape[1])


def _on_grid(blocks: list[_Block]) -> list[_Block]:
    """Whole numbers: the values' own steps if they have any, or else steps finer than the noise."""
    if not blocks:
        return blocks
    spans = np.concatenate([block.values.max(axis=1) for block in blocks])
    # Many cases get a coarse grid, so that most of them are alike and can be taken together.
    step = math.sqrt(float(np.mean(spans**2))) / (32 if len(spans) <= _MANY_UNITS else 3)
    smallest = min(float(b.values[b.values > 1e-9 * step].min(initial=math.inf)) for b in blocks)
    for own in (1.0, smallest):
        if (
            own >= step / 2
            and all(_whole(block.values / own) for block in blocks)
            and smallest >= own / 2
        ):
            return [_Block(np.rint(block.values / own), block.share) for block in blocks]
    rounded = []
    for values, share in blocks:
        # Each case has its own offset, so that a small drop in many cases is not rounded away.
        offsets = (np.arange(1, len(values) + 1) * (math.sqrt(5) - 1) / 2 % 1)[:, None]
        rounded.append(_Block(np.floor(values / step + offsets), share))
    return rounded


def _whole(values: Floats) -> bool:
    return bool(np.abs(values - np.rint(values)).max() < 1e-6)


def _transform(blocks: list[_Block], size: int) -> NDArray[np.complex128] | None:
    """The total's Fourier transform, or None if that is too much work.

    No factor is larger than 1, so a frequency that has faded needs no more work.
    """
    transform = np.ones(size // 2 + 1, complex)
    live, work = np.arange(len(transform)), 0.0
    for values, share in blocks:
        patterns, counts = _alike(values)
        start = 0
        while start < len(counts):
            stop = start + max(_BATCH // (len(live) * share), 1)
            if (work := work + patterns[start:stop].size * len(live) * share) > _MOST_WORK:
                return None
            each = _subset_means(patterns[start:stop], share, -2 * np.pi * live / size)
            transform[live] *= np.prod(each ** counts[start:stop, None], axis=0)
            live, start = live[np.abs(transform[live]) > _NEGLIGIBLE], stop
    return transform


def _alike(values: Floats) -> tuple[Floats, Floats]:
    """The distinct sets of tries, the commonest first, and how many cases have each."""
    rows = pl.DataFrame(np.sort(values, axis=1), orient="row")
    table = (
        rows.group_by(pl.all(), maintain_order=True)
        .len()
        .sort("len", descending=True, maintain_order=True)
    )
    return table.drop("len").to_numpy(), table["len"].to_numpy().astype(float)


def _subset_means(patterns: Floats, share: int, angles: Floats) -> NDArray[np.complex128]:
    """The mean of exp(i * angle * sum) over all subsets of `share` tries, built try by try."""
    means = np.zeros((share + 1, len(patterns), len(angles)), complex)
    means[0] = 1
    sizes = np.arange(1, share + 1)[:, None, None]
    for seen, tries in enumerate(patterns.T, 1):
        turned = np.exp(1j * np.multiply.outer(tries, angles))
        # Of the subsets of each size, a share of size / seen hold the new try.
        means[1:] += np.minimum(sizes / seen, 1) * (turned * means[:-1] - means[1:])
    return np.asarray(means[share])
