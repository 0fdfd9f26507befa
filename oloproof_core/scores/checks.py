"""The one door: every importer's rows are checked here, and become a run."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Indices, Mask, run_starts
from oloproof_core.errors import quote_name, quote_value
from oloproof_core.interface import option
from oloproof_core.scores.cells import Cells, Names
from oloproof_core.scores.columns import TAG
from oloproof_core.scores.encoding import identify, spans_of
from oloproof_core.scores.free_text import names_without_content, reads_as_sentence
from oloproof_core.scores.imported import FreeText, ImportOptions
from oloproof_core.scores.run import Better, Criterion, Judge, Kind, Rows, Run
from oloproof_core.scores.scales import AMOUNT, read_scales, within_rounding

_NO_CLUSTER = r"(?i)^(\p{Dash}+|\.|\\N|undefined|nil|[(<](null|none|nil|blank|empty)[)>])$"
MAX_SCALE = 1e100
"""Squares of larger numbers, summed, could overflow; those of their inverses could vanish."""


def checked_run(
    cells: Cells, name: str, deterministic: Collection[str], options: ImportOptions
) -> Run:
    """The run that these cells hold, or an error that lists their faults by row."""
    case = names_without_content(cells, "case_id", options.free_text, required=True)
    criterion = names_without_content(cells, "criterion", options.free_text, required=True)
    repeat = names_without_content(cells, "repeat", options.free_text)
    cluster = _clusters(cells)
    passed = cells.verdicts("passed")
    low, high = read_scales(cells, criterion, passed, options)
    score = within_rounding(cells.numbers("score", ceiling=high), low, high)
    _check_scores(cells, score, passed, low, high)
    value = np.where(np.isnan(score), passed, score)
    preferred = _with_preferences(cells, value)
    judge, judges = _judges(
        cells, ~np.isnan(value), np.isinf(high) & ~np.isnan(score), options.free_text
    )
    lower_is_better, better_stated = _directions(cells)
    cells.raise_faults()

    agreed = _Agreement(cells, criterion)
    has_score = ~np.isnan(score)
    kind_row = agreed.on([has_score], judge >= 0, "is a score here and pass/fail, or the reverse,")
    if preferred.any():
        agreed.on([preferred], judge >= 0, "is a preference in only one of this row and that")
        cells.refuse(preferred & lower_is_better, "a preference has no `better`. Leave it blank.")
    # A scale beside a verdict means nothing; spreadsheets often fill the column down.
    is_verdict = (kind_row >= 0) & ~has_score[kind_row]
    scaled = (low < high) & ~is_verdict[criterion.codes]
    scale_row = agreed.on([low, high], scaled, "has another scale")
    better_row = agreed.on([lower_is_better], better_stated, "has the opposite `better`")
    cluster_row = _Agreement(cells, case).on(
        [cluster.codes], ~cluster.blank, "is in another cluster"
    )
    tags = _tags(cells, case)
    _check_letter_case(cells, criterion)
    order = _canonical_order(cells, criterion, case, repeat)
    cells.raise_faults()

    judges_of = _judges_by_criterion(criterion, judge, judges)
    only_preferences = "preferred" in cells.frame and bool(np.isnan(passed).all())
    criteria = {}
    for index, title in enumerate(criterion.values):
        row, stated = scale_row[index], better_row[index]
        better: Better = "lower" if lower_is_better[stated] else "higher"
        kind: Kind = "pass_fail"
        scale = (0.0, 1.0)
        if row >= 0:
            scale = (float(low[row]), float(high[row]))
            kind = "amount" if scale == AMOUNT else "score"
        elif preferred[kind_row[index]] if kind_row[index] >= 0 else only_preferences:
            kind, scale = "preference", (-1.0, 1.0)
        found = Criterion(title, kind, *scale, better if stated >= 0 else None, judges_of[index])
        by_code = kind == "amount" or (title in deterministic and not found.names_a_judge)
        criteria[title] = replace(found, deterministic=by_code)
    # NaN has many bit patterns, and the id must not depend on which one a parser gave.
    value[np.isnan(value)] = np.nan
    run = Run(
        id="",
        name=name,
        criteria=criteria,
        spans=spans_of(dict(zip(criteria, np.bincount(criterion.codes).tolist(), strict=True))),
        rows=Rows(case.codes[order], repeat.codes[order], judge[order], value[order]),
        case_ids=case.values,
        clusters=cluster.values.gather(np.where(cluster_row < 0, 0, cluster.codes[cluster_row])),
        repeats=tuple(repeat.values),
        judges=judges,
        origin=cells.file,
        rubrics=_rubrics(cells, order),
        tags=tags,
    )
    return replace(run, id=identify(run))


def _clusters(cells: Cells) -> Names:
    """A placeholder, taken for a name, would make one cluster of all the cases that have none."""
    cluster = names_without_content(cells, "cluster", "hash")
    if "cluster" not in cells.frame:
        return cluster
    placeholders = cluster.values.str.contains(_NO_CLUSTER)
    return cluster.blanked(cluster.where(placeholders)) if placeholders.any() else cluster


def _check_scores(cells: Cells, score: Floats, passed: Floats, low: Floats, high: Floats) -> None:
    has_score = np.isfinite(score)
    cells.refuse(
        has_score & ~np.isnan(passed),
        "it has both a score and a verdict. Give each its own row and criterion.",
    )
    cells.refuse(
        has_score & (np.isnan(low) | np.isnan(high)),
        "a score needs its scale. Fill in score_min and score_max, or give "
        f"{option('scales', 'CRITERION', 'LOW', 'HIGH')}.",
    )
    cells.refuse(has_score & (low >= high), "score_min must be below score_max.")
    amount = np.isposinf(high)
    cells.refuse(
        amount & (low != 0),
        "score_max is infinite, which marks an amount. Give it a score_min of 0, or a finite end.",
    )
    cells.refuse(amount & (score > MAX_SCALE), f"the amount is past the limit of {MAX_SCALE:g}.")
    cells.refuse(
        ~amount & (low < high) & ((low < -MAX_SCALE) | (high > MAX_SCALE)),
        f"the scale is past the limit of {MAX_SCALE:g}. Give the range that scores can take.",
    )
    cells.refuse(
        (low < high) & (high < low + 1 / MAX_SCALE),
        f"the scale is narrower than the limit of {1 / MAX_SCALE:g}. Rescale the scores.",
    )
    cells.refuse(
        has_score & (low < high) & ((score < low) | (score > high)),
        lambda row: (
            f"the score {score[row]} is off its scale of {low[row]:g} to {high[row]:g}. "
            "Correct the score or the scale, or leave the score blank."
        ),
    )


def _with_preferences(cells: Cells, value: Floats) -> Mask:
    """Put each preference into `value`, and say which rows hold one."""
    if "preferred" not in cells.frame:
        return np.zeros(len(value), bool)
    choices = cells.preferences("preferred")
    stated = ~np.isnan(choices)
    cells.refuse(
        stated & ~np.isnan(value),
        "it has both a preference and a score or verdict. Give each its own row and criterion.",
    )
    value[stated] = choices[stated]
    return stated


def _tags(cells: Cells, case: Names) -> dict[str, pl.Series]:
    """Each tag that some case has, with one value for each case."""
    tags = {}
    for column in sorted(name for name in cells.frame.columns if name.startswith(TAG)):
        tag, name = names_without_content(cells, column, "hash"), column.removeprefix(TAG)
        if not (blank := tag.blank).all():
            tag = tag.spelt_alike()
            row = _Agreement(cells, case).on([tag.codes], ~blank, f"has another {quote_name(name)}")
            tags[name] = tag.values.gather(np.where(row < 0, 0, tag.codes[row]))
    return tags


def _rubrics(cells: Cells, order: Indices) -> pl.Series | None:
    if "rubric" not in cells.frame:
        return None
    rubrics = cells.hashes("rubric")
    return None if rubrics.blank.all() else rubrics.values.gather(rubrics.codes[order])


def _directions(cells: Cells) -> tuple[Mask, Mask]:
    better = cells.names("better", blanks=True)
    words = better.values.str.to_lowercase()
    cells.refuse(
        better.where(~words.is_in(["", "higher", "lower"])),
        lambda row: f"better is {quote_value(better[row])}. Use higher, lower or a blank.",
    )
    return better.where(words == "lower"), ~better.blank


def _judges(
    cells: Cells, scored: Mask, measured: Mask, free_text: FreeText | None
) -> tuple[Indices, tuple[Judge, ...]]:
    """Each row's index into the distinct judges, which are read from scored rows only."""
    name, version = (names_without_content(cells, c, free_text) for c in ("judge", "judge_version"))
    if measured.any():
        # A spreadsheet fills the judge down past the amounts, which no judge made.
        name, version = name.blanked(measured), version.blanked(measured)
    versions = len(version.values)
    pairs = name.codes.astype(np.int64) * versions + version.codes
    distinct = _distinct(pairs[scored])
    index = np.searchsorted(distinct, pairs).astype(np.int32)
    index[~scored] = -1
    names, tags = (
        name.values.gather(distinct // versions),
        version.values.gather(distinct % versions),
    )
    return index, tuple(map(Judge, names, tags))


def _judges_by_criterion(
    criterion: Names, judge: Indices, judges: tuple[Judge, ...]
) -> list[tuple[Judge, ...]]:
    found: list[list[Judge]] = [[] for _ in range(len(criterion.values))]
    pairs = criterion.codes.astype(np.int64) * len(judges) + judge
    for pair in _distinct(pairs[judge >= 0]).tolist():
        found[pair // len(judges)].append(judges[pair % len(judges)])
    return list(map(tuple, found))


def _shown(name: str) -> str:
    """A sentence may be content that strayed into the column."""
    return "(not shown)" if reads_as_sentence(pl.Series([name])).item() else quote_name(name)


def _distinct(codes: Indices) -> Indices:
    return pl.Series(codes).unique().sort().to_numpy()


class _Agreement:
    """Checks that all rows of a criterion, or of a case, say the same."""

    def __init__(self, cells: Cells, groups: Names) -> None:
        self.cells, self.groups = cells, groups

    def on(self, columns: Sequence[np.ndarray], stated: Mask, differs: str) -> Indices:
        """Each group's first row that states a value, or -1."""
        rows = np.flatnonzero(stated)
        groups = self.groups.codes[rows]
        first = np.full(len(self.groups.values), len(stated))
        np.minimum.at(first, groups, rows)
        first[first == len(stated)] = -1
        self.cells.refuse(
            rows[np.any([values[rows] != values[first][groups] for values in columns], axis=0)],
            lambda row: (
                f"{_shown(self.groups[row])} {differs} in "
                f"{self.cells.place(int(first[self.groups.codes[row]]))}. Make the rows agree."
            ),
        )
        return first


def _check_letter_case(cells: Cells, criterion: Names) -> None:
    lowered = criterion.values.str.to_lowercase()
    if (twins := np.flatnonzero((~lowered.is_first_distinct()).to_numpy())).size:
        first_rows = np.unique(criterion.codes, return_index=True)[1]
        cells.refuse(
            first_rows[twins],
            lambda row: (
                f"the criterion {_shown(criterion[row])} differs from another only in "
                "letter case, which is ambiguous. Spell them alike, or rename one."
            ),
        )


def _canonical_order(cells: Cells, criterion: Names, case: Names, repeat: Names) -> Indices:
    key = criterion.codes.astype(np.int64) * len(case.values) + case.codes
    keys = pl.DataFrame({"key": key, "repeat": repeat.codes})
    by = keys.columns if len(repeat.values) > 1 else "key"
    order = keys.select(pl.arg_sort_by(by, maintain_order=True)).to_series().to_numpy()
    again = np.flatnonzero(~(run_starts(key[order]) | run_starts(repeat.codes[order])))
    seconds, firsts = order[again], order[again - 1]
    cells.refuse(
        seconds,
        lambda row: (
            f"a second row for case {_shown(case[row])} and criterion "
            f"{_shown(criterion[row])}; "
            f"the first is {cells.place(int(firsts[seconds == row][0]))}. "
            "Remove the duplicate, or number several tries at one case in a `repeat` column."
        ),
    )
    return order
