"""Refuses an import option that has no effect on any input.

One input is enough, so that a committed scores file can be compared with a fresh export.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from oloproof_core.errors import OloproofError, quote_name, suggest
from oloproof_core.interface import option
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.run import Run
from oloproof_core.scores.scales import criterion_meant


class Reading(NamedTuple):
    """A run as it was read, before the user's name and tool are put on it."""

    run: Run
    options: ImportOptions
    again: Callable[[ImportOptions], Run] | None = None
    """Reads the same file with other options. None for what is not a file."""


_SHOWS_IN: dict[str, tuple[Callable[[Run, str], bool], str]] = {
    "select": (
        lambda run, _: run.selected is not None,
        "it picks from an export that holds several runs",
    ),
    "case_id": (
        lambda run, _: run.tool is not None,
        "it picks a field of a tool's export, and scores already have a case_id column",
    ),
    "judge": (
        lambda run, name: any(judge.name == name for judge in run.judges),
        "it names the judge where a tool's export has a judged score and names none",
    ),
}


def check_options_apply(readings: Sequence[Reading], importer: str | None) -> None:
    """Raise if an option that these inputs were read with did nothing."""
    if importer is not None and not any(reading.again for reading in readings):
        raise _no_effect("importer", "it reads a file, and no input is one")
    for name, (shows_in, purpose) in _SHOWS_IN.items():
        for value in {getattr(reading.options, name) for reading in readings} - {None}:
            given = [each for each in readings if getattr(each.options, name) == value]
            shown = any(each.again and shows_in(each.run, value) for each in given)
            if not shown and not any(_changes_the_run(each, name) for each in given):
                raise _no_effect(name, purpose)
    for name, scale in readings[0].options.scales.items():
        _check_scale_applies(name, scale, [reading.run for reading in readings])


def _changes_the_run(reading: Reading, name: str) -> bool:
    """An importer may follow an option and leave no sign of it, so read once more without it."""
    without: dict[str, Any] = {name: None}
    try:
        other = reading.again and reading.again(replace(reading.options, **without))
    except OloproofError:
        return True
    return other is not None and other.id != reading.run.id


def _check_scale_applies(name: str, scale: tuple[float, float], runs: Sequence[Run]) -> None:
    found = [run.criteria[meant] for run in runs if (meant := criterion_meant(name, run.criteria))]
    if any((criterion.low, criterion.high) == tuple(scale) for criterion in found):
        return
    if found:
        raise _no_effect("scales", f"the run already has another scale for {quote_name(name)}")
    why = [run.left_out[meant] for run in runs if (meant := criterion_meant(name, run.left_out))]
    why += [note for run in runs for note in run.notes if f"Left out {name}" in note]
    hint = why[0] if why else suggest(name, {known for run in runs for known in run.criteria})
    raise OloproofError(f"{option('scales')} names no criterion {quote_name(name)} here. {hint}")


def _no_effect(name: str, why: str) -> OloproofError:
    return OloproofError(f"{option(name)} has no effect here: {why}. Leave it out.")
