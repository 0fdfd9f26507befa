"""lm-evaluation-harness's results file: how each metric is read, and which tasks are pooled."""

import math
import re
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from msgspec import Struct, field

TOLERANCE = 5e-5
_CALLS_A_JUDGE = re.compile(r"judge(?!ment)|grader|openai|anthropic|litellm", re.IGNORECASE)
# What these store for a case is a number, but their result is not the mean of it.
_NOT_MEANS = ("perplexity", "bypass")


class Measure(NamedTuple):
    """A metric of the responses that one filter gave."""

    metric: str
    filter: str

    @property
    def name(self) -> str:
        """Its name as a criterion."""
        return self.metric if self.filter == "none" else f"{self.metric} {self.filter}"


class _Filter(Struct):
    name: str


class _TaskConfig(Struct):
    metric_list: list[dict[str, Any]] | None = None
    filter_list: list[_Filter] | None = None
    process_results: Any = None


class _Count(Struct):
    effective: float | None = None


class Results(Struct):
    """What a run's results file states. An empty one stands for a file that is absent."""

    results: dict[str, dict[str, Any]] = {}
    groups: dict[str, dict[str, Any]] | None = None
    group_subtasks: dict[str, list[str]] | None = None
    configs: dict[str, _TaskConfig] = {}
    higher_is_better: dict[str, dict[str, bool | None] | None] = {}
    counts: dict[str, _Count] = field(name="n-samples", default_factory=dict)

    def measures(self, task: str) -> list[Measure]:
        """Those that the file states a result of."""
        keys = (key.rpartition(",") for key in self.results.get(task, ()))
        return [Measure(m, f) for m, _, f in keys if m and not m.endswith("_stderr")]

    def filters(self, task: str) -> list[str]:
        """In the order in which the harness logs their rows."""
        listed = [each.name for each in self._config(task).filter_list or ()]
        return listed or list(dict.fromkeys(each.filter for each in self.measures(task)))

    def total(self, task_or_group: str, measure: Measure) -> float | None:
        """The harness's own result."""
        stated = self.results.get(task_or_group) or (self.groups or {}).get(task_or_group, {})
        value = stated.get(",".join(measure))
        return value if isinstance(value, int | float) and math.isfinite(value) else None

    def size(self, task: str) -> int:
        """How many documents were evaluated; 0 if it is not stated."""
        stated = self.counts.get(task, _Count()).effective or 0
        return int(stated) if math.isfinite(stated) else 0

    def is_mean(self, task: str, metric: str) -> bool:
        """Whether the metric's result is the mean of its cases."""
        aggregation = self._metric(task, metric).get("aggregation")
        return aggregation in ("mean", "nanmean") if aggregation else metric not in _NOT_MEANS

    def better(self, task: str, metric: str) -> str | None:
        """Which way is better, if it is stated."""
        if task in self.higher_is_better:
            higher = (self.higher_is_better[task] or {}).get(metric)
        else:
            higher = self._metric(task, metric).get("higher_is_better")
        return None if higher is None else "higher" if higher else "lower"

    def grading(self, task: str, metric: str) -> object:
        """The code and settings that score the metric, if they show that a judge takes part."""
        own = {key: value for key, value in self._metric(task, metric).items() if value}
        grading = [self._config(task).process_results, own]
        return without_addresses(str(grading)) if _CALLS_A_JUDGE.search(str(grading)) else None

    def settings(self, task: str, metric: str) -> str | None:
        """What a code metric is told to overlook, such as `ignore_case`, if the results say."""
        own = self._metric(task, metric)
        overlooked = {key: value for key, value in own.items() if value and "ignore" in key}
        return str(sorted(overlooked.items())) if own else None

    def criteria(self, measure: Measure, sizes: Mapping[str, int]) -> dict[str, list[str]]:
        """The tasks of each criterion, given how many cases each task with this measure has.

        Tasks are pooled only where a group's result is the mean over all of their cases.
        """
        if len(sizes) == 1:
            return {measure.name: list(sizes)}
        found: dict[str, list[str]] = {}
        pooled: set[str] = set()
        groups = {group: self._tasks(group, sizes) for group in self.group_subtasks or ()}
        for group, tasks in sorted(groups.items(), key=lambda each: (-len(each[1]), each[0])):
            stated = self.total(group, measure)
            means = [mean for task in tasks if (mean := self.total(task, measure)) is not None]
            weights = [sizes[task] for task in tasks]
            if stated is None or not 1 < len(means) == len(tasks) or pooled.issuperset(tasks):
                continue
            if all(weights) and math.isclose(fmean(means, weights), stated, abs_tol=TOLERANCE):
                found[measure.name if len(tasks) == len(sizes) else f"{group} {measure.name}"] = (
                    tasks
                )
                # Where both ways to average agree by chance, the other run may show either.
                either = math.isclose(fmean(means), stated)
                if not either or len(set(weights)) == 1:
                    pooled.update(tasks)
        return found | {f"{task} {measure.name}": [task] for task in sizes if task not in pooled}

    def _tasks(self, group: str, among: Collection[str]) -> list[str]:
        members, pending = set(), [group]
        while pending:
            if (name := pending.pop()) not in members:
                members.add(name)
                pending.extend((self.group_subtasks or {}).get(name, ()))
        return [task for task in among if task in members]

    def _config(self, task: str) -> _TaskConfig:
        return self.configs.get(task, _TaskConfig())

    def _metric(self, task: str, metric: str) -> dict[str, Any]:
        listed = self._config(task).metric_list or ()
        return next((each for each in listed if each.get("metric") == metric), {})


def without_addresses(text: str) -> str:
    """The harness writes an object as Python prints it, with an address that differs each run."""
    return re.sub(r" at 0x[0-9A-Fa-f]+>", ">", text)
