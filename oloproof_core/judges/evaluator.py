"""An evaluator, and the one fixed order in which its cases are sampled."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from oloproof_core.pairing.versions import plainly_spelt
from oloproof_core.scores.run import Criterion, Judge, Kind

VERDICT_SUFFIX = "_passed"
FIRST_SAMPLE = 60


@dataclass(frozen=True)
class Evaluator:
    """A criterion with its kind, scale, judges and judge versions."""

    criterion: str
    kind: Kind
    low: float
    high: float
    judges: tuple[Judge, ...]

    @classmethod
    def of(cls, criterion: Criterion) -> Self:
        """The evaluator that scored this criterion."""
        return cls(criterion.name, criterion.kind, criterion.low, criterion.high, criterion.judges)

    @cached_property
    def id(self) -> str:
        """The same on every machine, and in every run that the evaluator scored."""
        definition = json.dumps([self.criterion, self.kind, self.low, self.high, self.judges])
        return f"ev_{hashlib.sha256(definition.encode()).hexdigest()[:12]}"

    @cached_property
    def plain(self) -> Self:
        """The same for every spelling of its judges' versions."""
        return replace(self, judges=tuple(sorted(set(map(plainly_spelt, self.judges)))))

    @cached_property
    def instruments(self) -> list[tuple[str, str]]:
        """The judges without their thresholds, so that a score and its verdict share a sample."""
        return sorted({(j.name, re.sub(r" ?threshold=\S+$", "", j.version)) for j in self.judges})

    @cached_property
    def rank(self) -> Callable[[str], bytes]:
        """A case's place in the sampling order. It takes no seed, so there is no second draw."""
        salt = json.dumps(self.instruments)
        return lambda case_id: hashlib.sha256((salt + case_id).encode()).digest()

    def serves(self, other: "Evaluator") -> bool:
        """Whether labels on this verdict also check that score: `X_passed` serves `X`."""
        return (
            (self.kind, other.kind) == ("pass_fail", "score")
            and self.criterion == other.criterion + VERDICT_SUFFIX
            and self.instruments == other.instruments
        )


def score_served(verdict: Criterion, criteria: Mapping[str, Criterion]) -> Criterion | None:
    """The score that labels on this verdict also check, if there is one."""
    score = criteria.get(verdict.name.removesuffix(VERDICT_SUFFIX))
    return score if score and Evaluator.of(verdict).serves(Evaluator.of(score)) else None


def verdict_serving(score: Criterion, criteria: Mapping[str, Criterion]) -> Criterion | None:
    """The verdict whose labels also check this score, if there is one."""
    verdict = criteria.get(score.name + VERDICT_SUFFIX)
    return verdict if verdict and score_served(verdict, criteria) else None
