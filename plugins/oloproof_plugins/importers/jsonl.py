"""Scores files as JSON Lines, or as a JSON array of rows."""

import re
from array import array
from collections.abc import Iterator
from typing import Any

from oloproof_core import Imported, ImportOptions, Source, hookimpl

_FLAT_FIRST_ROW = re.compile(
    r'\[?\s*\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*?"\s*case[_ -]id\s*"\s*:', re.I
)


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if re.fullmatch(r"\[\s*\]\s*", source.opening):
        raise source.error("it has no rows. Check that the evaluation ran.")
    return bool(_FLAT_FIRST_ROW.match(source.opening))


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    if source.opening.startswith("["):
        return Imported(source.json())
    lines = array("L")

    def rows() -> Iterator[Any]:
        for number, row in source.json_lines():
            lines.append(number)
            yield row

    return Imported(rows(), lambda index: f"row {lines[index]}")
