"""Refuses two runs that did not measure the same thing in the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices
from oloproof_core.errors import FAULTS_LISTED, OloproofError, quote, quote_name, refusal
from oloproof_core.interface import option
from oloproof_core.policy.direction import direction
from oloproof_core.policy.metrics import shows_a_model
from oloproof_core.scores.run import KIND_NAMES, Criterion, Judge, Run

_NAME_ALIKE = "Name them alike in both."


def mismatch(runs: Sequence[Run], problem: str) -> OloproofError:
    return OloproofError(f"{runs[0].origin} and {runs[-1].origin}: {problem}")


def check_overlap(runs: Sequence[Run], distinct_cases: int) -> None:
    def nothing_shared(
        what: str, first: Iterable[str], second: Iterable[str], advice: str
    ) -> OloproofError:
        some = [", ".join(map(quote, islice(names, 3))) for names in (first, second)]
        return mismatch(
            runs,
            f"no {what} in common. The first has {some[0]}; the second has {some[1]}. {advice}",
        )

    first, last = runs[0], runs[-1]
    if distinct_cases == len(first.case_ids) + len(last.case_ids):
        raise nothing_shared("case id", first.case_ids, last.case_ids, _how_to_pair(first, last))
    spellings = {name.lower(): name for name in first.criteria}
    for name in last.criteria:
        if (other := spellings.get(name.lower(), name)) != name:
            raise mismatch(
                runs,
                f"the criteria {quote_name(other)} and {quote_name(name)} differ only in letter "
                "case, which is ambiguous. Spell them alike.",
            )
    if first.criteria.keys().isdisjoint(last.criteria):
        notes = [note for run in runs for note in run.left_out.values()][:FAULTS_LISTED]
        advice = "\n".join([_NAME_ALIKE, *notes])
        raise nothing_shared("criterion", first.criteria, last.criteria, advice)


def _how_to_pair(first: Run, last: Run) -> str:
    """Name the fields that tell the cases of two exports apart and have values in common."""
    if not (first.id_fields or last.id_fields):
        return _NAME_ALIKE
    most = max(map(len, first.id_fields.values()), default=0)
    by_values: dict[frozenset[str], str] = {}
    for name, values in first.id_fields.items():
        shared = values & last.id_fields.get(name, frozenset())
        if shared and len(values) >= 0.9 * most:
            by_values.setdefault(shared, name)
    if not by_values:
        return f"If a field identifies the cases in both, pick it with {option('case_id', 'KEY')}."
    best = sorted(by_values, key=len, reverse=True)[:3]
    choices = " or ".join(option("case_id", by_values[shared]) for shared in best)
    return f"{choices} would pair them, if that field means the same case in both."


def merged(runs: Sequence[Run], name: str) -> Criterion:
    """The criterion as all the runs have it."""
    found = [run.criteria[name] for run in runs]
    # A run with nothing scored cannot show what kind of value it would have had.
    scored = [run for run in runs if run.criteria[name].judges]
    for pair in combinations(scored, 2):
        if difference := _difference(*(run.criteria[name] for run in pair)):
            raise mismatch(pair, f"{quote_name(name)} {difference}. Score both runs the same way.")
    shown = (scored[-1] if scored else runs[0]).criteria[name]
    return replace(
        shown,
        better=next((each.better for each in (shown, *found) if each.better), None),
        judges=tuple(sorted({judge for each in found for judge in each.judges})),
        deterministic=shown.kind == "amount" or _scored_by_code(runs, name),
    )


def _scored_by_code(runs: Sequence[Run], name: str) -> bool:
    """One run must say so, and so must every export. A plain scores file cannot say."""
    said = [(run.criteria[name].deterministic, run.is_export) for run in runs]
    return (
        any(by_code for by_code, _ in said)
        and all(by_code for by_code, is_export in said if is_export)
        and not any(shows_a_model(run, name) for run in runs)
    )


def _difference(first: Criterion, last: Criterion) -> str | None:
    if first.kind != last.kind:
        return f"is {KIND_NAMES[first.kind]} in one file and {KIND_NAMES[last.kind]} in the other"
    if (first.low, first.high) != (last.low, last.high):
        return "has two scales, " + " and ".join(f"{c.low:g} to {c.high:g}" for c in (first, last))
    if {direction(first), direction(last)} == {"higher", "lower"}:
        return "has opposite values of `better` (a blank usually means higher)"
    return None


def check_same_judges(
    runs: Sequence[Run], criteria: Iterable[Criterion], positions: Sequence[Indices]
) -> None:
    """Each case scored in both runs must keep its judges, though cases may differ in theirs."""
    names = [criterion.name for criterion in criteria if len(criterion.judges) > 1]
    if len(runs) == 1 or not names:
        return
    judges = sorted({*runs[0].judges, *runs[1].judges})
    number = {judge: index for index, judge in enumerate(judges)}
    sides = []
    for run, position in zip(runs, positions, strict=True):
        rows = np.concatenate([np.arange(run.spans[n].start, run.spans[n].stop) for n in names])
        shared = np.array([*(number[judge] for judge in run.judges), -1])
        used = {
            "criterion": np.repeat(np.arange(len(names)), [len(run.spans[n]) for n in names]),
            "case": position[run.rows.case[rows]],
            "own_case": run.rows.case[rows],
            "judge": shared[run.rows.judge[rows]],
        }
        scored = pl.LazyFrame(used).filter(pl.col("judge") >= 0).group_by("criterion", "case")
        sides.append(scored.agg(pl.col("judge").unique().sort(), pl.first("own_case")))
    both = sides[0].join(sides[1], on=["criterion", "case"])
    changed = both.filter(pl.col("judge") != pl.col("judge_right")).collect()
    if changed.is_empty():
        return
    first = changed.sort("criterion", "case").head(FAULTS_LISTED)
    faults = [
        f"case {quote(runs[0].case_ids[case])} of {quote_name(names[criterion])} was judged by "
        + ", and then by ".join(" and ".join(_named(judges[j]) for j in side[:3]) for side in by)
        + "."
        for criterion, case, *by in first["criterion", "own_case", "judge", "judge_right"].rows()
    ]
    raise mismatch(
        runs,
        "the judge or its version changed, and two judges are two instruments. Score both runs "
        "with the same one: grade the baseline's saved answers again with the candidate's judge, "
        "or run the baseline's version again under it, and compare that file."
        f"\n{refusal(faults, changed.height)}",
    )


def _named(judge: Judge) -> str:
    version, marker, threshold = judge.version.partition("threshold=")
    details = [quote(part) for part in (version.strip(), marker + threshold) if part]
    name = quote(judge.name) if judge.name else "an unnamed judge"
    return f"{name} ({', '.join(details)})" if details else name
