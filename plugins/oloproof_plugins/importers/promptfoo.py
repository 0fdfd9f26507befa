"""promptfoo's results, JSON and JSON Lines."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._promptfoo_signs import is_promptfoo


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return is_promptfoo(source)


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read the export."""
    from oloproof_plugins.importers._promptfoo_import import import_file

    return import_file(source, options)
