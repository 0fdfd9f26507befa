"""DeepEval's test run files."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._opening import opening_keys

_RUN_KEYS = {"testCases", "conversationalTestCases", "testRunData", "testRunLink"}


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return bool(opening_keys(source) & _RUN_KEYS)


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read the export."""
    from oloproof_plugins.importers._deepeval_import import import_file

    return import_file(source, options)
