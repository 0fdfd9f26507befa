"""Scores files as CSV, with any common separator."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_core.kit import (
    as_scores,
    check_is_text,
    column_fault,
    read_table,
    table_columns,
    table_format,
)


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if table_format(source) != "csv":
        return False
    check_is_text(source)
    # With other columns it may be a vendor's own CSV, so the table importer decides last.
    return column_fault([header for header in table_columns(source) if header.strip()]) is None


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    return as_scores(source, read_table(source, sheet=options.sheet), options)
