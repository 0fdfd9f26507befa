"""Splits runs in order into those that can be compared, and finds where the line breaks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from oloproof_core.pairing.lineup import Difference, Lined, Lineup, NotComparable, Suite
from oloproof_core.policy.settings import Policy


@dataclass
class Series:
    """Runs that measured a criterion in the same way. The others are compared with the first."""

    lineup: Lineup
    runs: list[int] = field(default_factory=list)
    """Their positions among all the runs."""


@dataclass(frozen=True)
class Break:
    """Why a run's own figure does not continue the line of the run before it."""

    cause: Difference | Literal["suite", "restored"]
    added: int = 0
    removed: int = 0


def split(suite: Suite, name: str, policy: Policy) -> tuple[list[Series], dict[int, Break]]:
    """The series, and a break at each run that leaves one. A run that scored nothing is in none."""
    found: list[Series] = []
    breaks: dict[int, Break] = {}
    current = None
    for index, placed in enumerate(suite.runs):
        if not (criterion := placed.run.criteria.get(name)) or not criterion.judges:
            continue
        fresh = Series(Lineup(suite, name, policy))
        # A judge that is put back lets the line carry on from the very first run.
        for series in [current, found[0], fresh] if current else [fresh]:
            try:
                series.lineup.admit(placed)
                break
            except NotComparable as error:
                breaks.setdefault(index, Break(error.difference))
        if series is fresh:
            found.append(fresh)
        elif series is not current:
            breaks[index] = Break("restored")
        series.runs.append(index)
        current = series
    return found, breaks


def suite_changes(lined: Lined) -> Iterator[tuple[int, Break]]:
    """The members that have cases which none had before, or lack some that never come back."""
    has = np.array([sample.candidate.given > 0 for sample in lined.samples])
    runs = len(has)
    added = np.bincount(has.argmax(axis=0), minlength=runs)
    removed = np.bincount(runs - has[::-1].argmax(axis=0), minlength=runs)
    for member in range(1, runs):
        if added[member] or removed[member]:
            yield member, Break("suite", int(added[member]), int(removed[member]))
