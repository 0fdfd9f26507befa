"""A table that is a scores file, perhaps with more columns that the user has named."""

import polars as pl

from oloproof_core.importing.table import Table
from oloproof_core.scores.columns import TAG, column_fault, column_name, is_column
from oloproof_core.scores.imported import Imported, ImportOptions
from oloproof_core.scores.scales import criterion_meant
from oloproof_core.scores.source import Source


def as_scores(source: Source, table: Table, options: ImportOptions) -> Imported:
    """The table's rows as they stand. A column that nobody named refuses it."""
    frame = table.frame.drop("__index_level_0__", strict=False)
    extra = [header for header in frame.columns if not is_column(column_name(header))]
    keys = {name: getattr(options, name) for name in ("case_id", "repeat", "cluster", "system")}
    keys |= {TAG + column_name(key): key for key in options.tags}
    layout = {
        name: found for name, key in keys.items() if key and (found := criterion_meant(key, extra))
    }
    named = {name: frame[header] for name, header in layout.items()}
    systems = named.pop("system", None)
    frame = frame[[header for header in frame.columns if header not in layout.values()]]
    if fault := column_fault([*frame.columns, *named]):
        raise table.header_error(source, fault)
    if table.sheet is not None:
        layout["sheet"] = table.sheet
    rows = pl.DataFrame({**frame.to_dict(), **named})
    return Imported(rows, table.place, layout=layout, systems=systems)
