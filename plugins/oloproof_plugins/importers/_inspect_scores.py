"""Turns the scores of an Inspect log into criteria, as its reducers and metrics declare."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

from msgspec import Struct

from oloproof_core import ExportRows, hashed_id
from oloproof_plugins.importers._inspect_cases import Try
from oloproof_plugins.importers._inspect_log import Log, Result, Score, metadata_value
from oloproof_plugins.importers._inspect_reducers import Reducer, reducer
from oloproof_plugins.importers._inspect_scorers import Scorer, declared_keys, scorers
from oloproof_plugins.importers._outages import is_failed_call

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_NUMBER = (float, bool)
_JUDGE_FAILED = ("grader_failed", "scoring_failed")
# Older versions grade an answer as incorrect when the judge gives no grade, and say so only here.
_NO_GRADE = "Grade not found in model output"
_AVERAGES = re.compile(r"(inspect_ai/)?(accuracy|mean)")
_WORD_IN_ANY_SCRIPT = re.compile(r"[^\s!-,;-@]{1,32}")
_DECLINED = object()


class _Reading(Struct, gc=False):
    """Our value for a try or a sample, and the number that Inspect counts in its own total."""

    case: int
    value: object
    counted: float | None = None
    rubric: object = None
    checks: object = None


class _Column(NamedTuple):
    """A scorer's value, or one key of it."""

    scorer: str
    key: str | None

    @property
    def metric(self) -> str:
        return self.scorer if self.key is None else f"{self.scorer} {self.key}"


