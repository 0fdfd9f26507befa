"""pytest's JUnit XML, with the scores that tests record as properties."""

import re

from oloproof_core import Imported, ImportOptions, Source, hookimpl

_SUITE = re.compile(r"<testsuites?[\s>/]")


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether this is JUnit XML."""
    return source.opening.startswith("<") and _SUITE.search(source.opening) is not None


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read the tests of one report."""
    # Every importer is asked about a file, and only this format needs an XML parser.
    from oloproof_plugins.importers._junit_tests import import_tests

    return import_tests(source, options)
