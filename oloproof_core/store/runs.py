"""The runs in a store: saving, finding, copying and deleting them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from oloproof_core.errors import OloproofError, quote, suggest
from oloproof_core.interface import command, option
from oloproof_core.scores.run import Run
from oloproof_core.store.backend import Backend, Entry
from oloproof_core.store.configuration import store_url
from oloproof_core.store.imports import (
    RunInfo,
    describe,
    imports_in,
    means_of,
    records_of,
    restore,
    run_of,
    touch_of,
    touches_in,
)

_LATEST = "@latest"


class RunStore:
    """The runs in a store: a folder, a SQLite file, or a URL whose scheme names a plugin."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self._backend = Backend(store_url(location))

    @classmethod
    def of(cls, store: "StoreLike | None") -> "RunStore":
        """The store itself, or the one at this location."""
        return store if isinstance(store, RunStore) else cls(store)

    @staticmethod
    def reference(run: Run) -> str:
        """What `get` takes to give back this very import of the run, once it is saved."""
        return describe(run, datetime.now(UTC))[0].reference

    def save(self, *runs: Run) -> None:
        """Keep all of these runs, or none. They are listed in this order."""
        self._backend.save([record for dated in _dated(runs) for record in records_of(*dated)])

    def record(self, run: Run) -> None:
        """Keep the run as the latest in its name's history, even if the store has its scores."""
        now = datetime.now(UTC)
        # It follows all that are there, even if this machine's clock is behind another's.
        after = [info.order + timedelta(microseconds=1) for info in self.history(run.name)]
        self._backend.save(records_of(run, now, max([now, *after])))

    def touch(self, *runs: Run) -> None:
        """Note that these saved runs came in now, since saving one again keeps its first date."""
        self._backend.save([touch_of(*dated) for dated in _dated(runs)])

    def touched(self) -> dict[str, datetime]:
        """When each import was last touched, by its reference."""
        return touches_in(self._backend.entries())

    def history(self, name: str) -> Sequence[RunInfo]:
        """The imports recorded under a name, oldest first. `load` gives each one's run."""
        return _history(self.imports(), name)

    def imports(self) -> Sequence[RunInfo]:
        """Every import of every run, oldest first."""
        return imports_in(self._backend.entries())

    def list(self) -> Sequence[RunInfo]:
        """One for each run, oldest first, under the name of its latest import."""
        return [_overview(imports) for imports in _by_run(self.imports()).values()]

    def find(self, reference: str) -> RunInfo:
        """The import that an id, a name, the start of an id or an import's reference picks.

        A name picks the latest import under that name. An id picks the run's first import, so
        that no later one changes what the id stands for. `NAME@latest` picks the last in a history.
        """
        everything = self.imports()
        runs = _by_run(everything)
        name = reference.removesuffix(_LATEST)
        if name != reference and (history := _history(everything, name)):
            return _among(history[-1], runs[history[-1].id])
        if pinned := [i for i in runs.get(reference.split("@")[0], ()) if i.reference == reference]:
            return _among(pinned[-1], runs[pinned[-1].id])
        prefixes = (reference, f"run_{reference}") if reference else ()
        named = {info.id: info for info in everything if info.name == reference}
        found = (
            [_first(runs[reference])]
            if reference in runs
            else [*named.values()]
            or [_first(runs[key]) for key in runs if key.startswith(prefixes)]
        )
        if len(found) > 1:
            ids = ", ".join(f"{run.id} ({run.imported_at:%Y-%m-%d %H:%M})" for run in found[-10:])
            last = f"{quote(name + _LATEST)}, or " if _history(everything, name) else ""
            raise OloproofError(
                f"{quote(reference)} is ambiguous. Give {last}one of these ids: {ids}."
            )
        if not found:
            names = {info.name for info in everything}
            if name in names:
                raise OloproofError(
                    f"the name {quote(name)} has no history. Only an import of one file with "
                    f"{option('names')} adds to it."
                )
            hint = suggest(name, names) if names else "The store is empty."
            raise OloproofError(
                f"the store has no run {quote(reference)}. {hint} "
                f"{command('scores import')} adds one."
            )
        return _among(found[0], runs[found[0].id])

    def get(self, reference: str) -> Run:
        """The run that `find` picks."""
        return self.load(self.find(reference))

    def load(self, info: RunInfo) -> Run:
        """The run that `find`, `list` or `imports` described."""
        return restore(info, self._backend)

    def with_means(self, info: RunInfo) -> RunInfo:
        """The same with its `means`. Only a run stored without them is loaded."""
        if info.means is not None:
            return info
        return info.model_copy(update={"means": means_of(self.load(info))})

    def delete(self, reference: str) -> RunInfo:
        """Remove a run with all its imports. Its labels stay in the judges file."""
        info = self.find(reference)
        owned = {entry.run_id for entry in self._backend.entries() if run_of(entry) == info.id}
        # The run goes first, so that a failure halfway leaves no import without its annex.
        for stored_id in (info.id, *(owned - {info.id})):
            self._backend.delete(stored_id)
        return info

    def copy_to(self, target: "StoreLike", references: Sequence[str] = ()) -> Sequence[RunInfo]:
        """Copy these runs, or all of them, with every import's name and date."""
        destination = RunStore.of(target)
        runs = [self.find(reference) for reference in references] or self.list()
        entries: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._backend.entries():
            entries[run_of(entry)].append(entry)
        for run in runs:
            own = entries[run.id]
            for info in {info.annex: info for info in imports_in(own)}.values():
                self.load(info)  # Damage must not spread to the copy.
            data = {id_: self._backend.load(id_) for id_ in {entry.run_id for entry in own}}
            destination._backend.save([(entry, data[entry.run_id]) for entry in own])
        return runs


StoreLike: TypeAlias = str | os.PathLike[str] | RunStore


def _dated(runs: Sequence[Run]) -> list[tuple[Run, datetime]]:
    """A microsecond apart, so that a baseline stays before its candidate."""
    now = datetime.now(UTC)
    return [(run, now + timedelta(microseconds=place)) for place, run in enumerate(runs)]


def _by_run(imports: Sequence[RunInfo]) -> dict[str, list[RunInfo]]:
    runs: dict[str, list[RunInfo]] = {}
    for info in imports:
        runs.setdefault(info.id, []).append(info)
    return runs


def _history(imports: Sequence[RunInfo], name: str) -> list[RunInfo]:
    return [info for info in imports if info.name == name and info.in_history]


def _first(imports: Sequence[RunInfo]) -> RunInfo:
    """The first import, under the latest name that it was given."""
    first = imports[0].reference
    return next(info for info in reversed(imports) if info.reference == first)


def _among(info: RunInfo, imports: Sequence[RunInfo]) -> RunInfo:
    """One import, with the run's other names and the date on which it was first stored."""
    others = sorted({other.name for other in imports} - {info.name})
    return info.model_copy(update={"other_names": others, "imported_at": imports[0].imported_at})


def _overview(imports: Sequence[RunInfo]) -> RunInfo:
    """A criterion counts as scored by code only if every import says so."""
    if len(imports) == 1:
        return imports[0]
    criteria = [
        replace(alike[0], deterministic=all(criterion.deterministic for criterion in alike))
        for alike in zip(*(info.criteria for info in imports), strict=True)
    ]
    tool = next((info.tool for info in reversed(imports) if info.tool), None)
    return _among(imports[-1], imports).model_copy(update={"criteria": criteria, "tool": tool})
