"""Scores files as Parquet."""

from contextlib import suppress

import polars as pl

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_core.kit import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS, column_fault

_PANDAS_INDEX = "__index_level_0__"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if not source.head.startswith(b"PAR1"):
        return False
    # Other columns make only a near miss, since a tool's export may be Parquet too.
    with (
        suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError),
        source.open() as file,
    ):
        names = [name for name in pl.read_parquet_schema(file) if name != _PANDAS_INDEX]
        if fault := column_fault(names):
            raise source.error(fault)
    return True


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    try:
        with source.open() as file:
            scan = pl.scan_parquet(file).drop(_PANDAS_INDEX, strict=False)
            # Both come from the footer, so neither content nor a huge table is ever unpacked.
            if fault := column_fault(scan.collect_schema().names()):
                raise source.error(fault)
            if scan.select(pl.len()).collect().item() > MAX_ROWS:
                raise source.error(TOO_MANY_ROWS)
            return Imported(_within_size_limit(source, scan))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise source.error("it is damaged or truncated Parquet. Export it again.") from None


def _within_size_limit(source: Source, scan: pl.LazyFrame) -> pl.DataFrame:
    """A small file can repeat a long text millions of times, which its footer does not show."""
    texts = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    lengths = texts.cast(pl.String).str.len_bytes().cast(pl.Int64).sum()
    batches, size = [scan.clear().collect()], 0
    for batch in scan.collect_batches():
        size += sum(column.item() for column in batch.select(lengths))
        if size > MAX_FILE_BYTES:
            raise source.error(f"decompressed, {TOO_LARGE}")
        batches.append(batch)
    return pl.concat(batches)
