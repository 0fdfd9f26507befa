"""Inspect AI's logs, `.eval` and `.json`."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._opening import opening_keys

ZIP_SIGNATURE = b"PK\x03\x04"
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
    from oloproof_plugins.importers._inspect_import import import_file

    return import_file(source, options)
