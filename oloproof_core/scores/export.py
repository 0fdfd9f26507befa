"""Turns the cases and scores of a tool's export into rows that hold ids and numbers only."""

import hashlib
import json
import math
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from oloproof_core.errors import quote, suggest
from oloproof_core.limits import MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.scores.imported import Imported, ImportOptions
from oloproof_core.scores.source import Source

_LONGEST_NAME = 128
# Alphabets that put spaces between words; in other scripts one "word" can be a whole question.
_LETTERS = r"0-9A-Za-z_\u00c0-\u052f"
_NAME = re.compile(rf"[{_LETTERS}][{_LETTERS}.:/#-]{{0,{_LONGEST_NAME - 1}}}")
# A model's name may have spaces, but an address with a password or a query is not one.
_MODEL = re.compile(rf"(?!.*://.*@)\w[\w .:/@+(),-]{{0,{_LONGEST_NAME - 1}}}")
_canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def hashed_id(value: object) -> str:
    """An id for any JSON-able value: the same on every machine and in every version."""
    return "h" + hashlib.sha256(_canonical_json(value).encode()).hexdigest()[:20]


class _Instrument(NamedTuple):
    """What a value was measured with. Many values share one."""

    metric: str
    is_verdict: bool
    judge: str | None
    version: str | None
    threshold: float | None
    better: str | None
    deterministic: bool


