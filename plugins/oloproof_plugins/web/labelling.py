"""The pages that collect labels and validate judges.

Those under /label are given ids alone, so none can show what the judge made of a case.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.commands._label_hints import label_hints
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.responses import download, page
from oloproof_plugins.web.site import site_of

_LAST_SITTING = "oloproof_labelling"
_REMEMBERED_SECONDS = 90 * 24 * 3600
_LARGEST_SAMPLE = 10_000


class Sitting(NamedTuple):
    """Who labels which sample. It lives in the address, so a bookmark resumes it."""

    run: str
    other_run: str
    criterion: str
    size: str
    by: str

    @classmethod
    def of(cls, choices: Mapping[str, str]) -> Self:
        return cls(*(choices.get(field, "").strip() for field in cls._fields))

    def sample(self, request: Request) -> core.LabelSample:
        size = _whole_number(self.size, range(1, _LARGEST_SAMPLE + 1), "the number of cases")
        if not self.by:
            raise core.OloproofError("give your name, which is recorded with each label.")
        site = site_of(request)
        references = [self.run, self.other_run] if self.other_run else [self.run]
        runs = tuple(site.store.find(reference).id for reference in references)
        return site.sample(runs, self.criterion, size)

    def query(self) -> str:
        return urlencode(self._asdict())

    def path(self, at: int | None = None) -> str:
        return f"/label/cases?{self.query()}{'' if at is None else f'&at={at}'}"


def start_page(request: Request, error: str | None = None) -> Response:
    runs, last = site_of(request).store.list(), _last_sitting(request)
    return page(
        "label_start.html",
        400 if error else 200,
        runs={run.id: f"{run.name} ({run.id[:12]})" for run in reversed(runs)},
        criteria=sorted({c.name for run in runs for c in run.criteria if c.kind != "amount"}),
        choices={"size": "60", "by": last.by, **request.query_params},
        largest=_LARGEST_SAMPLE,
        last=last,
        error=error,
    )


def case_page(request: Request) -> Response:
    """The answer at `at`, or else the first without a label. Past the last, the closing page."""
    sitting = Sitting.of(request.query_params)
    try:
        sample = sitting.sample(request)
    except core.OloproofError as error:
        return start_page(request, site_of(request).explain(error))
    answers, pending = sample.answers, set(sample.pending())
    at = _next_pending(sample, pending, 0)
    if "at" in request.query_params:
        at = _whole_number(request.query_params["at"], range(len(answers) + 1), "the position")
    response = page(
        "label_case.html" if at < len(answers) else "label_end.html",
        sitting=sitting,
        criterion=sample.criterion,
        hints=label_hints(sample.criterion, [answer.case_id for answer in answers[at : at + 1]]),
        evaluator=sample.evaluator,
        answers=answers,
        pending=pending,
        at=at,
        after=_next_pending(sample, pending, at + 1),
        case_link=site_of(request).case_link,
    )
    response.set_cookie(_LAST_SITTING, sitting.query(), _REMEMBERED_SECONDS, httponly=True)
    return response


def record_label(request: Request, form: Form) -> Response:
    sitting = Sitting.of(request.query_params)
    sample = sitting.sample(request)
    at = _whole_number(request.query_params.get("at", ""), range(len(sample.answers)), "`at`")
    try:
        score = float(typed) if (typed := form.text("score")) else None
    except ValueError:
        raise core.OloproofError("the score must be a number.") from None
    passed = {"pass": True, "fail": False}.get(form.text("verdict") or "")
    sample.label(sample.answers[at], by=sitting.by, passed=passed, score=score)
    return RedirectResponse(sitting.path(_next_pending(sample, set(sample.pending()), at + 1)), 303)


def judges_page(request: Request) -> Response:
    site = site_of(request)
    return page(
        "judges.html",
        judges=core.list_evaluators(store=site.store, judges=site.judges),
        has_file=site.judges.is_file(),
        choices={"by": _last_sitting(request).by},
    )


def validate(request: Request, form: Form) -> Response:
    form.check_fields(("evaluator", "by", "policy"))
    site = site_of(request)
    result = core.validate_evaluator(
        form.text("evaluator") or "",
        by=form.text("by") or "",
        policy=form.file("policy"),
        store=site.store,
        judges=site.judges,
    )
    return page("validation.html", result=result)


def judges_file(request: Request) -> Response:
    if not (path := site_of(request).judges).is_file():
        raise HTTPException(404, "There is no judges file until someone labels a case.")
    return download(kit.DEFAULT_JUDGES, path.read_bytes())


def _last_sitting(request: Request) -> Sitting:
    return Sitting.of(QueryParams(request.cookies.get(_LAST_SITTING, "")))


def _next_pending(sample: core.LabelSample, pending: set[kit.ToLabel], start: int) -> int:
    end = len(sample.answers)
    return next((at for at in range(start, end) if sample.answers[at] in pending), end)


def _whole_number(text: str, allowed: range, what: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) not in allowed:
        raise core.OloproofError(f"{what} must be from {allowed[0]} to {allowed[-1]:,}.")
    return int(text)


ROUTES = [
    Route("/label", start_page),
    Route("/label/cases", case_page),
    Route("/label/cases", submitted(record_label), methods=["POST"]),
    Route("/judges", judges_page),
    Route("/judges/validate", submitted(validate), methods=["POST"]),
    Route("/judges/file", judges_file),
]
