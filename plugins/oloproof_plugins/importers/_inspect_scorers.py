"""What an Inspect log declares of its scorers: judges, rubrics, clusters and groups."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from oloproof_core import hashed_id
from oloproof_plugins.importers._inspect_log import (
    SUMMARY_TEXT_LENGTH,
    Log,
    Sample,
    ScorerSpec,
    metadata_value,
)

_CODE_ONLY_VERDICTS = {"answer", "choice", "exact", "includes", "match", "math", "pattern"}
_CODE_ONLY_SCORES = {"f1"}
_MODEL_GRADED = {"model_graded_fact", "model_graded_qa"}
_NAMES_A_JUDGE = re.compile(r"model|judge|grader", re.IGNORECASE)
_RUBRIC_OPTION = re.compile(
    r"rubric|criteri|template|instruction|prompt|guideline|grade_pattern|partial_credit", re.I
)
# Solvers and scorers write to the metadata too, so only keys named like a rubric count as one.
RUBRIC_METADATA = re.compile(
    r"^((grading|scoring|judge|eval|evaluation)_)?(rubric|criteri(on|a)|guideline|checklist)s?$",
    re.IGNORECASE,
)
_FILLED_BY_INSPECT = {"question", "answer", "criterion", "instructions"}


class Scorer(NamedTuple):
    """How a scorer's values are to be read."""

    judge: str | None = None
    deterministic: bool = False
    is_verdict: bool | None = None
    """None for a custom scorer, where the type of its values has to tell."""
    instructions: str | None = None
    """A hash of the options that tell its judge what to look for."""
    template_keys: tuple[str, ...] | None = None
    """The keys of a sample's metadata that its template shows as a rubric, if known."""
    maps_values: bool = False
    """Whether its metrics turn values into numbers with a function of the task's own."""
    options: str = ""
    """A hash of all of its options."""

    def checks(self, sample: Sample) -> str | None:
        """What a built-in check compared the answer with, and how."""
        if not self.deterministic:
            return None
        # Shuffling choices changes the target from run to run.
        return f"{self.options} {None if sample.choices else _targets(sample.target)}"

    def rubric(self, sample: Sample) -> str | None:
        """What the judge was told to look for in this sample, as far as the log holds it."""
        if self.deterministic:
            return None
        keys = self.template_keys
        if keys is None:
            keys = tuple(filter(RUBRIC_METADATA.search, sample.metadata or ()))
        # The target is the judge's criterion, but shuffling choices changes it from run to run.
        target = sample.target if self.judge and not sample.choices else None
        if not (self.instructions or keys or target):
            return None
        parts = [self.instructions or "", *_targets(target)]
        if keys:
            parts.append(hashed_id({key: metadata_value(sample, key) for key in keys}))
        return "\0".join(parts)


def _targets(target: object) -> list[str]:
    if isinstance(target, list):
        return [str(each)[:SUMMARY_TEXT_LENGTH] for each in target]
    return [str(target)[:SUMMARY_TEXT_LENGTH]]


def scorers(log: Log) -> dict[str, Scorer]:
    """The task's scorers by their key in a sample's scores."""
    if not log.eval.scorers:
        # Older logs describe their scorers only in the results.
        specs = [ScorerSpec(each.scorer or each.name, each.params) for each in log.stated]
        return {spec.name: _scorer(spec, specs, log)._replace(is_verdict=None) for spec in specs}
    found: dict[str, Scorer] = {}
    uses: Counter[str] = Counter()
    for spec in log.eval.scorers:
        name = spec.name.rpartition("/")[2]
        found[f"{name}{uses[name] or ''}"] = _scorer(spec, log.eval.scorers, log)
        uses[name] += 1
    return found


def _scorer(spec: ScorerSpec, every: list[ScorerSpec], log: Log) -> Scorer:
    name, options, roles = spec.name.rpartition("/")[2], spec.options or {}, log.eval.model_roles
    told = {key: value for key, value in options.items() if value and _RUBRIC_OPTION.search(key)}
    scorer = Scorer(
        _model(options.get("model")),
        instructions=hashed_id(told) if told else None,
        options=hashed_id(options),
        maps_values=any(_values_of("to_float", log.eval.metrics or spec.metrics)),
    )
    if name in _MODEL_GRADED:
        role = options.get("model_role", "grader")
        role = role.get("name") if isinstance(role, dict) else role
        shown = set(re.findall(r"(?<!{){(\w+)", str(options.get("template")))) - _FILLED_BY_INSPECT
        # A pattern or instructions of the user's own can ask for partial credit too.
        partial = any(map(options.get, ["partial_credit", "instructions", "grade_pattern"]))
        return scorer._replace(
            judge=scorer.judge or _model((roles or {}).get(str(role))) or log.eval.model,
            is_verdict=not partial,
            template_keys=tuple(sorted(filter(_RUBRIC_OPTION.search, shown))),
        )
    if spec.name in _CODE_ONLY_VERDICTS | _CODE_ONLY_SCORES and not scorer.judge:
        # A scorer of the user's own can have a built-in's name, and only its options show it.
        by_code = not told and not any(map(_NAMES_A_JUDGE.search, options))
        return scorer._replace(deterministic=by_code, is_verdict=name in _CODE_ONLY_VERDICTS)
    # A grader that no built-in scorer calls on can only be there for a custom one.
    if not scorer.judge and not any(each.name in _MODEL_GRADED for each in every):
        return scorer._replace(judge=_model((roles or {}).get("grader")))
    return scorer


def _model(setting: object) -> str | None:
    """The model in a name or an object, or the models in a panel of graders."""
    if isinstance(setting, dict):
        return _model(setting.get("model"))
    if isinstance(setting, list):
        return ", ".join(sorted(filter(None, map(_model, setting))))
    return setting if isinstance(setting, str) else None


def declared_keys(log: Log) -> set[str]:
    """The keys of dict scores that the task names in its metrics, which makes them no content."""
    keys = {each.name for each in log.stated}
    for metrics in _declared_metrics(log):
        for each in metrics if isinstance(metrics, list) else [metrics]:
            if isinstance(each, dict):
                keys.update(key for key, value in each.items() if isinstance(value, list))
    return keys


def cluster_keys(log: Log) -> list[str]:
    """The keys of the metadata by which the task clusters its standard errors."""
    used = [m.params or m.options for each in log.stated for m in each.metrics.values()]
    found = _values_of("cluster", [_declared_metrics(log), used])
    return sorted({key for key in found if isinstance(key, str)})


def _declared_metrics(log: Log) -> list[Any]:
    return [log.eval.metrics, *(spec.metrics for spec in log.eval.scorers or [])]


def _values_of(option: str, declaration: object) -> Iterator[object]:
    """Every value of this option. Metrics nest in lists, in dicts and in other metrics."""
    pending = [declaration]
    while pending:
        if isinstance(item := pending.pop(), dict):
            yield item.get(option)
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
