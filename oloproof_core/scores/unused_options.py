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


_LISTS = ("metrics", "amounts", "tags")
_SHOWS_IN: dict[str, tuple[Callable[[Run, str], bool], str]] = {
    "select": (
        lambda run, _: run.selected is not None,
        "it picks from an export that holds several runs",
    ),
    "case_id": (
        lambda run, _: run.tool is not None or "case_id" in run.layout,
        "it picks a field of a tool's export, and scores already have a case_id column",
    ),
    "judge": (
        lambda run, name: any(judge.name == name for judge in run.judges),
        "it names the judge where a tool's export has a judged score and names none",
    ),
    "system": (lambda run, _: "system" in run.layout, "it names a column of a table"),
    "repeat": (lambda run, _: "repeat" in run.layout, "it names a column of a table"),
    "cluster": (lambda run, _: "cluster" in run.layout, "it names a column of a table"),
    "sheet": (lambda run, _: "sheet" in run.layout, "it picks a sheet, and no input is a workbook"),
    "metrics": (
        lambda run, key: "metrics" in run.layout and bool(criterion_meant(key, run.criteria)),
        "it names a column of a table, and no input is a table with this one",
    ),
    "amounts": (
        lambda run, key: bool(
            criterion_meant(key, [c.name for c in run.criteria.values() if c.kind == "amount"])
        ),
        "no input has such a column, or records such a measure",
    ),
    "tags": (
        lambda run, key: bool(criterion_meant(key, run.tags)),
        "no input has a value under such a column or key",
    ),
}


def check_options_apply(readings: Sequence[Reading], importer: str | None) -> None:
    """Raise if an option that these inputs were read with did nothing."""
    if importer is not None and not any(reading.again for reading in readings):
        raise _no_effect("importer", "it reads a file, and no input is one")
    for name, (shows_in, purpose) in _SHOWS_IN.items():
        for value in dict.fromkeys(value for each in readings for value in _values(each, name)):
            given = [each for each in readings if value in _values(each, name)]
            listed = name in _LISTS
            shown = any((each.again or listed) and shows_in(each.run, value) for each in given)
            if not shown and not any(_changes_the_run(each, name, value) for each in given):
                raise _no_effect(name, purpose, *[value] * listed)
    for name, scale in readings[0].options.scales.items():
        _check_scale_applies(name, scale, [reading.run for reading in readings])


def _values(reading: Reading, name: str) -> tuple[str, ...]:
    given = getattr(reading.options, name)
    return tuple(given) if name in _LISTS else () if given is None else (given,)


def _changes_the_run(reading: Reading, name: str, value: str) -> bool:
    """An importer may follow an option and leave no sign of it, so read once more without it."""
    others = tuple(key for key in _values(reading, name) if key != value)
    without: dict[str, Any] = {name: others if name in _LISTS else None}
    try:
        other = reading.again and reading.again(replace(reading.options, **without))
    except OloproofError:
        return True
    return other is not None and (other.id, set(other.tags)) != (
        reading.run.id,
        set(reading.run.tags),
    )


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


def _no_effect(name: str, why: str, *value: str) -> OloproofError:
    return OloproofError(f"{option(name, *value)} has no effect here: {why}. Leave it out.")
