"""Scores files as Parquet."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_core.kit import as_scores, column_fault, read_table, table_columns, table_format


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return table_format(source) == "parquet" and column_fault(table_columns(source)) is None


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    return as_scores(source, read_table(source), options)
