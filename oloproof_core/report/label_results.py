"""What importing labels, validating a judge and listing disagreements return."""

from pydantic import Field

from oloproof_core._util.model import Model
from oloproof_core.interface import Step
from oloproof_core.report.judge_results import CheckedRun, Measurement


class LabellerPair(Model):
    """Two labellers, on the answers that both labelled."""

    first: str
    second: str
    cases: int
    agreed: int


class Labellers(Model):
    """How often labellers agree with each other. No judge can be expected to do much better."""

    agreement: float = Field(description="Over every two labels on one answer.")
    pairs: list[LabellerPair]
    summary: str


class Validation(Model):
    """One attempt to validate."""

    evaluator: str
    criterion: str
    judges: list[str]
    validated: bool
    still_trusted: bool = Field(
        description="It failed on an unfinished sample, so an earlier validation stands."
    )
    checked_on: list[CheckedRun]
    measurement: Measurement | None = Field(description="None where there is no sample yet.")
    labellers: Labellers | None = Field(default=None, description="Where several labelled a case.")
    steps: list[Step] = Field(default_factory=list, description="What to do next.")
    commands: list[str] = Field(description="The steps as shell commands.")
    also: "Validation | None" = Field(
        default=None, description="The score that these labels serve."
    )


class Disagreement(Model):
    """A case on which somebody differs."""

    case_id: str
    repeat: str | None
    labels: dict[str, str] = Field(description="What each labeller said.")
    labellers_differ: bool
    tied: bool
    judge_differs: bool
    judge: str | None = Field(description="None until the judge has been measured on this label.")


class Disagreements(Model):
    """The disputed cases of one run and criterion."""

    run: str
    criterion: str
    evaluator: str
    labelled: int
    unmeasured: int = Field(description="Labelled cases on which the judge's value is held back.")
    labellers: Labellers | None
    cases: list[Disagreement]


class LabelsImported(Model):
    """What an import of labels recorded."""

    added: int
    unchanged: int
    blank: int = Field(description="Sampled cases still without a label.")
    outside_sample: int = Field(description="Kept, but not part of a sample, so not validating.")
    evaluators: list[str]
    notes: list[str]
    steps: list[Step] = Field(default_factory=list, description="What to do next.")
    commands: list[str] = Field(description="The steps as shell commands.")
