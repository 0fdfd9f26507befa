"""One person at work on one sample, and the addresses that lead there."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from oloproof_core import JudgeStanding, LabelSample, OloproofError, kit
from oloproof_plugins.web.site import Site

LARGEST_SAMPLE = 10_000
TASKS = {
    "": "Not labelled yet",
    "second": "All, as a second opinion",
    "ties": "Ties between others",
}
_COOKIE = "oloproof_labelling"
_REMEMBERED_SECONDS = 90 * 24 * 3600


class Sitting(NamedTuple):
    """Who labels which sample. It lives in the address, so a bookmark resumes it."""

    run: str
    other_run: str
    criterion: str
    size: str
    by: str
    task: str

    @classmethod
    def of(cls, choices: Mapping[str, str]) -> Self:
        return cls(*(choices.get(field, "").strip() for field in cls._fields))

    @classmethod
    def last(cls, request: Request) -> Self:
        """The one that this browser remembers, which is empty if there is none."""
        return cls.of(QueryParams(request.cookies.get(_COOKIE, "")))

    @property
    def runs(self) -> list[str]:
        return [self.run, self.other_run] if self.other_run else [self.run]

    def remember(self, response: Response) -> None:
        response.set_cookie(_COOKIE, self._query(), _REMEMBERED_SECONDS, httponly=True)

    def sample(self, site: Site, runs: Iterable[kit.RunInfo]) -> LabelSample:
        size = whole_number(self.size, range(1, LARGEST_SAMPLE + 1), "the number of cases")
        if not self.by:
            raise OloproofError("give your name, which is recorded with each label.")
        if self.task not in TASKS:
            raise OloproofError("choose which cases to label.")
        return site.sample(tuple(run.id for run in runs), self.criterion, size)

    def queue(self, progress: kit.Progress) -> list[kit.ToLabel]:
        """What is left for this person to do, in the order to offer it."""
        if self.task == "second":
            return progress.not_own
        return progress.ties if self.task == "ties" else progress.pending

    def path(self, at: int | None = None, came_from: int | None = None, **changes: str) -> str:
        """Both numbers are places in the sample, which are the same for everyone."""
        places = {"at": at, "from": came_from}
        query = "".join(f"&{key}={place}" for key, place in places.items() if place is not None)
        return f"/label/cases?{self._replace(**changes)._query()}{query}"

    def _query(self) -> str:
        return urlencode({field: value for field, value in self._asdict().items() if value})


def start_path(runs: Sequence[str], criterion: str, size: int | str | None) -> str:
    """The Label page with a sample filled in, and the name left to whoever follows the link."""
    choices = {"run": runs[0], "other_run": "".join(runs[1:2]), "criterion": criterion}
    filled = {field: value for field, value in (choices | {"size": size}).items() if value}
    return f"/label?{urlencode(filled)}"


def step_path(steps: Iterable[kit.Step]) -> str | None:
    """The Label page with the very runs and size that these steps ask for, if they ask for any."""
    step = next((step for step in steps if step.action == "label"), None)
    return start_path(step.runs, step.criterion, step.size) if step else None


def next_link(judge: JudgeStanding) -> tuple[str, str] | None:
    """The words and the address of what could make a judge trusted, if anything could."""
    if judge.trusted or not judge.steps:
        return None
    if judge.unlabelled:
        return "Finish the sample", f"/judges/sample?evaluator={judge.evaluator}"
    step = judge.steps[0]
    if step.action == "validate":
        return "Validate it on the Judges page", f"/judges#{judge.evaluator}"
    if judge.labels:
        return "Label more cases", start_path(step.runs, step.criterion, step.size)
    # One run is enough for a first sample, and half the work of two.
    return "Label a blind sample", start_path(step.runs[-1:], step.criterion, step.size)


def whole_number(text: str, allowed: range, what: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) not in allowed:
        raise OloproofError(f"{what} must be from {allowed[0]} to {allowed[-1]:,}.")
    return int(text)
