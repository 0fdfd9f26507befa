"""Replays the judges file into what is known of each evaluator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.label import Answer, Label
from oloproof_core.judges.location import JudgesFile, check_may_be_absent, is_absent
from oloproof_core.judges.votes import Votes

if TYPE_CHECKING:
    from oloproof_core.judges.events import Attempted, Labelled, LabelledMany, Retired, Sampled
    from oloproof_core.judges.file import Line
    from oloproof_core.judges.finding import Finding

Labels: TypeAlias = dict[Answer, Label]


class Grounds(NamedTuple):
    """An attempt that validated, and what it rested on."""

    attempt: Attempted
    samples: Sequence[Sampled]
    look: int


@dataclass(eq=False, repr=False)
class History:
    """One evaluator's samples, labels, attempts to validate it, and retirements."""

    evaluator: Evaluator
    others: Mapping[str, History] = field(default_factory=dict)
    """Every evaluator in the file, since judge versions that share labels share their looks."""
    votes: Votes = field(default_factory=Votes)
    samples: list[Sampled] = field(default_factory=list)
    samples_past_gap: list[Sampled] = field(default_factory=list)
    first_measured: Labels = field(default_factory=dict)
    """Each label as it stood when the judge was first measured on it."""
    revisions: list[Labels] = field(default_factory=list)
    """For later attempts, the labels that differed from those."""
    attempts: list[Attempted] = field(default_factory=list)
    looks: int = 0
    labelled_since_attempt: bool = False
    validation: Grounds | None = None
    retirement: Retired | None = None
    findings: dict[object, Finding] = field(default_factory=dict)
    """What has been measured since the last line. A gate asks the same several times."""
    _sample_lines: list[Line] = field(default_factory=list)
    _retirement_lines: list[Line] = field(default_factory=list)
    _sampled: set[Answer] = field(default_factory=set)
    _past_gap: set[Answer] = field(default_factory=set)
    _looked_at: set[Answer] = field(default_factory=set)
    _last_labelled: Answer | None = None

    def add(self, line: Line) -> None:
        """Replay one more line."""
        event = line.event
        self.findings.clear()
        match event.event:
            case "label" | "labels":
                self._add_labels(event)
            case "sample":
                self._add_sample(event, line)
            case "validation":
                self._add_attempt(event, line)
            case "retirement":
                self.retirement, self.validation = event, None
                self._retirement_lines.append(line)

    @property
    def next_look(self) -> int:
        """The look that an attempt now would be. Filling in blanks is not a new one."""
        return self._look_at(self._sampled)

    @property
    def blank(self) -> int:
        """The sampled answers that nobody has labelled."""
        return len(self.votes.unlabelled(self._sampled))

    @property
    def settled_samples(self) -> list[Sampled]:
        """Those that a validation rests on, and others once they are complete."""
        relied_on = self.validation.samples if self.validation else ()
        return [s for s in self.samples if s in relied_on or self.is_complete(s)]

    def is_complete(self, sample: Sampled) -> bool:
        """Whether each of its answers has a label."""
        return not self.votes.unlabelled(sample.answers())

    def samples_on(self, *run_ids: str) -> list[Sampled]:
        """The samples that were drawn from these runs."""
        return [sample for sample in self.samples if sample.run in run_ids]

    def sample_size(self, run_id: str) -> int:
        """The number of cases in the run's largest head of the sampling order."""
        return max((len(s.cases) for s in self.samples_on(run_id) if not s.attested), default=0)

    def _look_at(self, answers: set[Answer]) -> int:
        if answers <= self._looked_at:
            return max(self.looks, 1)
        spent = (
            other.looks
            for other in self.others.values()
            if other.looks > self.looks and self._shares_labels(other, answers)
        )
        return max(spent, default=self.looks) + 1

    def _shares_labels(self, other: History, answers: set[Answer]) -> bool:
        """Whether another judge version was measured on an attested sample that this one reuses.

        Its run has another id, so the labels are known by their cases: under the same criterion,
        or else because they all match.
        """
        attested = [any(sample.attested for sample in one.samples) for one in (self, other)]
        if not any(attested) or other.evaluator.kind != self.evaluator.kind:
            return False
        own, theirs = ({a[1]: a for a in sorted(some)} for some in (answers, other._looked_at))
        common = own.keys() & theirs.keys()
        if 2 * len(common) <= min(len(own), len(theirs)):
            return False
        if attested[0] and other.evaluator.criterion == self.evaluator.criterion:
            return True
        return all(self.votes.label(own[c]) == other.votes.label(theirs[c]) for c in common)

    def _add_labels(self, event: Labelled | LabelledMany) -> None:
        cases = [event.case_id] if event.event == "label" else event.cases
        # Every gate measures a validated judge on its later samples, and leaves no line here.
        # So their labels count as measured, but for a slip that is put right at once.
        for case in cases if self.validation else ():
            answer = event.run, case
            gated = answer in self._sampled or answer in self._past_gap
            if gated and answer in self.votes and answer != self._last_labelled:
                self.first_measured.setdefault(answer, self.votes.label(answer))
        self.votes.add(event)
        self._last_labelled = event.run, cases[-1]
        self.labelled_since_attempt |= not self._sampled.isdisjoint(zip(repeat(event.run), cases))

    def _add_sample(self, sample: Sampled, line: Line) -> None:
        if sample.past_gap:
            self.samples_past_gap.append(sample)
            self._past_gap.update(sample.answers())
            return
        self.samples.append(sample)
        self._sample_lines.append(line)
        self._sampled.update(sample.answers())
        self.votes.name_run(sample.run, sample.run_name)
        self.labelled_since_attempt = True

    def _add_attempt(self, attempt: Attempted, line: Line) -> None:
        # It did not measure a sample from another branch. Format 1 does not record merges.
        samples = [
            sample
            for sample, its_line in zip(self.samples, self._sample_lines, strict=True)
            if line.knew(its_line) or attempt.version == 1
        ]
        self.attempts.append(attempt)
        self.labelled_since_attempt = len(samples) < len(self.samples)
        if not samples:
            return
        answers = self._sampled
        if len(samples) < len(self.samples):
            answers = {answer for sample in samples for answer in sample.answers()}
        self.looks = self._look_at(answers)
        self._looked_at |= answers
        labels = self.votes.labels_of(answers)
        revised = {
            a: now for a, now in labels.items() if self.first_measured.setdefault(a, now) != now
        }
        if revised and revised not in self.revisions[-1:]:
            self.revisions.append(revised)
        if attempt.validated and all(map(line.knew, self._retirement_lines)):
            self.validation, self.retirement = Grounds(attempt, samples, self.looks), None


