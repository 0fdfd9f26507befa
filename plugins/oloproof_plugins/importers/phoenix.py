"""Arize Phoenix's downloads of an experiment, as JSON or CSV."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._records import column_names


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether this is an experiment's runs."""
    return {"example_id", "repetition_number", "input"} <= column_names(source)


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read one experiment."""
    from oloproof_plugins.importers._phoenix_import import import_file

    return import_file(source, options)
