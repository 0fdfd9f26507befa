"""A person's label on an answer, and the label that several people's amount to."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from statistics import median
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from oloproof_core.scores.columns import PREFERENCES

Preferred = Literal["candidate", "tie", "baseline"]
Answer: TypeAlias = tuple[str, str]
"""A run's id and a case's: one output that people and the judge both saw."""
T = TypeVar("T")

# Two scores further apart than this share of their scale are a disagreement.
SCORES_APART = 0.25


class Label(NamedTuple):
    """A verdict, a score or both, or else a preference."""

    passed: bool | None = None
    score: float | None = None
    preferred: Preferred | None = None

    @property
    def choice(self) -> float | None:
        """The verdict or preference, as the number that a run would hold."""
        if self.preferred:
            return PREFERENCES[self.preferred]
        return None if self.passed is None else float(self.passed)

    def differs(self, other: "Label", width: float) -> bool | None:
        """Whether two people disagree. None if one gave only a verdict and one only a score."""
        if self.choice is not None and other.choice is not None:
            return self.choice != other.choice
        if self.score is not None and other.score is not None:
            return abs(self.score - other.score) > SCORES_APART * width
        return None


BLANK = Label()


def choice_of(judged: float) -> float:
    """A judge's verdict as it is, and its preference by the sign of its mean over the orders."""
    return (judged > 0) - (judged < 0)


@lru_cache(maxsize=4096)
def majority(votes: tuple[Label, ...], break_ties: bool = True) -> Label:
    """The commonest choice and the median score. A tie goes to the earliest, or else to none."""
    if len(votes) == 1:
        return votes[0]
    scores = [vote.score for vote in votes if vote.score is not None]
    return Label(
        _commonest((vote.passed for vote in votes), break_ties),
        median(scores) if scores else None,
        _commonest((vote.preferred for vote in votes), break_ties),
    )


def _commonest(choices: Iterable[T | None], break_ties: bool) -> T | None:
    ranked = Counter(choice for choice in choices if choice is not None).most_common()
    tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1]
    return ranked[0][0] if ranked and (break_ties or not tied) else None
