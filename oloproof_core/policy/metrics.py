"""Reconciles what a policy says of each metric with what the files say."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from oloproof_core.errors import quote_name, suggest
from oloproof_core.policy.document import KeyPath
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.hashes import HASHED
from oloproof_core.scores.run import Better, Criterion, Run

# A name that no file has may be anything, even a prompt pasted into the wrong file.
_WORDS_IN_A_NAME = 5
_DIRECTIONS: dict[str, Better] = {"min": "higher", "max": "lower"}


def check_metrics_exist(policy: Policy, runs: Sequence[Run]) -> None:
    """A rule needs its metric in the candidate, and in the baseline too if it compares them."""
    before, after = runs[0].criteria, runs[-1].criteria
    for name in policy.metrics:
        if name not in before and name not in after:
            raise policy.error(("metrics", name), _absent(name, runs))
    for rule in policy.rules:
        found = after.get(rule.metric)
        needs_both = rule.compares and not (found and found.kind == "preference")
        if not found or (needs_both and rule.metric not in before):
            raise policy.rule_error(rule, "metric", _absent(rule.metric, runs))


def _absent(name: str, runs: Sequence[Run]) -> str:
    if notes := dict.fromkeys(run.left_out[name] for run in runs if name in run.left_out):
        return "\n".join(["this metric was not imported.", *notes])
    if any(name in run.criteria for run in runs):
        return f"{quote_name(name)} is in one file only. Score it in both."
    shown = quote_name(name) if len(name.split()) <= _WORDS_IN_A_NAME else "such metric"
    return f"the files have no {shown}. {suggest(name, runs[-1].criteria)}"


def shows_a_model(run: Run, name: str) -> bool:
    """Whether the run has a judge's name or a rubric for this criterion."""
    if name not in run.criteria:
        return False
    span, hashes = run.spans[name], run.rubrics
    graded = hashes is not None and hashes[span.start : span.stop].str.contains(HASHED).any()
    return run.criteria[name].names_a_judge or bool(graded)


def under_policy(
    criteria: Mapping[str, Criterion], policy: Policy, runs: Sequence[Run] = ()
) -> dict[str, Criterion]:
    """The criteria with the policy's `better`, `direction` and `deterministic` applied."""
    settled = dict(criteria)
    stated: list[tuple[KeyPath, str, Better | None]] = [
        *((("metrics", name, "better"), name, m.better) for name, m in policy.metrics.items()),
        *(
            (policy.path_of(rule, "direction"), rule.metric, _DIRECTIONS[rule.direction])
            for rule in policy.rules
            if rule.direction
        ),
    ]
    for path, name, better in stated:
        if better and name in settled:
            if settled[name].better not in (None, better):
                by = "the scores file" if criteria[name].better else "the rest of the policy"
                problem = f"it contradicts {by}, where {settled[name].better} is better."
                raise policy.error(path, f"{problem} Make them agree.")
            settled[name] = replace(settled[name], better=better)
    for name, metric in policy.metrics.items():
        if metric.deterministic is not None and name in settled:
            by_model = settled[name].names_a_judge or any(shows_a_model(run, name) for run in runs)
            if metric.deterministic and by_model:
                raise policy.error(
                    ("metrics", name, "deterministic"),
                    "a file names a judge or has a rubric for this metric, so code alone did not "
                    "score it. Remove this setting and validate the judge.",
                )
            settled[name] = replace(settled[name], deterministic=metric.deterministic)
    return settled
