"""Single cases worth a look: the largest drops, and those broken, fixed or flaky."""

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Indices, Mask
from oloproof_core.report.results import (
    CASES_LISTED,
    CaseChanges,
    CaseList,
    CaseTries,
    Drop,
    Preferences,
)
from oloproof_core.scores.run import Better, Criterion
from oloproof_core.stats.regressions import by_noise, dropped
from oloproof_core.stats.tries import Sample, Tries
from oloproof_core.wording.figures import tries_text

DROPS_LISTED = 10


def largest_drops(
    ids: pl.Series, cases: Indices, sides: list[Floats], better: Better | None, noise: float
) -> list[Drop]:
    """`sides` are the baseline's and the candidate's values of these cases."""
    before, after = sides
    losses = before - after if better == "higher" else after - before
    return [
        Drop(case_id=ids[int(cases[row])], baseline=before[row], candidate=after[row])
        for row in _largest(losses, losses > noise, DROPS_LISTED)
    ]


def case_changes(
    criterion: Criterion, sample: Sample, ids: pl.Series, better: Better | None
) -> CaseChanges | None:
    """For verdicts, and for scores with tries. Of single scores, about half always fall."""
    has_tries = any(len(side.values) > len(side.counts) for side in sample.sides)
    suits = criterion.kind == "pass_fail" or (criterion.kind == "score" and has_tries)
    if not (suits and better and sample.baseline):
        return None
    upright = sample if better == "higher" else sample.turned()
    broken, fixed = dropped(upright), dropped(upright.turned())
    flaky = np.any([_varies(side) for side in sample.sides], axis=0) & ~broken & ~fixed
    before, after = (side.mean(side.values, 0, 0).values for side in upright.sides)
    losses = np.nan_to_num(before - after)

    def listed(chosen: Mask, sizes: Floats) -> CaseList:
        cases = []
        for row in _largest(sizes, chosen, CASES_LISTED):
            first, second = (_scored(side, row) for side in sample.sides)
            text = " → ".join(tries_text(side, criterion) for side in (first, second))
            case_id = ids[int(sample.cases[row])]
            cases.append(CaseTries(case_id=case_id, baseline=first, candidate=second, text=text))
        return CaseList(count=int(chosen.sum()), cases=cases)

    return CaseChanges(
        broken=listed(broken, losses),
        fixed=listed(fixed, -losses),
        flaky=listed(flaky & (criterion.kind == "pass_fail"), losses),
        broken_by_noise=by_noise(upright),
    )


def preferences(tries: Tries) -> Preferences:
    """Wins, ties and losses, and how often the orders of presentation disagree."""
    means = tries.mean(tries.values, 0, 0).values
    return Preferences(
        wins=int((means > 0).sum()),
        ties=int((means == 0).sum()),
        losses=int((means < 0).sum()),
        with_several_orders=int((tries.scored > 1).sum()),
        orders_disagree=int(_varies(tries).sum()),
    )


def _varies(tries: Tries) -> Mask:
    return tries.fold(np.fmin, tries.values) < tries.fold(np.fmax, tries.values)


def _scored(tries: Tries, row: int) -> list[float]:
    values = tries.values[tries.starts[row] :][: tries.counts[row]]
    return list(values[~np.isnan(values)].tolist())


def _largest(sizes: Floats, chosen: Mask, most: int) -> list[int]:
    """Positions of the chosen with the largest sizes. Ties stay in the order of their ids."""
    rows = np.flatnonzero(chosen)
    if len(rows) > most:
        rows = rows[sizes[rows] >= np.partition(sizes[rows], -most)[-most]]
    return list(rows[np.argsort(-sizes[rows], kind="stable")[:most]].tolist())
