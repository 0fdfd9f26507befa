"""A judge's version `2.0` is its version `2`, as after a trip through pandas or a spreadsheet.

A run keeps the spelling that its file has, because its id and its labels depend on it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from oloproof_core.scores.run import Judge, Run


def versions_spelt_alike(runs: Sequence[Run]) -> list[Run]:
    """The runs, with each judge's version spelt as it first appears."""
    first: dict[Judge, Judge] = {}
    spelling = {j: first.setdefault(plainly_spelt(j), j) for run in runs for j in run.judges}
    if len(first) == len(spelling):
        return list(runs)
    return [
        replace(
            run,
            judges=tuple(spelling[judge] for judge in run.judges),
            criteria={
                name: replace(found, judges=tuple(sorted({spelling[j] for j in found.judges})))
                for name, found in run.criteria.items()
            },
        )
        for run in runs
    ]


def plainly_spelt(judge: Judge) -> Judge:
    """The same for every spelling of a version."""
    return Judge(judge.name, re.sub(r"^(\d+)\.0$", r"\1", judge.version))