class ExportRows:
    """Collects an export's cases and scores, and applies the rules that all exports share.

    An importer's whole body can be:

        rows = ExportRows(source, options, tool="acme")
        for number, result in source.json_lines():
            case = rows.add_case(f"line {number}", name=result["id"], inputs=result["input"])
            rows.add_score(case, "Relevance", result["score"], judge=result["model"])
        return rows.imported()
    """

    def __init__(self, source: Source, options: ImportOptions, *, tool: str) -> None:
        self._source, self._options, self._tool = source, options, tool
        self._scales = {_criterion(name): scale for name, scale in options.scales.items()}
        self._notes: dict[str, None] = {}
        self._selected: str | None = None
        self._places: list[str] = []
        self._identities: list[tuple[str, str | None, object]] = []
        self._expecting_all: list[int] = []
        self._instruments: dict[tuple[object, ...], int] = {}
        self._row_cases, self._row_instruments = array("I"), array("I")
        self._row_values = array("d")
        self._not_numbers: set[str] = set()

    @staticmethod
    def is_name(text: object) -> bool:
        """Whether this is one short token such as `refund-01`, and so not a prompt or an answer."""
        return isinstance(text, str) and _NAME.fullmatch(text) is not None

    def note(self, message: str) -> None:
        """Tell the user something, once. It must hold no content."""
        self._notes[message] = None

    def select(self, runs: Mapping[str, Collection[str]]) -> str:
        """The run that `--select` picks. `runs` maps a name to show to others it answers to."""
        wanted = self._options.select
        picked = [name for name, others in runs.items() if wanted is None or wanted in others]
        if wanted is not None and wanted in runs:
            picked = [wanted]
        if len(picked) != 1:
            problem = "it holds several runs" if wanted is None else "no single run matches"
            raise self._source.error(f"{problem}. Give --select one of: {', '.join(runs)}.")
        self._selected = wanted and picked[0]
        return picked[0]

    def add_case(
        self,
        place: str,
        *,
        name: object = None,
        inputs: object = None,
        fields: Mapping[str, object] | None = None,
        group: str | None = None,
        expects_all: bool = False,
    ) -> int:
        """Start one try at a case, and return the handle that its scores are added to.

        `place` says where it is in the file. Its id is the user's own `name`, or a hash of `inputs`
        if that may be a position or content, or is shared by different inputs. `--case-id` picks
        from `fields` instead. `group` goes before the id. Tries that share an id are repeats.
        With `expects_all`, it is unscored on any of the file's criteria that it has no value for.
        """
        if self._options.case_id is None:
            kept = _as_id(name)
            kept = None if kept and kept.isdigit() else kept
        else:
            chosen = self._chosen_field(self._options.case_id, fields or {}, place)
            kept = str(chosen) if type(chosen) is int else _as_id(chosen)
            inputs = kept or chosen
        if kept is None and inputs is None:
            raise self._source.error(
                "the case has neither a name nor an input to be known by. "
                "Name it, or pick a field with --case-id KEY.",
                place,
            )
        case = len(self._places)
        self._places.append(place)
        self._identities.append((f"{group}/" if group else "", kept, inputs))
        if expects_all:
            self._expecting_all.append(case)
        return case

    def add_score(
        self,
        case: int,
        metric: str,
        value: object,
        *,
        judge: str | None = None,
        version: str | None = None,
        threshold: float | None = None,
        better: str | None = None,
        deterministic: bool = False,
    ) -> None:
        """Add a number. Give None for an error; NaN and what is not a number are unscored too."""
        self._add(case, value, (metric, False, judge, version, threshold, better, deterministic))

    def add_verdict(
        self,
        case: int,
        metric: str,
        passed: object,
        *,
        judge: str | None = None,
        version: str | None = None,
        threshold: float | None = None,
        better: str | None = None,
        deterministic: bool = False,
    ) -> None:
        """Add a pass or fail, or None. A metric that also has any other value is a score.

        Name a score's verdict `f"{metric} passed"`, and give both the same judge and threshold.
        """
        self._add(case, passed, (metric, True, judge, version, threshold, better, deterministic))

    def imported(self) -> Imported:
        """The rows of every criterion that can be imported, and notes on the rest."""
        instruments = [_Instrument._make(key) for key in self._instruments]
        rows = self._rows(instruments)
        by_criterion: dict[str, list[_Instrument]] = defaultdict(list)
        for instrument in instruments:
            by_criterion[_criterion(instrument.metric)].append(instrument)
        deterministic = {
            name
            for name, used in by_criterion.items()
            if all(each.deterministic and not each.judge for each in used)
        }
        criteria = [
            described
            for summary in _summaries(rows).iter_rows(named=True)
            if (described := self._describe(summary, by_criterion[summary["criterion"]]))
        ]
        self._note_unused_options(by_criterion)
        if not criteria:
            raise self._source.error("\n".join(["it has no scores to import.", *self._notes]))
        rows = self._with_expected(rows, [criterion[0] for criterion in criteria])
        rows = rows.join(
            pl.DataFrame(criteria, schema=_CRITERION_SCHEMA, orient="row"),
            on="criterion",
            maintain_order="left",
        )
        cases, places = rows["case"], self._places
        return Imported(
            rows=self._in_scores_columns(rows, deterministic),
            place=lambda index: places[cases[index]],
            tool=self._tool,
            name=self._selected,
            deterministic=deterministic.intersection(criterion[0] for criterion in criteria),
            notes=list(self._notes),
        )

    def _add(self, case: int, value: object, instrument: tuple[object, ...]) -> None:
        try:
            self._row_values.append(math.nan if value is None else value)  # type: ignore[arg-type]
        except (TypeError, OverflowError):
            self._row_values.append(math.nan)
            self._not_numbers.add(str(instrument[0]))
        self._row_cases.append(case)
        self._row_instruments.append(
            self._instruments.setdefault(instrument, len(self._instruments))
        )

    def _chosen_field(self, key: str, fields: Mapping[str, object], place: str) -> object:
        """The field called `key` or `section.key`; one inside a section also answers to `key`."""
        known = dict(fields)
        for section, inner in fields.items():
            if isinstance(inner, Mapping):
                for name, value in inner.items():
                    known[f"{section}.{name}"] = value
                    if known.get(name) is None:
                        known[name] = value
        if known.get(key) in (None, ""):
            names = [name for name, value in known.items() if self.is_name(name) and value]
            problem = f"the case has no field {quote(key)} for --case-id. {suggest(key, names)}"
            raise self._source.error(problem, place)
        return known[key]

    def _case_ids(self) -> list[str]:
        first_inputs: dict[tuple[str, str | None], object] = {}
        ambiguous = {
            (group, name)
            for group, name, inputs in self._identities
            if name and first_inputs.setdefault((group, name), inputs) != inputs
        }
        if ambiguous:
            self.note(
                "Some cases with different inputs share a name, so a hash of the input identifies "
                "them. If they are one case, pick the name with --case-id KEY."
            )
        return [
            group + (name if name and (group, name) not in ambiguous else hashed_id(inputs))
            for group, name, inputs in self._identities
        ]

    def _rows(self, instruments: Sequence[_Instrument]) -> pl.DataFrame:
        described = pl.DataFrame(
            [(_criterion(each.metric), _judge(each.judge), _version(each)) for each in instruments],
            schema=dict.fromkeys(["criterion", "judge", "judge_version"], pl.String),
            orient="row",
        )
        return described[np.asarray(self._row_instruments)].with_columns(
            case=np.asarray(self._row_cases),
            value=pl.Series(np.asarray(self._row_values), nan_to_null=True),
        )

    def _describe(
        self, summary: Mapping[str, Any], instruments: Sequence[_Instrument]
    ) -> tuple[str, float | None, float | None, str | None] | None:
        """A criterion's name, scale (none for pass/fail) and direction; None if it is left out."""
        name = summary["criterion"]
        if not 0 < len(name) <= _LONGEST_NAME:
            self.note("Left out a metric whose name is empty or too long to be a name.")
            return None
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
                self.note(f"Some values of {name} are not numbers, and count as unscored.")
            better = next(iter(directions), None)
            all_verdicts = summary["binary"] and all(each.is_verdict for each in instruments)
            if all_verdicts and name not in self._scales:
                return name, None, None, better
            return name, low, high, better
        self.note(f"Left out {name}: {problem}")
        return None

    def _note_unused_options(self, criteria: Collection[str]) -> None:
        for name in self._scales:
            if name not in criteria:
                known = filter(self.is_name, criteria)
                self.note(f"--scale {name} names no criterion here. {suggest(name, known)}")
        if self._options.select is not None and self._selected is None:
            self.note("--select has no effect: the file holds one run.")

    def _with_expected(self, rows: pl.DataFrame, criteria: list[str]) -> pl.DataFrame:
        if len(self._expecting_all) * len(criteria) > MAX_ROWS:
            raise self._source.error(TOO_MANY_ROWS)
        if not self._expecting_all:
            return rows
        absent = (
            pl.DataFrame({"case": self._expecting_all}, schema={"case": pl.UInt32})
            .join(pl.DataFrame({"criterion": criteria}), how="cross")
            .join(rows, on=["case", "criterion"], how="anti")
        )
        # Repeats are numbered in row order, which has to be the order of the tries.
        return pl.concat([rows, absent], how="diagonal").sort("case", maintain_order=True)

    def _in_scores_columns(self, rows: pl.DataFrame, deterministic: set[str]) -> pl.DataFrame:
        case_ids = pl.Series(self._case_ids())
        is_score = pl.col("score_min").is_not_null()
        judged = ~pl.col("criterion").is_in(list(deterministic))
        rows = rows.select(
            case_ids.gather(rows["case"]).alias("case_id"),
            "criterion",
            pl.when(is_score).then("value").alias("score"),
            pl.when(~is_score).then(pl.col("value") == 1).alias("passed"),
            "score_min",
            "score_max",
            pl.when(judged)
            .then(pl.coalesce("judge", pl.lit(self._options.judge, pl.String)))
            .alias("judge"),
            "judge_version",
            "better",
        )
        if case_ids.n_unique() == len(case_ids):
            return rows
        repeat = pl.int_range(1, pl.len() + 1).over("case_id", "criterion")
        rows = rows.with_columns(repeat=repeat)
        return rows if rows["repeat"].max() != 1 else rows.drop("repeat")


_CRITERION_SCHEMA = pl.Schema(
    {"criterion": pl.String, "score_min": pl.Float64, "score_max": pl.Float64, "better": pl.String}
)


def _summaries(rows: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("value")
    return rows.group_by("criterion", maintain_order=True).agg(
        least=value.min(),
        most=value.max(),
        binary=((value == 0) | (value == 1)).all(),
        doubled=pl.col("case").n_unique() < pl.len(),
    )


def _as_id(name: object) -> str | None:
    trimmed = unicodedata.normalize("NFC", name.strip()) if isinstance(name, str) else None
    return trimmed if ExportRows.is_name(trimmed) else None


def _criterion(metric: str) -> str:
    """`Answer Relevancy` becomes `answer_relevancy`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", metric).casefold()).strip("_")


def _judge(model: str | None) -> str | None:
    if not model:
        return None
    return model if _MODEL.fullmatch(model) else hashed_id(model)


def _version(instrument: _Instrument) -> str | None:
    if instrument.threshold is None:
        return instrument.version
    return f"{instrument.version or ''} threshold={instrument.threshold:.15g}".lstrip()
