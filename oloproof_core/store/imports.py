"""One import of a run: what was known of its scores beyond what their id covers.

The same scores can be imported under several names, from a tool's export or from a plain file.
Each import is one entry. Whatever has a value for each row or case goes in an annex, stored as
bytes under an id of its own, so that listing the runs never reads it. A touch, which says when an
import came in again, also has an id of its own, so that it changes nothing that a name picks.
"""

import hashlib
import json
import math
import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    WrapSerializer,
)

from oloproof_core._util.model import Model
from oloproof_core.errors import printable
from oloproof_core.scores.encoding import decode, encode, encode_annex, with_annex
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.store.backend import Backend, Entry, damaged

_ANNEX = "annex_"
_TOUCH = "touch_"
_UNLISTED = ("notes", "left_out", "unscaled", "annex", "is_export", "named_after_path", "position")
"""Stored with an import, but no part of a listing's JSON."""


def _without_ceiling(criterion: Criterion, write: SerializerFunctionWrapHandler) -> Any:
    """JSON has no infinity, so an amount's `high` is null."""
    return write(criterion) | ({"high": None} if criterion.kind == "amount" else {})


def _with_ceiling(stored: Any) -> Any:
    is_amount = isinstance(stored, dict) and stored.get("kind") == "amount"
    return stored | {"high": math.inf} if is_amount else stored


_StoredCriterion = Annotated[
    Criterion, BeforeValidator(_with_ceiling), WrapSerializer(_without_ceiling, when_used="json")
]


class RunInfo(Model):
    """A stored run, as one of its imports describes it."""

    # A later version may add keys, which this one does not need.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=True)

    id: str
    name: str
    other_names: list[str] = []  # noqa: RUF012
    tool: str | None
    imported_at: datetime
    cases: int
    criteria: list[_StoredCriterion]
    means: dict[str, float | None] | None = None
    """Each criterion's mean over its scored cases. None in an entry from before they were kept."""
    notes: list[str] | None = Field(None, exclude=True)
    """None in an entry from before notes were kept."""
    left_out: dict[str, str] = Field(default_factory=dict, exclude=True)
    unscaled: tuple[str, ...] = Field((), exclude=True)
    annex: str | None = Field(None, exclude=True)
    is_export: bool | None = Field(None, exclude=True)
    named_after_path: bool = Field(False, exclude=True)
    """Its name is the very path that it was read from, as a folder's is."""
    position: datetime | None = Field(default=None, exclude=True)
    """Its place in its name's history, if it has one: its date, unless a clock was behind."""

    @property
    def from_export(self) -> bool:
        """An older entry shows this only by naming a tool."""
        return self.tool is not None if self.is_export is None else self.is_export

    @property
    def in_history(self) -> bool:
        """The first release did not record why it stored a run, so all its imports count."""
        return self.position is not None or self.notes is None

    @property
    def order(self) -> datetime:
        """What imports are sorted by."""
        return self.position or self.imported_at

    @property
    def reference(self) -> str:
        """Names this import of the run, whatever else the store comes to hold."""
        by_code = [criterion.name for criterion in self.criteria if criterion.deterministic]
        known = [by_code, self.notes or [], self.annex, self.from_export, self.left_out]
        return f"{self.id}@{_digest(json.dumps(known))[:10]}"


def means_of(run: Run) -> dict[str, float | None]:
    """Each criterion's mean, in which every scored case counts once."""
    means: dict[str, float | None] = {}
    for name in run.criteria:
        rows = run.rows_of(name)
        scored = ~np.isnan(rows.value)
        tries = np.bincount(rows.case[scored])
        totals = np.bincount(rows.case[scored], rows.value[scored])
        means[name] = float(np.mean(totals[tries > 0] / tries[tries > 0])) if tries.size else None
    return means


def describe(run: Run, now: datetime) -> tuple[RunInfo, bytes | None]:
    """The import that saving this run makes, and its annex if it needs one."""
    annex = encode_annex(run)
    info = RunInfo(
        id=run.id,
        name=run.name,
        tool=run.tool,
        imported_at=now,
        cases=len(run.case_ids),
        criteria=list(run.criteria.values()),
        means=means_of(run),
        is_export=run.is_export,
        named_after_path=run.origin == run.name and os.path.lexists(run.origin),
        notes=list(run.notes),
        left_out=dict(run.left_out),
        unscaled=run.unscaled,
        annex=_ANNEX + annex.digest if annex else None,
    )
    return info, annex.data if annex else None


def records_of(
    run: Run, now: datetime, position: datetime | None = None
) -> list[tuple[Entry, bytes]]:
    """What a store keeps for one import. Only with a position does the same one add an entry."""
    info, annex = describe(run, now)
    info = info.model_copy(update={"position": position})
    details = info.model_dump(mode="json") | {key: getattr(info, key) for key in _UNLISTED}
    alike = _digest(json.dumps([info.reference, info.name, info.tool]))[:16]
    key = os.urandom(8).hex() if position else alike
    records = [(Entry(run.id, key, json.dumps(details, default=datetime.isoformat)), encode(run))]
    if info.annex and annex:
        records.append((Entry(info.annex, run.id, "{}"), annex))
    return records


def touch_of(run: Run, now: datetime) -> tuple[Entry, bytes]:
    """What a store keeps for a touch. It never rewrites an entry, so each touch adds one."""
    key = f"{describe(run, now)[0].reference} {now.isoformat()}"
    return Entry(_TOUCH + run.id, key, "{}"), b"{}"


def touches_in(entries: list[Entry]) -> dict[str, datetime]:
    """The time of each import's latest touch, by its reference."""
    keys = sorted(entry.key.partition(" ") for entry in entries if entry.run_id.startswith(_TOUCH))
    try:
        return {reference: datetime.fromisoformat(time) for reference, _, time in keys}
    except ValueError:
        raise damaged("its list of runs") from None


def run_of(entry: Entry) -> str:
    """The id of the run that an entry belongs to. An annex's entry has it as its key."""
    return entry.key if entry.run_id.startswith(_ANNEX) else entry.run_id.removeprefix(_TOUCH)


def imports_in(entries: list[Entry]) -> list[RunInfo]:
    """The imports among these entries, oldest first."""
    found = (_described(entry) for entry in entries if run_of(entry) == entry.run_id)
    return sorted(found, key=lambda info: (info.order, info.id, info.name))


def restore(info: RunInfo, backend: Backend) -> Run:
    """The run as this import had it."""
    run = decode(info.id, backend.load(info.id))
    if run and info.annex:
        run = with_annex(run, info.annex.removeprefix(_ANNEX), backend.load(info.annex))
    if run is None:
        raise damaged(f"the run {info.id}")
    by_code = {criterion.name for criterion in info.criteria if criterion.deterministic}
    return replace(
        run,
        name=info.name,
        origin=printable(info.name),
        tool=info.tool,
        is_export=info.from_export,
        criteria={n: replace(c, deterministic=n in by_code) for n, c in run.criteria.items()},
        notes=tuple(info.notes or ()),
        left_out=info.left_out,
        unscaled=info.unscaled,
    )


def _described(entry: Entry) -> RunInfo:
    with suppress(ValidationError):
        if (info := RunInfo.model_validate_json(entry.details)).id == entry.run_id:
            return info
    raise damaged("its list of runs")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
