"""What a store plugin provides, and the runs that the core keeps in one."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

from pydantic import ValidationError

from oloproof_core import registry
from oloproof_core._util.files import OWN_FOLDER
from oloproof_core._util.model import Model
from oloproof_core.errors import OloproofError, printable, quote, suggest
from oloproof_core.scores.encoding import decode, encode
from oloproof_core.scores.run import Criterion, Run


class Entry(NamedTuple):
    """One import of a run. A store keeps these texts as they are, and need not understand them."""

    run_id: str
    key: str
    details: str


@runtime_checkable
class Store(Protocol):
    def save(self, runs: Sequence[tuple[Entry, bytes]]) -> None:
        """Keep all of these or none. Keep only the first entry for each run id and key, and only
        the first bytes for each run id. Other processes may be saving the same ones."""

    def entries(self) -> Iterable[Entry]:
        """Every entry, in any order."""

    def load(self, run_id: str) -> bytes | None:
        """The run's bytes, or None."""

    def delete(self, run_id: str) -> None:
        """Remove the run's bytes and entries, if there are any."""


class RunInfo(Model):
    id: str
    name: str
    other_names: list[str] = []  # noqa: RUF012
    tool: str | None
    imported_at: datetime
    cases: int
    criteria: list[Criterion]


class RunStore:
    """The runs in a store: a folder, a SQLite file, or a URL whose scheme names a plugin."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        url = os.fspath(location) if location is not None else _configured()
        if not url:
            raise OloproofError("the store's name is empty. Is a variable unset?")
        url = "memory://" if url in ("memory", ":memory:", "memory:") else url
        scheme = re.match(r"([a-zA-Z][\w+.-]+)://", url)
        if not scheme and re.search(r"://|\w\w:/.*@|password=", url):
            # As a path, it would make a folder named after the password, and share nothing.
            raise OloproofError("the store's name is not a URL. Start it with SCHEME://.")
        self._plugin = registry.load("store", scheme[1].lower() if scheme else "sqlite")
        url = url if scheme else f"sqlite:///{url}"
        self._store = self._plugin.call("oloproof_store", Store, url=url)  # type: ignore[type-abstract]

    @classmethod
    def of(cls, store: "StoreLike | None") -> "RunStore":
        return store if isinstance(store, RunStore) else cls(store)

    def save(self, *runs: Run) -> None:
        now = datetime.now(UTC)
        items = []
        for run in runs:
            criteria = list(run.criteria.values())
            info = RunInfo(
                id=run.id,
                name=run.name,
                tool=run.tool,
                imported_at=now,
                cases=len(run.case_ids),
                criteria=criteria,
            )
            key = hashlib.sha256(info.model_dump_json(exclude={"imported_at"}).encode()).hexdigest()
            items.append((Entry(run.id, key[:16], info.model_dump_json()), encode(run)))
        with self._plugin.blamed():
            self._store.save(items)

    def list(self) -> Sequence[RunInfo]:
        """One for each run, oldest first, under the name of its latest import."""
        runs: dict[str, RunInfo] = {}
        for info in sorted(map(_described, self._entries()), key=lambda info: info.imported_at):
            earlier = runs.get(info.id, info)
            pairs = zip(earlier.criteria, info.criteria, strict=True)
            runs[info.id] = info.model_copy(
                update={
                    "other_names": sorted({earlier.name, *earlier.other_names} - {info.name}),
                    "tool": info.tool or earlier.tool,
                    "imported_at": earlier.imported_at,
                    "criteria": [old if old.deterministic else new for old, new in pairs],
                }
            )
        return [*runs.values()]

    def find(self, reference: str) -> RunInfo:
        """The run with this id, name or start of an id."""
        runs = self.list()
        prefixes = (reference, f"run_{reference}") if reference else ()
        named = [run for run in runs if reference in (run.name, *run.other_names)]
        found = (
            [run for run in runs if run.id == reference]
            or [run.model_copy(update={"name": reference}) for run in named]
            or [run for run in runs if run.id.startswith(prefixes)]
        )
        if len(found) > 1:
            ids = ", ".join(f"{run.id} ({run.imported_at:%Y-%m-%d %H:%M})" for run in found[-10:])
            raise OloproofError(f"{quote(reference)} is ambiguous. Give one of these ids: {ids}.")
        if not found:
            hint = suggest(reference, {run.name for run in runs}) if runs else "The store is empty."
            raise OloproofError(
                f"the store has no run {quote(reference)}. {hint} "
                "`oloproof scores import FILE` adds one."
            )
        return found[0]

    def get(self, reference: str) -> Run:
        return self.load(self.find(reference))

    def load(self, info: RunInfo) -> Run:
        """The run that `find` or `list` described."""
        run = decode(info.id, self._bytes(info.id))
        if run is None:
            raise _damaged(f"the run {info.id}")
        by_code = {criterion.name for criterion in info.criteria if criterion.deterministic}
        criteria = {n: replace(c, deterministic=n in by_code) for n, c in run.criteria.items()}
        return replace(
            run, name=info.name, origin=printable(info.name), tool=info.tool, criteria=criteria
        )

    def delete(self, reference: str) -> RunInfo:
        """Remove a run. Its labels stay in the judges file."""
        info = self.find(reference)
        with self._plugin.blamed():
            self._store.delete(info.id)
        return info

    def copy_to(self, target: "StoreLike", references: Sequence[str] = ()) -> Sequence[RunInfo]:
        """Copy these runs, or all of them, with their names and dates."""
        destination = RunStore.of(target)
        runs = [self.find(reference) for reference in references] or self.list()
        entries: dict[str, list[Entry]] = {}
        for entry in self._entries():
            entries.setdefault(entry.run_id, []).append(entry)
        for info in runs:
            data = self._bytes(info.id)
            if decode(info.id, data) is None:
                raise _damaged(f"the run {info.id}")
            with destination._plugin.blamed():
                destination._store.save([(entry, data) for entry in entries[info.id]])
        return runs

    def _entries(self) -> Sequence[Entry]:
        with self._plugin.blamed():
            return [self._plugin.expect(entry, Entry) for entry in self._store.entries()]

    def _bytes(self, run_id: str) -> bytes:
        with self._plugin.blamed():
            return self._plugin.expect(self._store.load(run_id) or b"", bytes)


StoreLike: TypeAlias = str | os.PathLike[str] | RunStore


def _described(entry: Entry) -> RunInfo:
    with suppress(ValidationError):
        if (info := RunInfo.model_validate_json(entry.details)).id == entry.run_id:
            return info
    raise _damaged("its list of runs")


def _damaged(what: str) -> OloproofError:
    return OloproofError(
        f"the store is damaged: {what} cannot be read. Move the store aside and import the "
        "scores files again. Labels are not kept there."
    )


def _configured() -> str:
    """`OLOPROOF_STORE`, or else `store` under `[tool.oloproof]` in the nearest pyproject.toml."""
    if location := os.environ.get("OLOPROOF_STORE"):
        return location
    projects = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    project = next((path for path in projects if path.is_file()), None)
    if project is None or b"oloproof" not in (text := project.read_bytes()):
        return OWN_FOLDER
    import tomli

    try:
        settings = dict(tomli.loads(text.decode("utf-8-sig")).get("tool", {}).get("oloproof", {}))
    except (ValueError, TypeError, AttributeError):
        raise OloproofError(f"{project}: it is not valid TOML. Fix it, or give --store.") from None
    location = settings.pop("store", None)
    if settings or not isinstance(location, str | None):
        raise OloproofError(f'{project}: [tool.oloproof] takes one key, as in store = "path".')
    if location is None:
        return OWN_FOLDER
    return location if "://" in location else str(project.parent / location)
