"""The tags and amounts that a user asks of an export. None is read unasked."""

import math
from collections.abc import Iterable, Mapping

import polars as pl

from oloproof_core.errors import OloproofError, quote, suggest
from oloproof_core.importing.export_cases import LONGEST_NAME, flattened, is_name
from oloproof_core.importing.export_criteria import criterion_name
from oloproof_core.interface import option
from oloproof_core.scores.columns import TAG
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.source import Source

_NAMES_OFFERED = 200
_LARGEST_AMOUNT = 1e100


class ExportExtras:
    """Each try's value of every tag and amount in the options."""

    def __init__(self, source: Source, options: ImportOptions) -> None:
        self._source = source
        self._tags: dict[str, dict[int, str]] = {key: {} for key in options.tags}
        self._amounts: dict[str, dict[int, float]] = {key: {} for key in options.amounts}
        self._tags_seen: set[str] = set()
        self._amounts_seen: set[str] = set()

    @property
    def amount_names(self) -> list[str]:
        """The criteria that the amounts become."""
        return [criterion_name(key) for key in self._amounts]

    def add_tags(self, case: int, tags: Mapping[str, object]) -> None:
        """Keep this try's value of each tag that was asked for."""
        if not self._tags:
            return
        known = flattened(tags)
        for key, values in self._tags.items():
            if text := tag_text(known.get(key)):
                values[case] = text
        if len(self._tags_seen) < _NAMES_OFFERED:
            self._tags_seen.update(key for key, value in known.items() if _is_plain(value))

    def add_amounts(self, case: int, amounts: Mapping[str, object]) -> None:
        """Keep this try's value of each amount that was asked for."""
        for key, value in amounts.items() if self._amounts else ():
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if is_number and 0 <= value < _LARGEST_AMOUNT:  # type: ignore[operator]
                self._amounts_seen.add(key)
                if key in self._amounts:
                    self._amounts[key][case] = float(value)  # type: ignore[arg-type]

    def amount_rows(self, tries: int) -> list[pl.DataFrame]:
        """For each amount, a row for every try. One that the tool did not measure is unscored."""
        frames = []
        for key, values in self._amounts.items():
            if not values:
                raise self._lacks("amounts", key, self._amounts_seen)
            frames.append(
                pl.DataFrame({"value": _by_try(values, tries, pl.Float64)}).with_columns(
                    case=pl.int_range(tries, dtype=pl.UInt32),
                    criterion=pl.lit(criterion_name(key)),
                    score_min=0.0,
                    score_max=math.inf,
                )
            )
        return frames

    def tag_columns(self, tries: int) -> list[pl.Series]:
        """For each tag, a column with every try's value."""
        for key, values in self._tags.items():
            if not values:
                raise self._lacks("tags", key, self._tags_seen)
        return [
            _by_try(values, tries, pl.String).alias(TAG + key) for key, values in self._tags.items()
        ]

    def _lacks(self, keyword: str, key: str, seen: Iterable[str]) -> OloproofError:
        names = sorted(filter(is_name, seen))
        hint = suggest(key, names) if names else "It records none."
        return self._source.error(f"no case has {quote(key)} for {option(keyword)}. {hint}")


def tag_text(value: object) -> str | None:
    """Any JSON value as a tag's value. A list of names is joined, and other structure hashed."""
    if value in (None, "", [], {}) or value != value:
        return None
    if isinstance(value, list) and all(map(is_name, value)):
        value = "+".join(sorted(value))
    if not _is_plain(value):
        return hashed_id(value)
    text = str(value).encode(errors="replace").decode()
    return text if len(text) <= LONGEST_NAME else hashed_id(text)


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _by_try(values: Mapping[int, object], tries: int, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series(list(map(values.get, range(tries))), dtype=dtype)
