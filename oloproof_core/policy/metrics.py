"""Reconciles what a policy says of each metric with what the files say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from oloproof_core.errors import quote_name, suggest
from oloproof_core.policy.document import KeyPath
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Better, Criterion, Run

_DIRECTIONS: dict[str, Better] = {"min": "higher", "max": "lower"}


def check_metrics_exist(
    policy: Policy, shared: Collection[str], lone: Collection[str], runs: Sequence[Run]
) -> None:
    """Refuse a policy that names a metric which some run lacks, with the reason if it is known."""
    named: list[tuple[KeyPath, str]] = [
        *((("metrics", name), name) for name in policy.metrics if name not in lone),
        *((("rules", i, "metric"), rule.metric) for i, rule in enumerate(policy.rules)),
    ]
    for path, name in named:
        if notes := dict.fromkeys(run.left_out[name] for run in runs if name in run.left_out):
            raise policy.error(path, "\n".join(["this metric was not imported.", *notes]))
        if name in lone:
            raise policy.error(path, f"{quote_name(name)} is in one file only. Score it in both.")
        if name not in shared:
            raise policy.error(
                path, f"the files have no {quote_name(name)}. {suggest(name, shared)}"
            )


def under_policy(criteria: Mapping[str, Criterion], policy: Policy) -> dict[str, Criterion]:
    """The criteria with the policy's `better`, `direction` and `deterministic` applied."""
    settled = dict(criteria)
    stated: list[tuple[KeyPath, str, Better | None]] = [
        *((("metrics", name, "better"), name, m.better) for name, m in policy.metrics.items()),
        *(
            (("rules", index, "direction"), rule.metric, _DIRECTIONS.get(rule.direction or ""))
            for index, rule in enumerate(policy.rules)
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
            if metric.deterministic and settled[name].names_a_judge:
                raise policy.error(
                    ("metrics", name, "deterministic"),
                    "a file names a judge for this metric, so code alone did not score it. "
                    "Remove this setting and validate the judge.",
                )
            settled[name] = replace(settled[name], deterministic=metric.deterministic)
    return settled