class Scores:
    """Adds a log's scores to the rows. `tries` has a list for each sample, in epoch order."""

    def __init__(self, rows: ExportRows, log: Log, tries: Sequence[Sequence[Try]]) -> None:
        self._rows, self._log, self._tries = rows, log, tries
        self._scorers = scorers(log)
        self._epochs = max(map(len, tries))

    def add(self) -> None:
        """Add a criterion for each scorer or key of one, under each reducer."""
        columns = self._columns()
        for name in self._scorers:
            if all(column.scorer != name for column in columns):
                self._rows.leave_out(name, "no sample has a value for it that can be read.")
        for column in columns:
            scorer = self._scorers.get(column.scorer, Scorer())
            readings = [[self._read(t, column, scorer) for t in each] for each in self._tries]
            stated = [each for each in self._log.stated if _is_about(each, column, columns)]
            for index, name in enumerate(self._reducers(stated)):
                metric = f"{column.metric} {name}" if index else column.metric
                results = [each for each in stated if (each.reducer or "mean") == name]
                # Some versions do not name the reducer in the results when there is only one.
                results = results or ([] if index else [r for r in stated if not r.reducer])
                self._add_view(metric, scorer, name, readings, results)

    def _columns(self) -> list[_Column]:
        # With no value, a custom scorer shows neither its kind nor its parts.
        known = {name for name, scorer in self._scorers.items() if scorer.is_verdict is not None}
        samples_with: dict[tuple[str, str | None], set[int]] = defaultdict(set)
        for number, tries in enumerate(self._tries):
            for _, sample in tries:
                for name, score in ((sample and sample.scores) or {}).items():
                    if isinstance(score.value, dict):
                        for key in score.value:
                            if _number(score.value[key]) is not None:
                                samples_with[name, key].add(number)
                    elif name in known or _number(score.value) is not None:
                        samples_with[name, None].add(number)
        declared = declared_keys(self._log)
        columns = [
            _Column(name, part)
            for (name, part), samples in samples_with.items()
            if part is None
            or part in declared
            or self._rows.is_name(part)
            # In a script without spaces one word can be content, but not one that most share.
            or (_WORD_IN_ANY_SCRIPT.fullmatch(part) and len(samples) > max(1, len(self._tries) / 2))
        ]
        if len(columns) < len(samples_with):
            self._rows.note("Left out parts of a score whose keys are free text.")
        return columns

    def _read(self, attempt: Try, column: _Column, scorer: Scorer) -> _Reading:
        case, sample = attempt
        if sample is None:
            return _Reading(case, None)
        score = (sample.scores or {}).get(column.scorer)
        is_dict = score is not None and isinstance(score.value, dict)
        if score is None or (is_dict and column.key is not None and column.key not in score.value):
            ran = self._log.status == "success" or sample.completed
            failed = sample.error or sample.invalidation or (score and _judge_failed(score))
            return _Reading(case, _DECLINED if ran and not failed else None)
        if is_dict != (column.key is not None):
            return _Reading(case, None)
        value = _number(score.value[column.key] if is_dict else score.value)
        if value is None:
            return _Reading(case, None)
        # Inspect counts what it cannot read as 0.
        counted = value if isinstance(value, _NUMBER) else 0.0
        if sample.invalidation:
            self._rows.note("Samples that were invalidated count as unscored.")
            return _Reading(case, None, counted)
        # A custom scorer may catch its judge's error and give it as the explanation of a 0.
        caught = value == 0 and scorer.judge and is_failed_call(str(score.explanation))
        if caught or _judge_failed(score):
            self._rows.note("Where the judge or scorer failed, the sample counts as unscored.")
            return _Reading(case, None, counted)
        return _Reading(case, value, counted, scorer.rubric(sample), scorer.checks(sample))

    def _reducers(self, stated: Iterable[Result]) -> list[str]:
        configured = self._log.eval.config.epochs_reducer or []
        configured = [configured] if isinstance(configured, str) else configured
        named = [each.reducer for each in stated if each.reducer]
        return list(dict.fromkeys(named or configured)) or ["mean"]

    def _add_view(
        self,
        metric: str,
        scorer: Scorer,
        name: str,
        readings: list[list[_Reading]],
        results: list[Result],
    ) -> None:
        values = [r.value for each in readings for r in each if r.value not in (None, _DECLINED)]
        is_verdict = scorer.is_verdict
        if is_verdict is None:
            is_verdict = all(isinstance(value, bool) for value in values)
        version, found = None, reducer(name, self._epochs)
        if not self._is_a_mean(name, found, values):
            if found is None:
                why = "its epochs are reduced by a function that the log does not hold."
                self._rows.leave_out(metric, why)
                return
            in_unit = all(0 <= v <= 1 for v in values if isinstance(v, float))
            ends = (0.0, 1.0) if in_unit else (-math.inf, math.inf)
            readings = [[_reduced(each, found, *ends)] for each in readings]
            is_verdict = is_verdict if found.is_verdict is None else found.is_verdict
            version = found.version
            self._rows.note("Each sample's epochs make one value, by the task's own reducer.")
        add = self._rows.add_verdict if is_verdict else self._rows.add_score
        for part, samples, totals in self._parts(metric, readings, results):
            for each in chain.from_iterable(samples):
                if each.value is _DECLINED:
                    self._rows.does_not_apply(each.case, part)
                    continue
                add(
                    each.case,
                    part,
                    each.value,
                    judge=scorer.judge,
                    version=version,
                    deterministic=scorer.deterministic,
                    rubric=each.rubric,
                    checks=each.checks,
                )
            if scorer.maps_values and not totals:
                why = "the task maps its values by a function that the log does not hold."
                self._rows.leave_out(part, why)
            self._state_totals(part, samples, totals)

    def _is_a_mean(self, name: str, found: Reducer | None, values: list[object]) -> bool:
        """Whether averaging the epochs gives what this reducer does."""
        if name == "mean":
            return True
        if self._epochs > 1 and name not in ("pass_at_1", "pass_k_1"):
            return False
        numbers = {value for value in values if isinstance(value, _NUMBER)}
        return found is None or all(found.reduce([number]) == number for number in numbers)

    def _parts(
        self, metric: str, readings: list[list[_Reading]], results: list[Result]
    ) -> list[tuple[str, list[list[_Reading]], list[float]]]:
        """The criterion with its stated totals, or one for each group if groups are averaged."""
        metrics = {key: each for result in results for key, each in result.metrics.items()}
        stated = {key: m.value for key, m in metrics.items() if isinstance(m.value, int | float)}
        totals = [value for key, value in stated.items() if _AVERAGES.fullmatch(key)]
        for key, value in stated.items():
            params = metrics[key].params or metrics[key].options or {}
            if key != params.get("all_label", "all") or not _is_grouped_average(params):
                continue
            groups = self._grouped(readings, str(params["group_key"]))
            if params.get("all") != "groups" or len(set(map(len, groups.values()))) == 1:
                return [(metric, readings, totals or [value])]
            if totals:
                break
            template = str(params.get("name_template", "{group_name}"))
            self._rows.leave_out(
                metric,
                "the task averages groups of unequal size, so each group is a criterion of its "
                "own, with the group's name after this one.",
            )
            return [
                (
                    f"{metric} {group if self._rows.is_name(group) else hashed_id(group)}",
                    members,
                    [stated[k] for k in [template.replace("{group_name}", group)] if k in stated],
                )
                for group, members in groups.items()
            ]
        return [(metric, readings, totals)]

    def _grouped(self, readings: list[list[_Reading]], key: str) -> dict[str, list[list[_Reading]]]:
        groups = defaultdict(list)
        for tries, each in zip(self._tries, readings, strict=True):
            sample = next((sample for _, sample in tries if sample), None)
            groups[str(sample and metadata_value(sample, key))].append(each)
        return groups

    def _state_totals(
        self, metric: str, samples: list[list[_Reading]], totals: list[float]
    ) -> None:
        withheld = {
            each.case: each.counted
            for readings in samples
            for each in readings
            if each.counted is not None and not isinstance(each.value, _NUMBER)
        }
        by_try = self._epochs == 1 or self._log.eval.config.epochs_reducer == []
        of_samples = partial(_mean_of_samples, samples)
        for total in totals:
            self._rows.state_total(
                metric, total, how="mean" if by_try else of_samples, unscored=withheld
            )


