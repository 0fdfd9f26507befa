"""Reads a table's cells as people type them, and collects what is wrong by row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from oloproof_core.errors import FAULTS_LISTED, quote, refusal
from oloproof_core.intervals import Floats, Indices, Mask
from oloproof_core.limits import MAX_NAME_LENGTH

BLANKS = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")
_VERDICTS = {
    **dict.fromkeys(("true", "pass", "passed", "yes", "1", "1.0", "1,0"), 1.0),
    **dict.fromkeys(("false", "fail", "failed", "no", "0", "0.0", "0,0"), 0.0),
    **dict.fromkeys(BLANKS, np.nan),
}
_LIKE_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class Names:
    """A text column as indices into its sorted distinct values. A blank is the empty text."""

    codes: Indices
    values: pl.Series

    def __getitem__(self, row: int) -> str:
        return str(self.values[int(self.codes[row])])

    def where(self, test: pl.Series) -> Mask:
        """The rows whose value passes a test that was made on `values`."""
        return test.to_numpy()[self.codes]

    @property
    def texts(self) -> list[str]:
        return self.values.gather(self.codes).to_list()

    @property
    def blank(self) -> Mask:
        return self.where(self.values == "")


class Cells:
    """A table under inspection. A column that it lacks reads as blank."""

    def __init__(self, frame: pl.DataFrame, file: str, place: Callable[[int], str]) -> None:
        self.frame, self.file, self.place = frame, file, place
        self._faults: list[tuple[int, str]] = []
        self._fault_count = 0

    def refuse(self, rows: Mask | Indices, why: str | Callable[[int], str]) -> None:
        found = np.flatnonzero(rows) if rows.dtype == bool else np.sort(rows)
        self._fault_count += len(found)
        for row in found[:FAULTS_LISTED].tolist():
            self._faults.append((row, why if isinstance(why, str) else why(row)))

    def raise_faults(self) -> None:
        if self._faults:
            faults = sorted(self._faults, key=lambda fault: fault[0])
            lines = [f"{self.file}, {self.place(row)}: {why}" for row, why in faults]
            raise refusal(lines, self._fault_count)

    def names(self, column: str, *, blanks: bool = False, required: bool = False) -> Names:
        """Trimmed text in NFC. With `blanks`, spellings such as `NA` count as empty."""
        names = self._coded(column, blanks)
        for test, why in (
            (
                names.values.str.len_chars() > MAX_NAME_LENGTH,
                f"is longer than the limit of {MAX_NAME_LENGTH} characters. Use a short id.",
            ),
            (names.values.str.contains("\0", literal=True), "holds a NUL character. Remove it."),
            ((names.values == "") & required, "is blank. Every row needs one."),
        ):
            if test.any():
                self.refuse(names.where(test), f"{column} {why}")
        return names

    def verdicts(self, column: str) -> Floats:
        """1 for a pass, 0 for a fail and NaN for a blank."""
        words = self._coded(column, blanks=False)
        lowered = words.values.str.to_lowercase()
        verdicts = lowered.replace_strict(_VERDICTS, default=-1.0).to_numpy()[words.codes]
        self.refuse(
            verdicts == -1,
            lambda row: f"{column} {quote(words[row])} is no verdict. Use pass, fail or a blank.",
        )
        return verdicts

    def numbers(self, column: str, ceiling: Floats | float = 0.0) -> Floats:
        """Finite numbers, NaN for a blank. Under `ceiling`, 1,234 might mean 1234."""
        if column not in self.frame:
            return np.full(self.frame.height, np.nan)
        cells = self.frame[column]
        cells = cells if cells.dtype in (pl.Float64, pl.Int64) else cells.cast(pl.String)
        parsed = cells.cast(pl.Float64, strict=False)
        if parsed.null_count() > cells.null_count():
            parsed = self._typed_numbers(column, cells.str.strip_chars(), ceiling)
        # Adding zero turns -0.0 into 0.0, so that both give one run id.
        numbers: Floats = parsed.to_numpy() + 0.0
        self.refuse(np.isinf(numbers), f"{column} is infinite. Use a finite number or a blank.")
        return numbers

    def _typed_numbers(self, column: str, cells: pl.Series, ceiling: Floats | float) -> pl.Series:
        plain = cells.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])
        parsed = plain.cast(pl.Float64, strict=False)
        unread = parsed.is_null() & ~cells.str.to_lowercase().is_in(BLANKS)
        self.refuse(
            unread.fill_null(False).to_numpy(),
            lambda row: f"{column} {quote(cells[row])} is not a number. Write it like 0.85.",
        )
        comma = cells.str.contains(",", literal=True).fill_null(False).to_numpy()
        doubtful = cells.str.contains(_LIKE_THOUSANDS).fill_null(False).to_numpy()
        # Other cells show which mark is the decimal one; only the other can mean thousands.
        suspect = ~comma if (comma & ~doubtful).any() else comma
        self.refuse(
            doubtful & suspect & (np.abs(parsed.to_numpy()) * 1000 <= ceiling),
            lambda row: (
                f"{column} '{cells[row]}' may hold a thousands separator. Remove it, "
                "or write every decimal with a point."
            ),
        )
        return parsed

    def _coded(self, column: str, blanks: bool) -> Names:
        if column not in self.frame:
            return Names(np.zeros(self.frame.height, np.int32), pl.Series([""]))
        cells = self.frame[column]
        cells = (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)
        cells = cells.fill_null("")
        # Cleaning only the distinct values keeps a repetitive column nearly free.
        distinct = cells.unique()
        clean = distinct.str.strip_chars().str.normalize("NFC")
        if blanks:
            clean = clean.set(clean.str.to_lowercase().is_in(BLANKS), "")
        if len(clean) == 1:
            return Names(np.zeros(len(cells), np.int32), clean)
        table = pl.DataFrame({column: distinct, "clean": clean}).sort("clean")
        lookup = table.select(column, code=pl.col("clean").rle_id().cast(pl.Int32))
        codes = cells.to_frame().join(lookup, on=column, how="left", maintain_order="left")
        return Names(codes["code"].to_numpy(), table["clean"].filter(_starts(lookup["code"])))


def _starts(codes: pl.Series) -> Mask:
    return np.diff(codes.to_numpy(), prepend=-1) != 0
