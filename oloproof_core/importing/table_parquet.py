"""Parquet as a table, within the limits once it is unpacked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl

from oloproof_core._util.limits import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS
from oloproof_core.importing.table import MAX_COLUMNS, TOO_WIDE, Table
from oloproof_core.importing.table_objects import unnested
from oloproof_core.scores.source import Source


def columns(source: Source) -> list[str]:
    with _scanned(source) as scan:
        return scan.collect_schema().names()


def read(source: Source, skip: Callable[[str], bool]) -> Table:
    with _scanned(source) as scan:
        # Both come from the footer, so a huge table is never unpacked.
        if len(names := scan.collect_schema().names()) > MAX_COLUMNS:
            raise source.error(TOO_WIDE)
        if scan.select(pl.len()).collect().item() > MAX_ROWS:
            raise source.error(TOO_MANY_ROWS)
        wanted = scan.select(pl.nth([i for i, name in enumerate(names) if not skip(name)]))
        return Table(unnested(_within_size_limit(source, wanted)))


@contextmanager
def _scanned(source: Source) -> Iterator[pl.LazyFrame]:
    try:
        with source.open() as file:
            yield pl.scan_parquet(file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise source.error("it is damaged or truncated Parquet. Export it again.") from None


def _within_size_limit(source: Source, scan: pl.LazyFrame) -> pl.DataFrame:
    """A small file can repeat a long text millions of times, which its footer does not show."""
    texts = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    lengths = texts.cast(pl.String).str.len_bytes().cast(pl.Int64).sum()
    batches, size = [scan.clear().collect()], 0
    for batch in scan.collect_batches():
        size += sum(column.item() for column in batch.select(lengths))
        size += int(batch.select(~texts).estimated_size())
        if size > MAX_FILE_BYTES:
            raise source.error(f"decompressed, {TOO_LARGE}")
        batches.append(batch)
    return pl.concat(batches)
