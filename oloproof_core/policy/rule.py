"""The base class of rules: their options in a policy, and what they answer."""

from __future__ import annotations

import math
import unicodedata
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
)

from oloproof_core._util.limits import MAX_NAME_LENGTH
from oloproof_core._util.model import Model
from oloproof_core.errors import OloproofError
from oloproof_core.policy.tries import TriesOption
from oloproof_core.stats.goal import Goal

if TYPE_CHECKING:
    from oloproof_core.gate.evidence import Evidence
    from oloproof_core.scores.run import Criterion, Kind

EVERY_METRIC = "*"

State = Literal["PASS", "FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW"]


class Percent(float):
    """A fraction that was written as a percentage, which suits only a scale of 0 to 1."""


def parse_amount(written: object) -> float:
    text = str(written).strip()
    try:
        amount = Percent(f"{text[:-1].strip()}e-2") if text.endswith("%") else float(text)
    except ValueError:
        amount = math.nan
    if not math.isfinite(amount):
        raise ValueError("it must be a number such as 0.05, or a percentage such as 5%")
    return amount


def _fraction(amount: float) -> float:
    if not 0 <= amount <= 1:
        raise ValueError("it must be from 0 to 1, or a percentage such as 5%")
    return float(amount)


def _tidy_name(name: str) -> str:
    if not name.strip():
        raise ValueError("it must not be blank")
    return unicodedata.normalize("NFC", name.strip())


def check_amount(amount: float, criterion: Criterion, change: bool) -> None:
    """Refuse a margin or threshold whose unit could be misread."""
    if criterion.kind == "amount" and change:
        if amount and not isinstance(amount, Percent):
            raise OloproofError("a change in an amount is relative. Write it in percent: 10%.")
    elif (
        criterion.kind != "preference"
        and isinstance(amount, Percent)
        and (criterion.low, criterion.high) != (0, 1)
    ):
        raise OloproofError(
            f"a percentage is ambiguous on a scale of {criterion.low:g} to {criterion.high:g}. "
            "Write it in the metric's own units."
        )


def _inside(share: float) -> float:
    if not 0 < share < 1:
        raise ValueError("it must be between 0 and 1, such as 0.95 or 95%")
    return float(share)


def _one_or_more(values: object) -> object:
    listed = values if isinstance(values, list | tuple) else [values]
    return [str(value).lower() if isinstance(value, bool) else value for value in listed]


Amount = Annotated[
    float,
    PlainValidator(parse_amount),
    # pydantic takes milliseconds to read the signature of a built-in such as `float`.
    PlainSerializer(lambda amount: float(amount), float),
    WithJsonSchema(
        {"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^-?[\d.]+ ?%$"}]}
    ),
]
"""A margin or threshold in the metric's units; `5%` also works on a scale of 0 to 1."""

Fraction = Annotated[Amount, AfterValidator(_fraction)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=MAX_NAME_LENGTH),
    AfterValidator(_tidy_name),
]
TagValues = Annotated[
    tuple[Name, ...],
    Field(min_length=1),
    BeforeValidator(_one_or_more),
    WithJsonSchema({"type": ["string", "number", "boolean", "array"]}),
]


class Ruling(Model):
    """What a rule answers."""

    state: State
    reason: str = Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")
    """A code for programs, such as `difference_above_zero`."""
    explanation: str = ""
    """A sentence or two for people."""
    figures: dict[str, float] = Field(default_factory=dict)
    """Any numbers behind it, for the JSON report."""

    @classmethod
    def passed(cls, reason: str, explanation: str = "", **figures: float) -> Ruling:
        """The rule is met."""
        return cls(state="PASS", reason=reason, explanation=explanation, figures=figures)

    @classmethod
    def failed(cls, reason: str, explanation: str = "", **figures: float) -> Ruling:
        """The rule is shown not to be met."""
        return cls(state="FAIL", reason=reason, explanation=explanation, figures=figures)

    @classmethod
    def undecided(cls, reason: str, explanation: str = "", **figures: float) -> Ruling:
        """The evidence is not enough to say."""
        return cls(
            state="INSUFFICIENT_EVIDENCE", reason=reason, explanation=explanation, figures=figures
        )


class Rule(Model):
    """Subclass this: fields become options in the policy, and `decide` gives the ruling.

    Around `decide`, the core applies judge validation, the options below and its guards.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    compares: ClassVar[bool] = True
    """Whether the rule reads the change between two runs, or else the candidate alone."""
    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score", "preference")
    """The kinds of metric that it can decide. The change in an `amount` is relative."""
    # A value here would become the default of a rule's own option of this name.
    examples: ClassVar[dict[Kind, str]]
    """Options that suit a kind of metric, such as `margin: 5%`. An error offers them."""
    shares_alpha: ClassVar[bool] = False
    """Under `by` or `metric: "*"`, whether its decisions share one chance of a false FAIL."""
    passes_early: ClassVar[bool] = False
    """Whether a PASS holds for the whole suite when a stage has run only part of it."""

    id: Name
    kind: Name
    metric: Name
    cases: str | None = None
    where: dict[Name, TagValues] = Field(default_factory=dict)
    by: Name | None = None
    tries: TriesOption | None = None
    quantile: Annotated[Amount, AfterValidator(_inside)] | None = None
    basis: Literal["judge", "people"] = "judge"
    direction: Literal["min", "max"] | None = None
    min_support: int = Field(default=0, ge=0)
    max_missing_fraction: Fraction = 1.0
    requires_manual_review: bool = False

    @property
    def own_options(self) -> dict[str, object]:
        """The options that this kind of rule adds, where they are set."""
        return {
            key: value for key, value in self if key not in Rule.model_fields and value is not None
        }

    def decide(self, evidence: Evidence) -> Ruling:
        """Rule on the evidence. Guards ask again with other evidence, so keep no state."""
        raise NotImplementedError("the rule has no decide method")

    def check(self, evidence: Evidence) -> None:
        """Raise `OloproofError` if the options make no sense for this metric."""

    def goal(self) -> Goal | None:
        """Where `evidence.interval()` must lie to pass. It earns a plot and advice on cases."""
        return None
