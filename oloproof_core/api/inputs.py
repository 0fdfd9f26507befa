"""From what a user hands over to the runs of one comparison."""

import os
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from itertools import combinations, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from oloproof_core.api.policy_reading import read_under
from oloproof_core.errors import OloproofError, printable
from oloproof_core.interface import option
from oloproof_core.pairing.pooling import pooled
from oloproof_core.policy.settings import PolicyLike, load_policies
from oloproof_core.report.results import ROLES
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.read_alike import check_read_alike
from oloproof_core.scores.reading import Scores, as_source, named
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import STANDARD_INPUT, Source
from oloproof_core.scores.unused_options import Reading, check_options_apply
from oloproof_core.store.runs import RunStore, StoreLike

Side: TypeAlias = Scores | Sequence[Scores]
"""One input, or a list of inputs that are tries of one version."""


class Inputs(NamedTuple):
    """The runs of one comparison, baseline first."""

    runs: list[Run]
    parts: list[Run]
    """The runs that were pooled into those."""
    is_named_import: bool

    def save(self, store: RunStore, *, held: Sequence[Run] = ()) -> None:
        """Keep them all, less any that the store `held`. One named input joins its history."""
        known = {(run.id, run.name, run.tool) for run in held}
        if self.is_named_import:
            store.record(self.runs[0])
        elif new := [r for r in (*self.parts, *self.runs) if (r.id, r.name, r.tool) not in known]:
            store.save(*new)


def file_or_run(given: str, store: StoreLike | None = None) -> str | Run:
    """The path itself if it names a file, or else the stored run that it picks."""
    if _is_a_path(given):
        return given
    stored = RunStore.of(store)
    try:
        info = stored.find(given)
    except OloproofError as error:
        raise OloproofError(f"{printable(given)}: there is no such file, and {error}") from error
    if info.named_after_path and info.name == given:
        # A job that failed to write its results must not be gated on those of an earlier one.
        raise OloproofError(
            f"{printable(given)}: there is no such file or folder now. Check the path. For the "
            f"run that was stored from it, give the id {info.id}."
        )
    return stored.load(info)


def _is_a_path(text: str) -> bool:
    """A mistyped `after.csv` is a missing file, but `gpt-4.1` may name a stored run."""
    return text in ("", STANDARD_INPUT) or os.path.lexists(text) or Path(text).suffix[1:].isalpha()


def read_runs(baseline: Side, candidate: Side | None = None, **how: Any) -> list[Run]:
    """One run or two, read with the keywords of `read_inputs`."""
    return read_inputs(baseline, candidate, **how).runs


def read_inputs(
    baseline: Side,
    candidate: Side | None = None,
    *,
    names: Sequence[str] = (),
    tool: str | None = None,
    importer: str | None = None,
    options: ImportOptions | None = None,
    select: Sequence[str] = (),
    policy: PolicyLike | Sequence[PolicyLike] | None = None,
    by: Sequence[str] = (),
) -> Inputs:
    """One side or two. `select` picks a run from each side's files, or two runs from one file.

    Files are read as each policy's `read` says, with the tags that its rules and `by` use.
    """
    if baseline is None:
        # Gating the candidate by itself would pass over every rule that compares.
        raise OloproofError("the baseline is None. To describe one run, give it first and alone.")
    sides = _opened([_listed(side) for side in (baseline, candidate) if side is not None])
    if len(select) == 2 and len(sides) == 1:
        sides *= 2
    for keyword, given in (("names", names), ("select", select)):
        if isinstance(given, str) or len(given) > len(sides):
            raise OloproofError(
                f"give {option(keyword)} at most once for each run, baseline first."
            )
    options = options or ImportOptions()
    if select and options.select is not None:
        raise OloproofError(f"give {option('select')} once: by itself or in the options.")
    shared = _check_given_once(sides, may_share_files=len(set(select)) == 2)
    read = partial(read_under, [] if policy is None else load_policies(policy), by)
    readings: list[list[Reading]] = []
    for index, (side, role, name) in enumerate(zip_longest(sides, ROLES[len(sides)], names)):
        own = replace(options, select=select[index % len(select)]) if select else options
        readings.append([read(scores, importer, own, name or role) for scores in side])
    for source, first, last in shared:
        if readings[0][first].run.selected == readings[1][last].run.selected:
            raise source.error(
                f"both values of {option('select')} pick the same run. Pick two, or give two files."
            )
    check_options_apply([reading for side in readings for reading in side], importer)
    parts = [[reading.run for reading in side] for side in readings]
    check_read_alike([run for side in parts for run in side])
    return Inputs(
        runs=[named(pooled(side), name, tool) for side, name in zip_longest(parts, names)],
        parts=[named(run, None, tool) for side in parts if len(side) > 1 for run in side],
        is_named_import=len(parts) == len(parts[0]) == 1 and any(names),
    )


def _listed(side: Any) -> list[Scores]:
    """A list of row dicts, or of plain values such as `pass`, is one input."""
    several = isinstance(side, list | tuple) and any(map(_is_an_input, side[:1000]))
    return list(side) if several else [side]


def _is_an_input(item: object) -> bool:
    if isinstance(item, str):
        return item not in ("", STANDARD_INPUT) and Path(item).name != "" and _is_a_path(item)
    if isinstance(item, os.PathLike | Source | Run):
        return True
    return isinstance(item, Sized) and not isinstance(item, Mapping | tuple | bytes)


def _opened(sides: Sequence[Sequence[Scores]]) -> list[list[Scores]]:
    if sum(isinstance(x, str) and x == STANDARD_INPUT for side in sides for x in side) > 1:
        raise OloproofError("standard input is given twice. Give one of the runs as a file.")
    return [[as_source(scores) or scores for scores in side] for side in sides]


def _check_given_once(
    sides: Sequence[Sequence[Scores]], *, may_share_files: bool
) -> list[tuple[Source, int, int]]:
    """Returns each file that both sides pick a run from, with its place in each."""
    placed = [(n, place, x) for n, side in enumerate(sides) for place, x in enumerate(side)]
    shared = []
    for (side, place, one), (other_side, other_place, other) in combinations(placed, 2):
        if not _is_same(one, other):
            continue
        if isinstance(one, Source) and side != other_side:
            if not may_share_files:
                raise one.error(
                    "the same file is given twice. Give the baseline's and the candidate's, or "
                    f"pick two runs from it with {option('select')}."
                )
            shared.append((one, place, other_place))
        elif len(placed) > len(sides):
            name = one.name if isinstance(one, Source | Run) else "an input"
            raise OloproofError(f"{printable(name)} is given twice. Each try counts only once.")
    return shared


def _is_same(one: Scores, other: Scores) -> bool:
    if isinstance(one, Run) and isinstance(other, Run):
        return (one.id, one.name, one.origin) == (other.id, other.name, other.origin)
    if isinstance(one, Source) and isinstance(other, Source) and one is not other:
        return one.path.exists() and other.path.exists() and one.path.samefile(other.path)
    return one is other
