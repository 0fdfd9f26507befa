"""Scores files as CSV, with any common separator."""

from oloproof_core import (
    Imported,
    ImportOptions,
    Source,
    check_is_text,
    column_fault,
    find_header,
    hookimpl,
    read_table,
)


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if source.opening.startswith(("{", "[")) and '"' in source.opening[:200].partition("]")[0]:
        return False
    check_is_text(source)
    header = find_header(source.opening)
    if header is None:
        return False
    if "criterion" not in header.names:
        # Only a near miss, since a vendor's own CSV may have a case_id too.
        raise source.error(str(column_fault(header.cells)), f"row {header.row}")
    return True


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    table = read_table(source)
    if fault := column_fault(table.frame.columns):
        raise source.error(fault, f"row {table.header.row}")
    return Imported(table.frame, table.place)
