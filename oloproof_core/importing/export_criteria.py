"""Turns an export's metrics into criteria, or says why one is left out."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from oloproof_core.errors import OloproofError, quote, suggest
from oloproof_core.importing.export_cases import LONGEST_NAME, is_name
from oloproof_core.importing.export_directions import contradicted_directions
from oloproof_core.importing.export_totals import Total
from oloproof_core.interface import option
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.scales import ROUNDING

# A model's name may have spaces, but an address with a password or a query is not one.
_MODEL = re.compile(rf"(?!.*://.*@)\w[\w .:/@+(),-]{{0,{LONGEST_NAME - 1}}}")
# Thai and Lao letters that people type as one, and so would in a rule.
_SPLIT_BY_NFKC = "\u0e33\u0eb3\u0edc\u0edd"
_SCHEMA = pl.Schema(
    {"criterion": pl.String, "score_min": pl.Float64, "score_max": pl.Float64, "better": pl.String}
)


class Instrument(NamedTuple):
    """What a value was measured with. Many values share one."""

    metric: str
    is_verdict: bool
    judge: str | None
    version: str | None
    threshold: float | None
    better: str | None
    deterministic: bool


class Declared:
    """What an export says of its metrics besides their values, by criterion."""

    def __init__(self) -> None:
        self.not_numbers: set[str] = set()
        self.left_out: dict[str, str] = {}
        self.scales: dict[str, tuple[float, float]] = {}
        self.totals: dict[str, list[Total]] = defaultdict(list)


class ExportCriteria:
    """Decides which metrics can be imported, and on what scale."""

    def __init__(
        self,
        instruments: Sequence[Instrument],
        declared: Declared,
        scales: Mapping[str, tuple[float, float]],
        note: Callable[[str], None],
    ) -> None:
        self._instruments, self._declared, self._note = instruments, declared, note
        self._scales = {criterion_name(name): scale for name, scale in scales.items()}
        for name, (low, high) in self._scales.items():
            if not -math.inf < low < high < math.inf:
                raise OloproofError(
                    f"{option('scales')} needs two finite numbers for {quote(name)}, "
                    "LOW below HIGH."
                )
        self._used: dict[str, list[Instrument]] = defaultdict(list)
        for instrument in instruments:
            self._used[criterion_name(instrument.metric)].append(instrument)
        self.deterministic = {
            name
            for name, used in self._used.items()
            if all(each.deterministic and not each.judge for each in used)
        }
        self.left_out: dict[str, str] = {}
        self.unscaled: set[str] = set()
        self.reproduced: dict[str, bool] = {}

    def by_instrument(self) -> pl.DataFrame:
        """A row for each instrument, in their order."""
        return pl.DataFrame(
            [
                (criterion_name(each.metric), _judge(each.judge), _version(each), each.threshold)
                for each in self._instruments
            ],
            schema=dict.fromkeys(["criterion", "judge", "judge_version"], pl.String)
            | {"threshold": pl.Float64},
            orient="row",
        )

    def importable(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row for each criterion that these values allow, with a note on each of the rest."""
        for name, why in self._declared.left_out.items():
            self._leave_out(name, why)
        parts = rows.select("criterion", "case", "value", "threshold").partition_by("criterion")
        rows_of = {part["criterion"][0]: part for part in parts}
        described = [
            self._describe(summary, rows_of)
            for summary in _summaries(rows).iter_rows(named=True)
            if summary["criterion"] not in self._declared.left_out
        ]
        for name in self._declared.totals:
            if name not in self._used and name not in self.left_out:
                self._leave_out(name, "the file states its total, but no case has a value for it.")
        for name in self._scales:
            if name not in self._used and name not in self.left_out:
                hint = suggest(name, filter(is_name, self._used))
                self._note(f"{option('scales')} names no criterion {quote(name)} here. {hint}")
        return pl.DataFrame(list(filter(None, described)), schema=_SCHEMA, orient="row")

    def _describe(
        self, summary: Mapping[str, Any], rows_of: Mapping[str, pl.DataFrame]
    ) -> tuple[str, float | None, float | None, str | None] | None:
        """A criterion's name, scale (none for pass/fail) and direction; None if it is left out."""
        name = summary["criterion"]
        instruments = self._used[name]
        scale = self._scales.get(name) or self._declared.scales.get(name)
        low, high = scale or (0.0, 1.0)
        slack = ROUNDING * (high - low)
        directions = {each.better for each in instruments} - {None}
        better = next(iter(directions), None)
        has_other_values = name in self._declared.not_numbers
        problem = None
        if len({each.metric for each in instruments}) > 1 or summary["doubled"]:
            problem = "several metrics have this name. Give each its own."
        elif len(directions) > 1:
            problem = "higher is better for some of its cases and lower for others."
        elif has_other_values and summary["least"] is None:
            problem = "its values are not numbers."
        elif unreproduced := self._unreproduced_total(name, rows_of[name]):
            problem = unreproduced
        elif (
            summary["least"] is not None
            and not low - slack <= summary["least"] <= summary["most"] <= high + slack
        ):
            self.unscaled.add(name)
            problem = (
                f"it has scores outside {low:g} to {high:g}. "
                f"Give its scale with {option('scales', name, 'LOW', 'HIGH')}."
            )
        if not problem and (verdicts := rows_of.get(f"{name}_passed")) is not None:
            ruled_out = contradicted_directions(rows_of[name], verdicts)
            if better is None and ruled_out == {"higher"} and _has_thresholds(verdicts):
                better = "lower"
            elif (better or "higher") in ruled_out:
                problem = (
                    f"its own verdicts disagree that {better or 'higher'} is better. "
                    f"Use {name}_passed instead."
                )
        if problem or not _fits(name):
            self._leave_out(name, problem or "")
            return None
        if has_other_values:
            self._note(f"Some values of {name} are not numbers, and count as unscored.")
        all_verdicts = summary["binary"] and all(each.is_verdict for each in instruments)
        if all_verdicts and scale is None:
            return name, None, None, better
        return name, low, high, better

    def _unreproduced_total(self, name: str, rows: pl.DataFrame) -> str | None:
        for total in self._declared.totals.get(name, ()):
            problem = total.disagreement(rows)
            self.reproduced[name] = problem is None
            if problem:
                return problem
        return None

    def _leave_out(self, name: str, why: str) -> None:
        if _fits(name):
            self.left_out[name] = f"Left out {name}: {why}"
            self._note(self.left_out[name])
        else:
            self._note("Left out a metric whose name is empty or too long to be a name.")


