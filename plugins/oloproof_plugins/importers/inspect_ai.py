"""Inspect AI's logs, `.eval` and `.json`."""

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._inspect_amounts import add_amounts
from oloproof_plugins.importers._inspect_cases import add_cases
from oloproof_plugins.importers._inspect_log import ZIP_SIGNATURE, LogFile
from oloproof_plugins.importers._inspect_scores import Scores
from oloproof_plugins.importers._typed_json import opening_keys

_FIRST_MEMBER_NAME_AT = 30
_MEMBERS = (b"_journal/", b"samples/", b"header.json", b"summaries.json", b"reductions.json")


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether this is an Inspect log."""
    if source.head.startswith(ZIP_SIGNATURE):
        first_member = source.head[_FIRST_MEMBER_NAME_AT:]
        return source.path.suffix == ".eval" or first_member.startswith(_MEMBERS)
    keys = opening_keys(source)
    return "eval" in keys and bool(keys & {"version", "plan"})


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read one task's log."""
    file = LogFile(source)
    if not file.samples:
        raise source.error("the log holds no samples. Run the task again with log_samples on.")
    rows = ExportRows(source, options, tool="inspect")
    samples = add_cases(rows, source, file, options)
    Scores(rows, file.log, samples).add()
    if options.amounts:
        add_amounts(rows, file, (each for tries in samples for each in tries))
    return rows.imported()
