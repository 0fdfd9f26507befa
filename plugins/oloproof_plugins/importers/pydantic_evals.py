"""Pydantic Evals' reports, as `EvaluationReportAdapter` writes them."""

import re

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._opening import opening_keys

_CASE_KEY = re.compile(r'"inputs"\s*:')


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether this is a report. A dataset has `cases` too, and `evaluators` beside them."""
    keys = opening_keys(source)
    if "cases" not in keys or "evaluators" in keys:
        return False
    return "failures" in keys or ("name" in keys and bool(_CASE_KEY.search(source.opening)))


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read one report."""
    from oloproof_plugins.importers._pydantic_evals_import import import_file

    return import_file(source, options)
