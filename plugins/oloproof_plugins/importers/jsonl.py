"""Scores files as JSON Lines, or as a JSON array of rows."""

import re
from array import array
from collections.abc import Iterator
from typing import Any

import polars as pl

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_core.kit import column_fault, table_columns, table_format

_TEXT = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})*"|0|-?[1-9][0-9]{0,15}'
_NUMBER = r"-?[0-9][0-9.eE+-]*"
_PLAIN: dict[str, tuple[type[pl.DataType], str]] = {
    **dict.fromkeys(("case_id", "criterion", "judge", "judge_version"), (pl.String, _TEXT)),
    **dict.fromkeys(("repeat", "cluster", "better", "rubric", "preferred"), (pl.String, _TEXT)),
    **dict.fromkeys(("score", "score_min", "score_max"), (pl.Float64, _NUMBER)),
    "passed": (pl.Boolean, "true|false"),
}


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
    """polars is quick, but drops unknown keys and coerces types, so it gets only plain rows."""
    with source.open() as file:
        data = file.read()
    if not data.isascii():
        data = source.text().encode()
    tags = re.findall(r'"(tag_[a-z0-9_]+)":', source.opening.partition("\n")[0])
    keys = _PLAIN | dict.fromkeys(tags, (pl.String, _TEXT))
    if b'"inf"' in data:
        keys["score_max"] = (pl.String, f'"inf"|{_NUMBER}')
    pair = "|".join(f'"{key}": ?(?:null|{value})' for key, (_, value) in keys.items())
    key_twice = "^.*(?:" + "|".join(f'"{key}":.*"{key}":' for key in keys) + ")"
    try:
        line = pl.first().str
        plain = line.contains(rf"^\{{(?:(?:{pair})(?:, ?)?)+\}}\r?$") & ~line.contains(key_twice)
        if not pl.scan_lines(data).select(plain.all()).collect().item():
            return None
        frame = pl.read_ndjson(data, schema={key: dtype for key, (dtype, _) in keys.items()})
    except pl.exceptions.PolarsError:
        return None
    used = [
        c.name
        for c in frame
        if c.null_count() < frame.height or f'"{c.name}"'.encode() in data[:4096]
    ]
    return frame.select(used)
