"""Scores files as CSV, with any common separator."""

import re

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_core.kit import check_is_text, column_fault, find_header, read_table

_JSON = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if source.path.is_dir() or _JSON.match(source.opening):
        return False
    check_is_text(source)
    header = find_header(source.opening)
    if header is None:
        if source.name.lower().endswith((".csv", ".tsv")):
            raise source.error(
                "unknown format: found no header row with a case_id column at the top. "
                "A scores file has one row per case and criterion: case_id, criterion, and score "
                "or passed. Reshape a wide table with melt or unpivot."
            )
        return False
    # Other columns make only a near miss, since a vendor's own CSV may have a case_id too.
    named = [cell for cell in header.cells if not re.fullmatch(r"\s*|Unnamed: [1-9]\d*", cell)]
    if fault := column_fault(named):
        raise source.error(fault, f"row {header.row}")
    return True


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    table = read_table(source)
    if fault := column_fault(table.frame.columns):
        raise source.error(fault, f"row {table.header.row}")
    return Imported(table.frame, table.place)
