"""What a reader should know about the inputs of a ranking or a trend."""

from collections.abc import Sequence

import polars as pl

from oloproof_core.errors import counted
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Run
from oloproof_core.wording.notes import notes_on_reading
from oloproof_core.wording.reports import listed

_NOTES_LISTED = 10


def input_notes(runs: Sequence[Run], policy: Policy, case_ids: pl.Series) -> list[str]:
    """The first of the importers' notes, and what the policy did."""
    notes = notes_on_reading(runs)
    if (more := len(notes) - _NOTES_LISTED) > 1:
        notes[_NOTES_LISTED:] = [f"The inputs have {more:,} more notes. Import one to see its own."]
    if excluded := case_ids.filter(case_ids.is_in(policy.exclude)).to_list():
        notes.append(f"Excluded by {policy.name}: {listed(excluded, most=20)}.")
    if policy.rules:
        notes.append(
            f"Only the settings of {policy.name} apply here, "
            f"and not its {counted(len(policy.rules), 'rule')}."
        )
    return notes


def twins(runs: Sequence[Run]) -> list[str]:
    """A note for each set of systems whose scores are the same."""
    names: dict[str, list[str]] = {}
    for run in runs:
        names.setdefault(run.id, []).append(run.name)
    return [
        f"{listed(alike)} hold identical scores. Was each really run?"
        for alike in names.values()
        if len(alike) > 1
    ]


def not_followed(criteria: Sequence[str]) -> list[str]:
    """A note on the criteria that have no trend, if there are any."""
    note = f"Not followed, being scored in fewer than two runs: {listed(criteria, most=20)}."
    return [note] if criteria else []


def partly_trusted(criteria: Sequence[str]) -> str:
    """The answer on the judge, where one that is trusted took over from one that is not."""
    return f"Only in part: not every judge of {listed(list(dict.fromkeys(criteria)))} is validated."
