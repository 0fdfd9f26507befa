"""What a column of a table holds, judged by its cells."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from oloproof_core.kit import BLANKS, VERDICTS

_ERROR_CELL = r"^(#(div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|error!)|err:\d{3})$"
_LONGEST_VALUE = 40
_MARKS = {
    **dict.fromkeys(("correct", "wahr", "vrai", "verdadero", *"✓✔✅"), "true"),
    **dict.fromkeys(("incorrect", "wrong", "falsch", "faux", "falso", *"✗✘❌"), "false"),
}
_PREFERENCES = {
    **dict.fromkeys(("candidate", "win"), "candidate"),
    **dict.fromkeys(("baseline", "loss"), "baseline"),
    "tie": "tie",
}


@dataclass(frozen=True)
class Values:
    """A column's cells. `kind` is what most of those that are not blank hold."""

    kind: Literal["blank", "text", "number", "verdict", "preference"]
    cells: pl.Series
    """Numbers or Booleans where that loses nothing, and otherwise text for the core to check."""
    numbers: pl.Series | None = None
    strays: pl.Series | None = None
    """Which rows hold something else, if any do."""
    has_values: bool = True

    @property
    def ends(self) -> tuple[float, float]:
        numbers = self.cells if self.numbers is None else self.numbers
        return float(numbers.min()), float(numbers.max())  # type: ignore[arg-type]

    @property
    def is_binary(self) -> bool:
        return self.numbers is not None and bool(((self.numbers == 0) | (self.numbers == 1)).all())


def values_of(cells: pl.Series) -> Values:
    filled = len(cells) - cells.null_count()
    if not filled:
        return Values(
            "blank",
            cells.cast(pl.Boolean, strict=False) if cells.dtype == pl.Null else _nulls(cells),
        )
    if cells.dtype == pl.Boolean:
        return Values("verdict", cells)
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Categorical, pl.Enum)):
        return Values("text", cells, has_values=False)
    # Through text, the 32-bit 0.1 is the 0.1 that a CSV file of it holds.
    cells = cells if cells.dtype in (pl.Float64, pl.Int64) else cells.cast(pl.String)
    if cells.dtype == pl.String and not (cells.str.len_bytes() <= _LONGEST_VALUE).any():
        return Values("text", cells, has_values=False)
    if cells.dtype == pl.String and (usual := _as_true_and_false(cells)) is not None:
        return Values("verdict", usual)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        numbers = numbers.fill_nan(None)
        if cells.dtype == pl.String and _groups_thousands_by_points(cells):
            return Values("number", numbers, numbers, cells.str.contains(r"\.").fill_null(False))
        if (infinite := numbers.is_infinite().fill_null(False)).any():
            return Values("number", numbers, numbers, infinite)
        return (
            Values("number", numbers, numbers)
            if numbers.count()
            else Values("blank", _nulls(cells))
        )
    return _typed(cells)


def _as_true_and_false(cells: pl.Series) -> pl.Series | None:
    """The commonest column of words, as polars, pandas or a spreadsheet writes it, read quickly."""
    for true, false in (("true", "false"), ("True", "False"), ("TRUE", "FALSE")):
        if cells[0] in (true, false) and ((passed := cells == true) | (cells == false)).all():
            return passed
    return None


def _groups_thousands_by_points(cells: pl.Series) -> bool:
    """`1.200` beside `950`: a program that pads decimals with zeros would write `950.000`."""
    whole, grouped = r"[1-9]\d{0,2}", r"[1-9]\d{0,2}\.\d{3}"
    return (
        all(part.str.contains(f"^(0|{whole}|{grouped})$").all() for part in (cells.head(), cells))
        and cells.str.contains(f"^{whole}$").any()
        and cells.str.contains(r"\.\d\d0$").any()
    )


def _nulls(cells: pl.Series) -> pl.Series:
    return pl.repeat(None, len(cells), dtype=pl.Boolean, eager=True)


def _typed(cells: pl.Series) -> Values:
    """Each distinct spelling is read once, since such a column repeats a few."""
    long = (cells.str.len_bytes() > _LONGEST_VALUE).fill_null(False)
    short = cells.set(long, "text") if long.any() else cells
    categories = pl.Categories.random()
    coded = short.cast(pl.Categorical(categories))
    rows = coded.to_physical()
    words = categories.to_series().str.strip_chars().str.to_lowercase()
    words = words.set(words.is_in(BLANKS) | words.str.contains(_ERROR_CELL), None)
    if not words.count():
        return Values("blank", _nulls(cells))
    words = words.str.strip_prefix("$").str.strip_suffix("\N{VARIATION SELECTOR-16}")
    # Beside other words, such as `partial`, these are categories.
    if words.drop_nulls().is_in(list(_MARKS)).all():
        words = words.replace(_MARKS)
    digits = words.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"]).str.replace(
        r"\s*%$", "e-2"
    )
    numbers = digits.cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    binary = words.str.replace(r"^([01])[.,]0+$", "$1")
    verdicts = binary.replace_strict(VERDICTS, default=None, return_dtype=pl.Float64)
    choices = words.replace_strict(_PREFERENCES, default=None, return_dtype=pl.String)
    readings = [
        Values("number", words.gather(rows), numbers.gather(rows)),
        Values("verdict", (verdicts == 1).gather(rows)),
        Values("preference", choices.gather(rows)),
    ]
    read = [each.cells if each.numbers is None else each.numbers for each in readings]
    best = max(range(len(readings)), key=lambda index: read[index].count())
    filled = readings[0].cells.is_not_null()
    if 2 * read[best].count() <= filled.sum():
        return Values("text", cells, has_values=read[best].count() > 0)
    strays = filled & read[best].is_null()
    found = readings[best]
    return Values(found.kind, found.cells, found.numbers, strays if strays.any() else None)