def _fits(name: str) -> bool:
    return 0 < len(name) <= LONGEST_NAME


def _has_thresholds(rows: pl.DataFrame) -> bool:
    return not rows.drop_nulls("value")["threshold"].has_nulls()


def _summaries(rows: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("value")
    return rows.group_by("criterion", maintain_order=True).agg(
        least=value.min(),
        most=value.max(),
        binary=((value == 0) | (value == 1)).all(),
        doubled=pl.col("case").n_unique() < pl.len(),
    )


@lru_cache(maxsize=4096)
def criterion_name(metric: str) -> str:
    """`Answer Relevancy` becomes `answer_relevancy`. A letter keeps its combining marks."""
    folded = unicodedata.normalize("NFKC", metric).casefold()
    for typed in _SPLIT_BY_NFKC:
        folded = folded.replace(unicodedata.normalize("NFKC", typed), typed)
    kept, after_letter = [], False
    for character in folded:
        is_mark = unicodedata.category(character).startswith("M")
        after_letter = character.isalpha() or (after_letter and is_mark)
        kept.append(character if after_letter or character.isalnum() else " ")
    return unicodedata.normalize("NFC", "_".join("".join(kept).split()))


def _judge(model: str | None) -> str | None:
    if not model:
        return None
    return model if _MODEL.fullmatch(model) else hashed_id(model)


def _version(instrument: Instrument) -> str | None:
    if instrument.threshold is None:
        return instrument.version
    return f"{instrument.version or ''} threshold={instrument.threshold:.15g}".lstrip()
