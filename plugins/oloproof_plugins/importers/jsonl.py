"""Scores files as JSON Lines, or as a JSON array of rows."""

import codecs
import re
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

import polars as pl

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_core.kit import column_fault, table_columns, table_format

_TEXTS = (
    *("case_id", "criterion", "judge", "judge_version"),
    *("repeat", "cluster", "better", "rubric", "preferred"),
)
_PART_BYTES = 1024**2


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if re.fullmatch(r"\[\s*\]\s*", source.opening):
        raise source.error("it has no rows. Check that the evaluation ran.")
    if table_format(source) != "json":
        return False
    # A first row that was not scored may have no key for its value.
    keys = table_columns(source)
    return column_fault(keys) is None or column_fault([*keys, "score"]) is None


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    if source.opening.startswith("["):
        source.check_row_limit(b"},", other_rows=-1)  # No comma follows the last row.
        return Imported(source.json(unique_keys=True))
    source.check_row_limit(b"\n")
    if (frame := _read_if_plain(source)) is not None:
        return Imported(frame)
    lines = array("L")

    def rows() -> Iterator[Any]:
        for number, row in source.json_lines(unique_keys=True):
            lines.append(number)
            yield row

    return Imported(rows(), lambda index: f"row {lines[index]}")


def _read_if_plain(source: Source) -> pl.DataFrame | None:
    """polars is quick, but drops unknown keys and coerces types, so msgspec vets each row first."""
    tags = [key for key in table_columns(source) if re.fullmatch(r"tag_[a-z0-9_]+", key)]
    texts, numbers = [*_TEXTS, *tags], ["score", "score_min", "score_max"]
    schema = dict.fromkeys(texts, pl.String()) | dict.fromkeys(numbers, pl.Float64())

    def parse(rows: bytes) -> pl.DataFrame:
        endless = {"score_max": pl.String()} if b'"inf"' in rows else {}
        return pl.read_ndjson(rows, schema={**schema, **endless, "passed": pl.Boolean()})

    try:
        with ThreadPoolExecutor(1) as beside:  # One part is parsed while the next is vetted.
            frame = pl.concat(beside.map(parse, _vetted(source, texts)), how="vertical_relaxed")
    except ValueError:
        return None
    return frame.select(
        c.name for c in frame if c.null_count() < len(c) or f'"{c.name}"' in source.opening
    )


def _vetted(source: Source, texts: list[str]) -> Iterator[bytes]:
    """The file in parts, or `ValueError` at an unknown key, a wrong type or a misplaced row."""
    import msgspec

    kinds: dict[str, Any] = {
        **dict.fromkeys(texts, str | Annotated[int, msgspec.Meta(gt=-(10**16), lt=10**16)]),
        "score": float,
        "score_min": float,
        "score_max": float | Literal["inf"],
        "passed": bool,
    }
    fields = [(key, kind | None, msgspec.UNSET) for key, kind in kinds.items()]
    row = msgspec.defstruct("Row", fields, forbid_unknown_fields=True, gc=False)
    decoder, encoder = msgspec.json.Decoder(row), msgspec.json.Encoder()
    with source.open() as file:
        while part := file.read(_PART_BYTES) + file.readline():
            try:
                rows = decoder.decode_lines(part.removeprefix(codecs.BOM_UTF8))
            except msgspec.DecodeError as error:
                raise ValueError from error
            again = encoder.encode_lines(rows)
            lines = part.count(b"\n") + (not part.endswith(b"\n"))
            # A key that occurs twice is written back only once.
            if len(rows) != lines or again.count(b'"') != part.count(b'"'):
                raise ValueError
            yield again
