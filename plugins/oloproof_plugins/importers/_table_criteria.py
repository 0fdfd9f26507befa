"""Which columns of a table are criteria, and of what kind."""

import math
from dataclasses import dataclass

import polars as pl

from oloproof_core import ImportOptions, Source, hashed_id, kit
from oloproof_core.kit import Table, option, quote_name, retry
from oloproof_plugins.importers import _table_names as names
from oloproof_plugins.importers._table_values import Values, values_of

_ROUNDING = 1e-6
_STRAYS_LISTED = 10
_USUAL_SCALES = ((1, 5), (0, 5), (0, 10), (0, 100), (-1, 1))


@dataclass(frozen=True)
class Column:
    """A column that is read as a criterion."""

    name: str
    kind: kit.Kind
    values: Values
    scale: tuple[float, float] | None = None


class Criteria:
    """Sorts a table's columns into criteria and those left out."""

    def __init__(self, source: Source, table: Table, options: ImportOptions) -> None:
        self._source, self._table, self._options = source, table, options
        headers = table.frame.columns
        self._metrics = {kit.criterion_meant(key, headers) for key in options.metrics}
        self._amounts = {kit.criterion_meant(key, headers) for key in options.amounts}
        self._scales = {kit.criterion_meant(key, headers): s for key, s in options.scales.items()}
        self.columns: dict[str, Column] = {}
        self.left_out: dict[str, str] = {}
        self.content: list[str] = []
        self.blank: list[str] = []
        self.others: list[str] = []
        """Headers of the columns that are neither criteria, content nor empty."""
        self.likely_scales: dict[str, tuple[float, float]] = {}
        """For each column that was left out for want of a scale."""

    def add(self, header: str) -> None:
        named = header in self._metrics or header in self._amounts or header in self._scales
        name = self._name(header, named)
        if not named and names.is_content(header):
            self.content.append(header)
        elif not named and self._options.metrics and not self._is_amount(header):
            self.others.append(header)
        elif column := self._read(header, name, values_of(self._table.frame[header]), named):
            if name in self.columns:
                raise self._table.header_error(
                    self._source,
                    f"two columns would both be the criterion {quote_name(name)}. Rename one.",
                )
            self.columns[name] = column

    def _name(self, header: str, named: bool) -> str:
        """A header that reads as a sentence may be a prompt, unless the user typed it."""
        if named or kit.is_showable(header):
            return kit.criterion_name(header) or hashed_id(header)
        return hashed_id(header.strip())

    def _is_amount(self, header: str) -> bool:
        guessed = not self._options.amounts and header not in self._scales
        return header in self._amounts or (guessed and names.is_amount(header))

    def _read(self, header: str, name: str, values: Values, named: bool) -> Column | None:
        if not named and not self._holds_scores(header, name, values):
            return None
        self._check_cells(name, values, named)
        if values.kind == "preference":
            return Column(name, "preference", values)
        if values.kind == "verdict":
            return Column(name, "pass_fail", values)
        if self._is_amount(header):
            return Column(name, "amount", values, (0.0, math.inf))
        if header in self._scales:
            return Column(name, "score", values, self._scales[header])
        if values.kind == "blank" or values.is_binary:
            return Column(name, "pass_fail", values)
        if _within_one(values):
            return Column(name, "score", values, (0.0, 1.0))
        raise self._source.error(
            f"{quote_name(name)} has numbers outside 0 to 1. Give the range that it can take. "
            + retry(("scales", name, *_likely_scale(values)))
        )

    def _holds_scores(self, header: str, name: str, values: Values) -> bool:
        """Whether a column that nobody named is a criterion. If not, note why."""
        if values.kind == "blank":
            self.blank.append(name)
            return False
        why = None
        if names.is_setting(header) or names.is_id(header) or names.is_system(header):
            if values.kind in ("number", "verdict"):
                why = (
                    "its name is that of an id or a setting. If it is a score, give "
                    f"{option('metrics', name)}."
                )
        elif values.kind == "text":
            if self._is_amount(header):
                why = "its cells are text. Write each as a number, without its unit."
            elif values.has_values:
                why = "most of its cells are text. If it is a score, blank those cells."
        elif values.kind == "preference":
            # A column that says `baseline` may well name the system.
            if (
                names.is_preference(header)
                or values.cells.n_unique() > 2
                or not self._names_sides(header)
            ):
                return True
        elif values.kind == "verdict" or self._is_amount(header):
            return True
        elif values.strays is not None:
            return True  # So that it is refused by row.
        elif names.is_amount(header):
            why = f"{option('amounts')} does not name it."
        elif _within_one(values):
            return True
        else:
            self.likely_scales[name] = _likely_scale(values)
            scale = ("scales", name, *self.likely_scales[name])
            why = (
                f"it has numbers outside 0 to 1. Give its range, such as {option(*scale)}, or "
                f"{option('amounts', name)}."
            )
        self.others.append(header)
        if why:
            self.left_out[name] = f"Left out {name}: {why}"
        return False

    def _names_sides(self, header: str) -> bool:
        return bool(
            self._table.frame[header].cast(pl.String).str.contains("(?i)baseline|candidate").any()
        )

    def _check_cells(self, name: str, values: Values, named: bool) -> None:
        """A stray cell may be an answer, so it is never quoted."""
        if values.kind == "text":
            raise self._source.error(
                f"{quote_name(name)} holds mostly text, where numbers or verdicts are needed. "
                "Name another column."
            )
        if values.strays is not None:
            rows = values.strays.arg_true()
            why = (
                f"{quote_name(name)} is no {values.kind} here, unlike most of its column. Correct "
                "the cell, or leave it blank."
            )
            if values.kind == "number":
                why += " Write a number with no unit or thousands separator."
            if not named:
                why += f" If it is no score, name those that are with {option('metrics', 'KEY')}."
            places = map(self._table.place, rows.head(_STRAYS_LISTED))
            raise kit.refusal([str(self._source.error(why, place)) for place in places], len(rows))


def _within_one(values: Values) -> bool:
    low, high = values.ends
    return low >= -_ROUNDING and high <= 1 + _ROUNDING


def _likely_scale(values: Values) -> tuple[float, float]:
    low, high = values.ends
    for scale in _USUAL_SCALES:
        if scale[0] <= low and high <= scale[1]:
            return scale
    low, high = max(low, -1e15), min(high, 1e15)
    return min(math.floor(low), 0), math.ceil(high)
