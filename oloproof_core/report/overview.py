"""What a ranking and a trend have in common: a criterion's description, and being rendered."""

import math
from html import escape
from typing import ClassVar, Literal

from pydantic import Field

from oloproof_core import registry
from oloproof_core._util.model import Model
from oloproof_core.errors import OloproofError
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.results import Report
from oloproof_core.scores.run import Better, Kind
from oloproof_core.wording.answers import can_you_trust_the_judge
from oloproof_core.wording.figures import Units
from oloproof_core.wording.overview import partly_trusted


class Scaled(Model):
    """A criterion's kind, scale and direction."""

    kind: Kind
    score_min: float
    score_max: float | None = Field(description="None for an amount.")
    better: Better | None

    def units(self, *, change: bool = False) -> Units:
        """How its values, or its changes, are written."""
        top = math.inf if self.score_max is None else self.score_max
        return Units.for_kind(self.kind, change, top - self.score_min)


class Overview(Model):
    """A result about many runs, which a reporter may have an optional hook for."""

    noun: ClassVar[str]

    schema_version: Literal[1] = 1
    result: Literal["ranking", "trend"]
    confidence_level: float
    method: str
    guaranteed: bool = Field(description="False if the interval method is approximate.")
    judges: list[JudgeStanding]
    notes: list[str]

    @property
    def judge_answer(self) -> str:
        """The answer to "Can you trust the judge?", as a comparison would give it."""
        trusted = {judge.criterion for judge in self.judges if judge.trusted}
        if mixed := [j.criterion for j in self.judges if j.criterion in trusted and not j.trusted]:
            return partly_trusted(mixed)
        undecided = Report.model_construct(judges=self.judges, decisions=[], judge_check=None)
        return can_you_trust_the_judge(undecided)

    def render(self, reporter: str = "text", *, colour: bool = False) -> str:
        """As any installed reporter that has the hook for it writes it."""
        plugin, hook = registry.load("reporter", reporter), f"oloproof_report_{self.noun}"
        if not plugin.implements(hook):
            raise OloproofError(
                f"the reporter '{plugin.name}' cannot write a {self.noun}. "
                "Choose another, such as Markdown or HTML."
            )
        return plugin.call(hook, str, **{self.noun: self, "colour": colour})

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.render())}</pre>"
