"""Reads a table's cells as people type them, and collects what is wrong by row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Indices, Mask, run_starts
from oloproof_core._util.limits import MAX_NAME_LENGTH
from oloproof_core.errors import FAULTS_LISTED, quote_value, refusal
from oloproof_core.scores.columns import PREFERENCES, TAG
from oloproof_core.scores.hashes import HASHED, HASHED_CHECKS, hashed_id

BLANKS = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")
VERDICTS = {
    **dict.fromkeys(("true", "t", "pass", "passed", "yes", "y", "1"), 1.0),
    **dict.fromkeys(("false", "f", "fail", "failed", "no", "n", "0"), 0.0),
    **dict.fromkeys(BLANKS, np.nan),
}
_ID_COLUMNS = ("case_id", "cluster")
_WHOLE_FLOAT = r"^(-?\d+)\.0$"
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

    def hashed(self, test: pl.Series) -> "Names":
        """The same column, with a hash in place of each value that passes the test."""
        if not test.any():
            return self
        hashes = [hashed_id(text) for text in self.values.filter(test)]
        names = _cleaned(self.values.clone().scatter(test.arg_true(), hashes), blanks=False)
        return Names(names.codes[self.codes], names.values)

    def spelt_alike(self) -> "Names":
        """The same column, with the commonest spelling of values that differ only in case."""
        folded = self.values.str.normalize("NFKC").str.to_lowercase()
        if folded.is_unique().all():
            return self
        uses = pl.DataFrame(
            {"folded": folded, "uses": np.bincount(self.codes, minlength=len(folded))}
        )
        commonest = pl.col("index").get(pl.col("uses").arg_max()).over("folded")
        codes = uses.with_row_index().select(commonest).to_series().to_numpy()
        return Names(codes.astype(np.int32)[self.codes], self.values)

    def blanked(self, rows: Mask) -> "Names":
        """The same column, with these rows blank."""
        if self.values[0] == "":
            return Names(np.where(rows, 0, self.codes), self.values)
        return Names(np.where(rows, 0, self.codes + 1), pl.concat([pl.Series([""]), self.values]))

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
        return self.checked(column, self.coded(column, blanks), required=required)

    def checked(self, column: str, names: Names, *, required: bool = False) -> Names:
        """The same names, after noting each that is too long, damaged or missing."""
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

    def hashes(self, column: str) -> Names:
        """A column that may hold content: each cell that is not yet a hash becomes one."""
        names = self.coded(column, blanks=True)
        return names.hashed(~names.values.str.contains(f"^({HASHED})?({HASHED_CHECKS})?$"))

    def verdicts(self, column: str) -> Floats:
        """1 for a pass, 0 for a fail and NaN for a blank."""
        if self.frame.schema.get(column) == pl.Boolean:
            return self.frame[column].cast(pl.Float64).to_numpy(writable=True)
        words = self.coded(column, blanks=False)
        lowered = words.values.str.to_lowercase().str.replace(r"^([01])[.,]0+$", "$1")
        verdicts = lowered.replace_strict(VERDICTS, default=-1.0).to_numpy()[words.codes]
        self.refuse(
            verdicts == -1,
            lambda row: (
                f"{column} {quote_value(words[row])} is no verdict. Use pass, fail or a blank."
            ),
        )
        return verdicts

    def preferences(self, column: str) -> Floats:
        """1 for the candidate, -1 for the baseline, 0 for a tie and NaN for a blank."""
        words = self.coded(column, blanks=True)
        known = {**PREFERENCES, "": np.nan}
        choices = words.values.str.to_lowercase().replace_strict(known, default=np.inf).to_numpy()
        self.refuse(
            np.isinf(choices)[words.codes],
            lambda row: (
                f"{column} {quote_value(words[row])} is no preference. "
                "Use candidate, baseline, tie or a blank."
            ),
        )
        return choices[words.codes]

    def numbers(
        self, column: str, ceiling: Floats | float = 1.0, *, endless: bool = False
    ) -> Floats:
        """Finite numbers, NaN for a blank. `ceiling` says what 1,234 and 50% might mean.

        With `endless`, a cell may also be positive infinity.
        """
        if column not in self.frame:
            return np.full(self.frame.height, np.nan)
        cells = self.frame[column]
        cells = cells if cells.dtype in (pl.Float64, pl.Int64) else cells.cast(pl.String)
        parsed = cells.cast(pl.Float64, strict=False)
        if parsed.null_count() > cells.null_count():
            parsed = self._typed_numbers(column, cells.str.strip_chars(), ceiling)
        # Adding zero turns -0.0 into 0.0, so that both give one run id.
        numbers = parsed.to_numpy(writable=True)
        numbers += 0.0
        infinite = np.isneginf(numbers) if endless else np.isinf(numbers)
        self.refuse(infinite, f"{column} is infinite. Use a finite number or a blank.")
        return numbers

    def _typed_numbers(self, column: str, cells: pl.Series, ceiling: Floats | float) -> pl.Series:
        plain = cells.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])
        parsed = plain.cast(pl.Float64, strict=False)
        if (percent := plain.str.ends_with("%").fill_null(False)).any():
            parsed = self._percentages(column, plain, ceiling).zip_with(percent, parsed)
        unread = parsed.is_null() & ~cells.str.to_lowercase().is_in(BLANKS)
        self.refuse(
            unread.fill_null(False).to_numpy(),
            lambda row: f"{column} {quote_value(cells[row])} is not a number. Write it like 0.85.",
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

    def _percentages(self, column: str, cells: pl.Series, ceiling: Floats | float) -> pl.Series:
        """50% is 0.5 on a scale up to 1, and 50 on one up to 100."""
        top = np.broadcast_to(ceiling, len(cells))
        self.refuse(
            cells.str.ends_with("%").fill_null(False).to_numpy()
            & (abs(top - 1) > 0)
            & (top != 100),
            f"{column} is a percentage, which is ambiguous on this scale. Write the number itself.",
        )
        digits = cells.str.strip_suffix("%").str.strip_chars()
        # Parsing the exponent gives exactly the number that 0.823 would; dividing does not.
        share = (digits + "e-2").cast(pl.Float64, strict=False)
        return digits.cast(pl.Float64, strict=False).zip_with(pl.Series(top == 100), share)

    def coded(self, column: str, blanks: bool) -> Names:
        """As `names`, but not yet checked."""
        if column not in self.frame:
            return Names(np.zeros(self.frame.height, np.int32), pl.Series([""]))
        cells = self.frame[column]
        if cells.dtype.is_float():
            cells = cells.fill_nan(None).cast(pl.String)
            cells = cells if column == "case_id" else cells.str.strip_suffix(".0")
        cells = cells.cast(pl.String).fill_null("")
        if column in _ID_COLUMNS and (copies := _copies(cells)) > 1:
            names = _cleaned(_whole_numbers(column, cells.head(len(cells) // copies)), blanks)
            return Names(np.tile(names.codes, copies), names.values)
        if column in _ID_COLUMNS:
            return _cleaned(_whole_numbers(column, cells), blanks)
        # Other columns repeat a few values, so only those need cleaning and sorting.
        categories = pl.Categories.random()
        raw = cells.cast(pl.Categorical(categories))
        values = _whole_numbers(column, categories.to_series())
        if column.startswith(TAG):
            # Each format spells a Boolean its own way.
            values = values.str.replace("(?i)^true$", "true").str.replace("(?i)^false$", "false")
        names = _cleaned(values, blanks)
        return Names(names.codes[raw.to_physical().to_numpy()], names.values)


def _copies(cells: pl.Series) -> int:
    """How many times over it lists the same cells, as a table's ids do: once for each criterion."""
    again = (cells == cells[0]).arg_true() if len(cells) else cells
    if len(again) < 2 or len(cells) % again[1]:
        return 1
    period = int(again[1])
    return len(cells) // period if cells.slice(period).equals(cells.head(-period)) else 1


