"""Turns an export's metrics into criteria, or says why one is left out."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from oloproof_core.errors import OloproofError, quote, suggest
from oloproof_core.importing.export_cases import LONGEST_NAME, is_name
from oloproof_core.scores.hashes import hashed_id

# A model's name may have spaces, but an address with a password or a query is not one.
_MODEL = re.compile(rf"(?!.*://.*@)\w[\w .:/@+(),-]{{0,{LONGEST_NAME - 1}}}")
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


class ExportCriteria:
    """`not_numbers` are the metrics that had a value of another type."""

    def __init__(
        self,
        instruments: Sequence[Instrument],
        not_numbers: Collection[str],
        scales: Mapping[str, tuple[float, float]],
        note: Callable[[str], None],
    ) -> None:
        self._instruments, self._not_numbers, self._note = instruments, not_numbers, note
        self._scales = {_criterion(name): scale for name, scale in scales.items()}
        for name, (low, high) in self._scales.items():
            if not -math.inf < low < high < math.inf:
                raise OloproofError(
                    f"--scale {quote(name)} needs two finite numbers, LOW below HIGH."
                )
        self._used: dict[str, list[Instrument]] = defaultdict(list)
        for instrument in instruments:
            self._used[_criterion(instrument.metric)].append(instrument)
        self.deterministic = {
            name
            for name, used in self._used.items()
            if all(each.deterministic and not each.judge for each in used)
        }

    def by_instrument(self) -> pl.DataFrame:
        return pl.DataFrame(
            [
                (_criterion(each.metric), _judge(each.judge), _version(each))
                for each in self._instruments
            ],
            schema=dict.fromkeys(["criterion", "judge", "judge_version"], pl.String),
            orient="row",
        )

    def importable(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row for each criterion that these values allow, with a note on each of the rest."""
        described = list(map(self._describe, _summaries(rows).iter_rows(named=True)))
        for name in self._scales:
            if name not in self._used:
                known = filter(is_name, self._used)
                self._note(f"--scale {name} names no criterion here. {suggest(name, known)}")
        return pl.DataFrame(list(filter(None, described)), schema=_SCHEMA, orient="row")

    def _describe(
        self, summary: Mapping[str, Any]
    ) -> tuple[str, float | None, float | None, str | None] | None:
        """A criterion's name, scale (none for pass/fail) and direction; None if it is left out."""
        name = summary["criterion"]
        if not 0 < len(name) <= LONGEST_NAME:
            self._note("Left out a metric whose name is empty or too long to be a name.")
            return None
        instruments = self._used[name]
        low, high = self._scales.get(name, (0.0, 1.0))
        metrics = {each.metric for each in instruments}
        directions = {each.better for each in instruments} - {None}
        has_other_values = not metrics.isdisjoint(self._not_numbers)
        if len(metrics) > 1 or summary["doubled"]:
            problem = "several metrics have this name. Give each its own."
        elif len(directions) > 1:
            problem = "higher is better for some of its cases and lower for others."
        elif has_other_values and summary["least"] is None:
            problem = "its values are not numbers."
        elif (
            summary["least"] is not None and not low <= summary["least"] <= summary["most"] <= high
        ):
            problem = (
                f"it has scores outside {low:g} to {high:g}. "
                f"Give its scale with --scale {name} LOW HIGH."
            )
        else:
            if has_other_values:
                self._note(f"Some values of {name} are not numbers, and count as unscored.")
            better = next(iter(directions), None)
            all_verdicts = summary["binary"] and all(each.is_verdict for each in instruments)
            if all_verdicts and name not in self._scales:
                return name, None, None, better
            return name, low, high, better
        self._note(f"Left out {name}: {problem}")
        return None


def _summaries(rows: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("value")
    return rows.group_by("criterion", maintain_order=True).agg(
        least=value.min(),
        most=value.max(),
        binary=((value == 0) | (value == 1)).all(),
        doubled=pl.col("case").n_unique() < pl.len(),
    )


def _criterion(metric: str) -> str:
    """`Answer Relevancy` becomes `answer_relevancy`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", metric).casefold()).strip("_")


def _judge(model: str | None) -> str | None:
    if not model:
        return None
    return model if _MODEL.fullmatch(model) else hashed_id(model)


def _version(instrument: Instrument) -> str | None:
    if instrument.threshold is None:
        return instrument.version
    return f"{instrument.version or ''} threshold={instrument.threshold:.15g}".lstrip()
