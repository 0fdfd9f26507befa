"""Several runs of one version, as the tries of one run.

Each try's `repeat` starts with the id of the run that it came from. So a pooled run can tell its
parts wherever it is kept, and people's labels on a part still count.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask
from oloproof_core._util.limits import MAX_NAME_LENGTH
from oloproof_core.errors import OloproofError, counted, printable, quote, quote_name
from oloproof_core.pairing.instruments import check_same_judges, merged, mismatch
from oloproof_core.pairing.rubrics import check_same_rubrics
from oloproof_core.pairing.versions import versions_spelt_alike
from oloproof_core.scores.encoding import identify, spans_of
from oloproof_core.scores.run import Judge, Rows, Run

_PART = re.compile(r".*(run_[0-9a-f]{20})(?:#\d+)?/")
_ONE_VERSION = "The files of one side are tries of one version"


def pooled(runs: Sequence[Run]) -> Run:
    """One run with the tries of all of these, which is the same in whatever order they come."""
    if len(runs) == 1:
        return runs[0]
    parts = versions_spelt_alike(sorted(runs, key=lambda run: (run.id, run.name, run.origin)))
    first, name = parts[0], _name(parts)
    for part in parts[1:]:
        _check_same_cases(first, part)
    criteria = {title: merged(parts, title) for title in first.criteria}
    for pair in combinations(parts, 2):
        try:
            check_same_judges(pair, criteria.values(), [np.arange(len(first.case_ids))] * 2)
            check_same_rubrics(pair, criteria)
        except OloproofError as error:
            raise OloproofError(f"{_ONE_VERSION}, so they must be scored alike.\n{error}") from None
    judges = tuple(sorted({judge for part in parts for judge in part.judges}))
    tries = _tries(parts, judges)
    repeats = tries["repeat"].unique().sort()
    sizes = np.bincount(tries["criterion"].to_numpy()).tolist()
    tools = {part.tool for part in parts} - {None}
    run = Run(
        id="",
        name=name,
        criteria=criteria,
        spans=spans_of(dict(zip(criteria, sizes, strict=True))),
        rows=Rows(
            tries["case"].to_numpy(writable=True),
            repeats.search_sorted(tries["repeat"]).to_numpy().astype(np.int32),
            tries["judge"].to_numpy(writable=True),
            tries["value"].to_numpy(writable=True),
        ),
        case_ids=first.case_ids,
        clusters=_agreed([(part, part.clusters) for part in parts], "cluster"),
        repeats=tuple(repeats),
        judges=judges,
        origin=printable(name),
        tool=tools.pop() if len(tools) == 1 else None,
        notes=(*(note for part in parts for note in part.notes), *_identical(parts)),
        rubrics=tries["rubric"] if any(part.rubrics is not None for part in parts) else None,
        tags={
            tag: _agreed([(p, p.tags[tag]) for p in parts if tag in p.tags], quote_name(tag))
            for tag in sorted({tag for part in parts for tag in part.tags})
        },
        left_out={key: note for part in parts for key, note in part.left_out.items()},
        unscaled=tuple(dict.fromkeys(name for part in parts for name in part.unscaled)),
        is_export=any(part.is_export for part in parts),
    )
    return replace(run, id=identify(run))


def parts_of(run: Run, criterion: str) -> Iterator[tuple[str, Mask]]:
    """The id of each run that was pooled into this one, with its rows among the criterion's."""
    starts = {found[0]: found[1] for found in map(_PART.match, run.repeats) if found}
    for start, run_id in starts.items():
        own = np.array([repeat.startswith(start) for repeat in run.repeats])
        yield run_id, own[run.rows_of(criterion).repeat]


def _check_same_cases(first: Run, other: Run) -> None:
    for has, lacks in ((first, other), (other, first)):
        if (absent := has.case_ids.filter(~has.case_ids.is_in(lacks.case_ids.implode()))).len():
            raise OloproofError(
                f"{lacks.origin} lacks {counted(len(absent), 'case')} of {has.origin}, such as "
                f"{quote(absent[0])}. {_ONE_VERSION}, so they must hold the same cases."
            )
        for name in sorted(has.criteria.keys() - lacks.criteria.keys()):
            raise OloproofError(
                f"{lacks.origin} lacks the criterion {quote_name(name)} of {has.origin}. "
                f"{_ONE_VERSION}, so they must hold the same criteria. "
                f"{lacks.left_out.get(name, '')}".strip()
            )


def _tries(parts: Sequence[Run], judges: Sequence[Judge]) -> pl.DataFrame:
    """Every row in canonical order. Where a part has none and another has, its try is missing."""
    seen: Counter[str] = Counter()
    frames = {}
    for part in parts:
        seen[part.id] += 1
        label = part.id + (f"#{seen[part.id]}" if seen[part.id] > 1 else "")
        sizes = [len(span) for span in part.spans.values()]
        numbers: Indices = np.array([*map(judges.index, part.judges), -1], np.int32)
        frames[label] = pl.select(
            criterion=pl.Series(np.repeat(np.arange(len(sizes)), sizes)),
            case=pl.Series(part.rows.case, dtype=pl.Int32),
            repeat=pl.Series([f"{label}/{repeat}" for repeat in part.repeats])[part.rows.repeat],
            judge=pl.Series(numbers[part.rows.judge]),
            value=pl.Series(part.rows.value),
            rubric=pl.lit("") if part.rubrics is None else part.rubrics,
        )
    given, key = pl.concat(frames.values()), ["criterion", "case"]
    expected = given.select(key).unique()
    missing = [
        expected.join(frame, on=key, how="anti").with_columns(
            repeat=pl.lit(label), judge=pl.lit(-1, pl.Int32), value=np.nan, rubric=pl.lit("")
        )
        for label, frame in frames.items()
    ]
    return pl.concat([given, *missing]).sort(*key, "repeat")


def _agreed(stated: Sequence[tuple[Run, pl.Series]], what: str) -> pl.Series:
    """Each case's value from whichever parts state one."""
    for (first, one), (last, other) in combinations(stated, 2):
        if (cases := first.case_ids.filter((one != other) & (one != "") & (other != ""))).len():
            problem = f"case {quote(cases[0])} has another {what} in each. Make them agree."
            raise mismatch([first, last], problem)
    return pl.select(pl.max_horizontal(values for _, values in stated)).to_series()


def _identical(parts: Sequence[Run]) -> Iterator[str]:
    for run_id, times in Counter(part.id for part in parts).items():
        if times > 1:
            alike = " and ".join(part.origin for part in parts if part.id == run_id)
            yield f"{alike} hold identical scores. A copy is no new try. Was each really run?"


def _name(parts: Sequence[Run]) -> str:
    names = sorted(part.name for part in parts)
    if len(names) <= 3 and len(name := " + ".join(names)) <= MAX_NAME_LENGTH:
        return name
    return f"{names[0][: MAX_NAME_LENGTH - 20]} + {len(names) - 1} more"
