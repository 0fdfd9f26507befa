"""Where a judge stands under a policy's bars, worked out afresh from its history."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.history import Histories, History
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion

if TYPE_CHECKING:
    from oloproof_core.judges.events import Sampled
    from oloproof_core.judges.finding import Finding

Status = Literal[
    "validated",
    "deterministic",
    "unchecked",
    "labelled",
    "not_validated",
    "withdrawn",
    "below_policy_bar",
    "retired",
]
TRUSTED = ("validated", "deterministic")


class Standing(NamedTuple):
    """A judge's status, with the finding and the samples that it rests on."""

    criterion: Criterion
    history: History
    status: Status
    finding: Finding | None = None
    samples: Sequence[Sampled] = ()

    @property
    def trusted(self) -> bool:
        """Whether rules may decide on its values."""
        return self.status in TRUSTED


def standing(criterion: Criterion, histories: Histories, policy: Policy) -> Standing:
    """Where the criterion's judge stands."""
    history = histories[Evaluator.of(criterion)]
    if history.retirement:
        return Standing(criterion, history, "retired")
    if criterion.deterministic or criterion.kind == "amount":
        return Standing(criterion, history, "deterministic")
    if not history.samples:
        return Standing(criterion, history, "unchecked")
    from oloproof_core.judges.attempts import standing_on_samples

    return standing_on_samples(criterion, history, policy)