def _mean_of_samples(samples: list[list[_Reading]], values: Mapping[int, float]) -> float:
    scored = ([values[each.case] for each in tries if each.case in values] for tries in samples)
    return fmean(map(fmean, filter(None, scored)))


def _reduced(readings: list[_Reading], by: Reducer, low: float, high: float) -> _Reading:
    """Inspect reduces the epochs that have a value. We count a sample only if the rest agree."""
    if all(each.value is _DECLINED for each in readings):
        return readings[0]
    counted = [each.counted for each in readings if each.counted is not None]
    values = [each.value if isinstance(each.value, _NUMBER) else None for each in readings]
    return _Reading(
        readings[0].case,
        by.settled(values, low, high) if counted else None,
        by.reduce(counted) if counted else None,
        next((each.rubric for each in readings if each.rubric), None),
        next((each.checks for each in readings if each.checks), None),
    )


def _is_about(result: Result, column: _Column, columns: list[_Column]) -> bool:
    """A result for a key of a dict is named by the key alone."""
    if result.name != (column.scorer if column.key is None else column.key):
        return False
    if result.scorer is None:
        return column.key is None or sum(each.key == column.key for each in columns) == 1
    return result.scorer == column.scorer


def _is_grouped_average(params: Mapping[str, Any]) -> bool:
    inner = params.get("metric")
    name = inner.get("name") if isinstance(inner, dict) else inner
    return "group_key" in params and bool(_AVERAGES.fullmatch(str(name)))


def _judge_failed(score: Score) -> bool:
    said = score.explanation
    return score.reason in _JUDGE_FAILED or (isinstance(said, str) and said.startswith(_NO_GRADE))


def _number(value: Any) -> object:
    """A grade, word or numeral as what it stands for, None for NaN, and the rest as it is."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        if value in _GRADES:
            return _GRADES[value]
        if value.lower() in _WORDS:
            return _WORDS[value.lower()]
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return value
    return None if math.isnan(number) else number