class Histories:
    """The history of every evaluator in a judges file."""

    def __init__(self, lines: Sequence[Line] = ()) -> None:
        self.by_id: dict[str, History] = {}
        self._lines: list[Line] = []
        for line in sorted(lines, key=lambda line: line.event.event != "evaluator"):
            self.add(line)

    @classmethod
    def read(cls, path: JudgesFile | None, *, may_be_new: bool = False) -> Self:
        """Replay a judges file. Without one, nothing is known."""
        if path is not None and not is_absent(path):
            from oloproof_core.judges.file import read_lines

            return cls(read_lines(path))
        if path is not None and not may_be_new:
            check_may_be_absent(path)
        return cls()

    def add(self, line: Line) -> None:
        """Replay one more line."""
        if line.event.event == "evaluator":
            self.by_id.setdefault(line.event.evaluator, History(line.event.definition, self.by_id))
        self.by_id[line.event.evaluator].add(line)
        self._lines.append(line)

    def in_any_spelling(self, evaluator: Evaluator) -> History:
        """Its history together with that of version `2.0`, if its own is `2`, for their labels."""
        alike = {key for key, one in self.by_id.items() if one.evaluator.plain == evaluator.plain}
        if alike <= {evaluator.id}:
            return self[evaluator]
        history = History(evaluator)
        for line in self._lines:
            if (event := line.event).evaluator in alike:
                if event.event == "sample" and event.evaluator != evaluator.id:
                    # It is random, but no head of this spelling's order.
                    event = event.model_copy(update={"attested": True})
                history.add(line._replace(event=event))
        return history

    def __getitem__(self, evaluator: Evaluator) -> History:
        return self.by_id.get(evaluator.id) or History(evaluator)
