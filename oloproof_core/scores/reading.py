"""From what a user hands over, through the right importer, to a run."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, Protocol, TypeAlias

import numpy as np

from oloproof_core import registry
from oloproof_core._util.limits import MAX_NAME_LENGTH
from oloproof_core.errors import OloproofError, printable, quote
from oloproof_core.interface import option
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.checks import checked_run
from oloproof_core.scores.frames import as_frame
from oloproof_core.scores.free_text import names_without_content
from oloproof_core.scores.imported import Imported, ImportOptions
from oloproof_core.scores.in_memory import sorted_out
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import File, Source
from oloproof_core.scores.systems import part_of, rows_by_system, selected
from oloproof_core.scores.unused_options import Reading, check_options_apply


class DataFrame(Protocol):
    """A polars or pandas frame."""

    @property
    def columns(self) -> Any: ...


Scores: TypeAlias = (
    File
    | Run
    | DataFrame
    | Iterable[Mapping[str, object]]
    | Iterable[float | bool | None]
    | Mapping[Any, object]
)


def read_run(
    scores: Scores,
    *,
    importer: str | None = None,
    options: ImportOptions | None = None,
    name: str | None = None,
    tool: str | None = None,
    default_name: str = "run",
) -> Run:
    """Read and check a scores file, a table, an export, a data frame, row dicts or values."""
    reading = read(scores, importer, options or ImportOptions(), name or default_name)
    check_options_apply([reading], importer)
    return named(reading.run, name, tool)


def read(scores: Scores, importer: str | None, options: ImportOptions, title: str) -> Reading:
    """One input, of perhaps several that share options. `title` names one that is not a file."""
    if isinstance(scores, Run):
        return Reading(scores, options)
    if source := as_source(scores):
        read_file = partial(_read_file, source, importer, title)
        return Reading(read_file(options), options, read_file)
    rows, is_table, length = sorted_out(scores, printable(title), options)
    if not is_table:
        place = Imported(()).place
        cells = Cells(as_frame(rows, printable(title), place), printable(title), place)
        return Reading(checked_run(cells, title, (), options), options)
    read_rows = partial(_read_file, Source.in_memory(rows, title), importer, title)
    run = read_rows(options)
    if length is not None:
        run = replace(run, layout={**run.layout, "length": f"{length:,}"})
    return Reading(run, options, read_rows)


def read_systems(
    scores: Scores, *, importer: str | None = None, options: ImportOptions | None = None
) -> dict[str, Run]:
    """Every system of a file or frame as a run, by name and in order, from one reading.

    `options.system` names their column. Without it, or with `select`, the input is one run.
    """
    options = options or ImportOptions()
    source = as_source(scores)
    if source is None and options.system:
        scores, is_table, _ = sorted_out(scores, "the table", options)
        source = Source.in_memory(scores, "the table") if is_table else None
    if source is None or options.system is None or options.select is not None:
        run = read_run(source or scores, importer=importer, options=options)
        return {run.name: run}
    cells, imported = _import_all(source, importer, options)
    parts = {imported.name: cells}
    if imported.systems is not None:
        parts = {
            n: part_of(cells, rows) for n, rows in rows_by_system(cells, imported.systems).items()
        }
    runs = [
        _run(source, part, replace(imported, name=name), "run", options)
        for name, part in parts.items()
    ]
    again = partial(_read_file, source, importer, "run")
    check_options_apply([Reading(run, options, again) for run in runs], importer)
    return {run.name: run for run in runs}


def named(run: Run, name: str | None, tool: str | None) -> Run:
    """The run under the name and tool that the user gave, if any."""
    return replace(
        run,
        name=checked_name(name or run.name, "a run's name"),
        tool=checked_name(tool, "a tool's name") if (tool := tool or run.tool) else None,
    )


def _read_file(source: Source, importer: str | None, title: str, options: ImportOptions) -> Run:
    return _run(source, *_import(source, importer, options), title, options)


def _run(
    source: Source, cells: Cells, imported: Imported, title: str, options: ImportOptions
) -> Run:
    source.progress("Checking")
    path = _unpacked_name(source)
    stem = (path.name if source.path.is_dir() else path.stem) or title
    stem = stem if source.rows is None else title
    return replace(
        checked_run(cells, imported.name or stem, imported.deterministic, options),
        tool=imported.tool,
        selected=imported.name,
        is_export=bool(imported.tool or imported.deterministic),
        notes=tuple(f"{source.name}: {note}" for note in imported.notes),
        left_out={key: f"{source.name}: {note}" for key, note in imported.left_out.items()},
        unscaled=tuple(name for name in imported.left_out if name in imported.unscaled),
        totals=imported.totals,
        id_fields=imported.id_fields,
        layout=imported.layout,
    )


def _unpacked_name(source: Source) -> PurePath:
    return PurePath(source.name.removesuffix(".gz"))


def locate(
    export: File,
    case_ids: Iterable[str],
    *,
    importer: str | None = None,
    options: ImportOptions | None = None,
) -> dict[str, list[str]]:
    """Where each case stands in a file, so that a hashed id can be traced to its case."""
    source = Source.of(export)
    options = options or ImportOptions()
    if options != ImportOptions():
        read_run(source, importer=importer, options=options)  # Refuses an option without effect.
    cells, _ = _import(source, importer, options)
    cases = names_without_content(cells, "case_id", options.free_text or "hash", required=True)
    places = {}
    for case_id in case_ids:
        rows = np.flatnonzero(cases.where(cases.values == case_id)).tolist()
        if not rows:
            raise source.error(f"it has no case {quote(case_id)}. Use the options of its import.")
        places[case_id] = list(dict.fromkeys(map(cells.place, rows)))
    return places


def as_source(scores: object) -> Source | None:
    """The input as a source, if it is a file."""
    return Source.of(scores) if isinstance(scores, str | os.PathLike | Source) else None


def checked_name(name: str, what: str) -> str:
    """A name that the user gave, trimmed, or an error if it is empty or too long."""
    name = name.strip().encode(errors="replace").decode()
    if not 0 < len(name) <= MAX_NAME_LENGTH or "\0" in name:
        raise OloproofError(
            f"{what} must have from 1 to the limit of {MAX_NAME_LENGTH} characters."
        )
    return name


def _import(source: Source, importer: str | None, options: ImportOptions) -> tuple[Cells, Imported]:
    cells, imported = _import_all(source, importer, options)
    if imported.systems is None:
        return cells, imported
    systems = rows_by_system(cells, imported.systems)
    name = selected(source.name, list(systems), options.select)
    return part_of(cells, systems[name]), replace(imported, name=name)


def _import_all(
    source: Source, importer: str | None, options: ImportOptions
) -> tuple[Cells, Imported]:
    plugin = registry.load("importer", importer) if importer is not None else importer_for(source)
    source.progress("Reading")
    imported = plugin.call("oloproof_import", Imported, source=source, options=options)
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


def _recognises(source: Source, plugin: registry.Plugin) -> bool:
    try:
        return plugin.implements("oloproof_recognise") and plugin.call(
            "oloproof_recognise", bool, source=source
        )
    except OloproofError:
        if source.rows is None:
            raise
        return False  # It looked for a file's bytes, and a data frame has none.


def importer_for(source: Source) -> registry.Plugin:
    """The importer that recognises this file."""
    unknown = (
        "unknown format. It is neither a scores file, a table with a row for each case, "
        "nor an export that an installed importer recognises. Name one with "
        f"{option('importer')}: {', '.join(registry.names('importer'))}."
    )
    if source.path.is_dir():
        unknown = "it is a folder of unknown format. Name a scores file or an export in it."
    return registry.claimant(
        "importer",
        likely=_unpacked_name(source).suffix.lower().removeprefix("."),
        claims=partial(_recognises, source),
        unclaimed=f"{source.name}: {unknown}",
    )
