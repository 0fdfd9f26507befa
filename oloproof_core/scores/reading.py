"""From what a user hands over, through the right importer, to a run."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Protocol, TypeAlias

import numpy as np

from oloproof_core import registry
from oloproof_core._util.limits import MAX_NAME_LENGTH
from oloproof_core.errors import OloproofError, quote
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.checks import checked_run
from oloproof_core.scores.frames import as_frame
from oloproof_core.scores.imported import Imported, ImportOptions
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import File, Source


class DataFrame(Protocol):
    """A polars or pandas frame."""

    @property
    def columns(self) -> Any: ...


Scores: TypeAlias = File | Run | DataFrame | Iterable[Mapping[str, object]]


def read_run(
    scores: Scores,
    *,
    importer: str | None = None,
    options: ImportOptions | None = None,
    name: str | None = None,
    tool: str | None = None,
    default_name: str = "run",
) -> Run:
    """Read and check a scores file, a tool's export, a data frame or row dicts."""
    if isinstance(scores, Run):
        run = scores
    elif source := as_source(scores):
        cells, imported = _import(source, importer, options)
        source.progress("Checking")
        path = PurePath(source.name)
        stem = (path.name if source.path.is_dir() else path.stem) or default_name
        run = checked_run(cells, imported.name or stem, imported.deterministic)
        notes = tuple(f"{source.name}: {note}" for note in imported.notes)
        run = replace(run, tool=imported.tool, selected=imported.name, notes=notes)
        left_out = {key: f"{source.name}: {note}" for key, note in imported.left_out.items()}
        run = replace(run, left_out=left_out, totals=imported.totals, id_fields=imported.id_fields)
    else:
        title, place = name or default_name, Imported(()).place
        run = checked_run(Cells(as_frame(scores, title, place), title, place), title, ())
    return replace(
        run,
        name=checked_name(name or run.name, "a run's name"),
        tool=checked_name(tool, "a tool's name") if (tool := tool or run.tool) else None,
    )


def locate(
    export: File,
    case_ids: Iterable[str],
    *,
    importer: str | None = None,
    options: ImportOptions | None = None,
) -> dict[str, list[str]]:
    """Where each case stands in a file, so that a hashed id can be traced to its case."""
    source = Source.of(export)
    cells, _ = _import(source, importer, options)
    cases, places = cells.names("case_id"), {}
    for case_id in case_ids:
        rows = np.flatnonzero(cases.where(cases.values == case_id)).tolist()
        if not rows:
            raise source.error(f"it has no case {quote(case_id)}. Use the options of its import.")
        places[case_id] = list(dict.fromkeys(map(cells.place, rows)))
    return places


def as_source(scores: object) -> Source | None:
    return Source.of(scores) if isinstance(scores, str | os.PathLike | Source) else None


def checked_name(name: str, what: str) -> str:
    name = name.strip().encode(errors="replace").decode()
    if not 0 < len(name) <= MAX_NAME_LENGTH or "\0" in name:
        raise OloproofError(
            f"{what} must have from 1 to the limit of {MAX_NAME_LENGTH} characters."
        )
    return name


def _import(
    source: Source, importer: str | None, options: ImportOptions | None
) -> tuple[Cells, Imported]:
    plugin = registry.load("importer", importer) if importer else _recognise(source)
    source.progress("Reading")
    imported = plugin.call(
        "oloproof_import", Imported, source=source, options=options or ImportOptions()
    )
    # The rows may be a generator, so the importer's code can still be running here.
    with plugin.blamed():
        plugin.expect(imported.name or "", str)
        plugin.expect(imported.tool or "", str)
        place = plugin.guarded(imported.place, str)
        try:
            frame = as_frame(imported.rows, source.name, place)
        except OloproofError as error:
            if plugin.info.package == registry.OWN_PACKAGE:
                raise
            raise plugin.fault(f"could not read it: {str(error).removesuffix('.')}") from error
        notes, by_code = tuple(imported.notes), frozenset(imported.deterministic)
    return Cells(frame, source.name, place), replace(imported, notes=notes, deterministic=by_code)


def _recognise(source: Source) -> registry.Plugin:
    unknown = (
        "unknown format. It is neither a scores file (with columns case_id, criterion, and score "
        "or passed) nor an export that an installed importer recognises. Name one with --from: "
        f"{', '.join(registry.names('importer'))}."
    )
    if source.path.is_dir():
        unknown = "it is a folder of unknown format. Name a scores file or an export in it."
    return registry.claimant(
        "importer",
        likely=PurePath(source.name).suffix.lower().removeprefix("."),
        claims=lambda plugin: (
            plugin.implements("oloproof_recognise")
            and plugin.call("oloproof_recognise", bool, source=source)
        ),
        unclaimed=f"{source.name}: {unknown}",
    )