def _whole_numbers(column: str, cells: pl.Series) -> pl.Series:
    """pandas saves `2` as `2.0` when a column has a blank. Undo that.

    A judge's version stays as typed, since validations name it. Pairing sees past its spelling.
    """
    counts = column in (*_ID_COLUMNS, "repeat", "system") or column.startswith(TAG)
    if not counts or not cells.str.contains(r"\.0\s*$").any():
        return cells
    texts = cells.str.strip_chars()
    # Ids such as 1.0 and 1.1 number sections, and stay as they are.
    if column == "case_id" and not (texts.str.contains(_WHOLE_FLOAT) | (texts == "")).all():
        return cells
    return texts.str.replace(_WHOLE_FLOAT, "$1")


def _cleaned(cells: pl.Series, blanks: bool) -> Names:
    texts = cells.str.strip_chars()
    if (texts.str.len_bytes() != texts.str.len_chars()).any():
        texts = texts.str.normalize("NFC")
    if blanks:
        texts = texts.set(texts.str.to_lowercase().is_in(BLANKS), "")
    if len(texts) == 1:
        return Names(np.zeros(1, np.int32), texts)
    ordered = (
        pl.LazyFrame({"text": texts})
        .with_row_index("row")
        .sort("text")
        .with_columns(code=pl.col("text").rle_id())
        .collect()
    )
    codes, ascending = np.empty(len(texts), np.int32), ordered["code"].to_numpy()
    codes[ordered["row"].to_numpy()] = ascending
    return Names(codes, ordered["text"].filter(run_starts(ascending)))
