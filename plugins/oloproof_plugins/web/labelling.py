"""The pages that collect labels.

They are given ids and people's own labels alone, so none can show what the judge made of a case.
"""

import re

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from oloproof_core import OloproofError, kit, quote
from oloproof_plugins.commands._label_hints import label_hints
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.responses import page, wants_page
from oloproof_plugins.web.site import site_of
from oloproof_plugins.web.sitting import LARGEST_SAMPLE, TASKS, Sitting, start_path, whole_number

_VERDICTS = {
    "pass": kit.Label(passed=True),
    "fail": kit.Label(passed=False),
    "candidate": kit.Label(preferred="candidate"),
    "baseline": kit.Label(preferred="baseline"),
    "tie": kit.Label(preferred="tie"),
}


class _Desk:
    """A sample as one labeller sees it now. The place past its last answer is the closing page."""

    def __init__(self, request: Request) -> None:
        self._query, self._site = request.query_params, site_of(request)
        self.sitting = Sitting.of(self._query)
        self.runs = [self._site.store.find(run) for run in self.sitting.runs]
        self.sample = self.sitting.sample(self._site, self.runs)
        self.progress = self.sample.progress(self.sitting.by)
        self._places = {answer: place for place, answer in enumerate(self.sample.answers)}
        self.end = len(self._places)
        self.queue = [self._places[answer] for answer in self.sitting.queue(self.progress)]
        self.own = {self._places[answer]: label for answer, label in self.progress.own.items()}

    def place(self, field: str, *, or_end: bool = False) -> int:
        allowed = range(self.end + or_end)
        return whole_number(self._query.get(field, ""), allowed, f"`{field}`")

    def after(self, at: int | None) -> int:
        """The next in the queue. From anywhere else, its first."""
        start = self.queue.index(at) + 1 if at in self.queue else 0
        return next(iter(self.queue[start:]), self.end)

    def before(self, at: int) -> int | None:
        """The previous one of this person's own, and never a colleague's."""
        own = list(self.own)
        return next(reversed(own[: own.index(at)] if at in own else own), None)

    def show(self, at: int, typed: str | None = None, error: str | None = None) -> Response:
        came_from = self.place("from") if "from" in self._query else None
        cases = [answer.case_id for answer in self.sample.answers[at : at + 1]]
        response = page(
            "label_case.html" if at < self.end else "label_end.html",
            400 if error else 200,
            sitting=self.sitting,
            runs=list({run.id: run for run in self.runs}.values()),
            criterion=self.sample.criterion,
            evaluator=self.sample.evaluator,
            answers=self.sample.answers,
            cases=len(self.sample.case_ids),
            progress=self.progress,
            own=self.own,
            left=len(self.queue),
            at=at,
            after=self.after(at),
            came_from=came_from,
            back=self.before(at) if came_from is None else came_from,
            hints=list(label_hints(self.sample.criterion, cases)),
            case_link=self._site.case_link,
            start_path=start_path,
            typed=typed,
            error=error,
        )
        self.sitting.remember(response)
        return response


def start_page(request: Request, error: str | None = None) -> Response:
    site, last = site_of(request), Sitting.last(request)
    choices = {"size": "60", "by": last.by, **request.query_params}
    # A list would show its first run in place of one that it lacks.
    for field in filter(choices.get, ("run", "other_run")):
        try:
            choices[field] = site.store.find(choices[field]).id
        except OloproofError as unknown:
            error = error or site.explain(unknown)
    stored = reversed(site.store.list())
    offered = [(run, [c.name for c in run.criteria if c.kind != "amount"]) for run in stored]
    return page(
        "label_start.html",
        400 if error else 200,
        runs={run.id: (run, names) for run, names in offered if names},
        criteria=sorted({name for _, names in offered for name in names}),
        tasks=TASKS,
        choices=choices,
        largest=LARGEST_SAMPLE,
        last=last,
        error=error,
    )


def case_page(request: Request) -> Response:
    """The answer at `at`, or else the first that is left for this person."""
    try:
        desk = _Desk(request)
    except OloproofError as error:
        return start_page(request, site_of(request).explain(error))
    is_placed = "at" in request.query_params
    return desk.show(desk.place("at", or_end=True) if is_placed else desk.after(None))


def record_label(request: Request, form: Form) -> Response:
    desk = _Desk(request)
    at, typed = desk.place("at"), form.text("score")
    try:
        label = _verdict(form.text("verdict"))._replace(score=_score(typed) if typed else None)
        desk.sample.label(desk.sample.answers[at], by=desk.sitting.by, **label._asdict())
    except OloproofError as error:
        if not wants_page(request):
            raise
        return desk.show(at, typed, f"Not saved: {site_of(request).explain(error)}")
    return RedirectResponse(desk.sitting.path(desk.after(at), came_from=at), 303)


def _verdict(word: str | None) -> kit.Label:
    if word and word not in _VERDICTS:
        raise OloproofError(f"{quote(word)} is no verdict.")
    return _VERDICTS[word] if word else kit.Label()


def _score(typed: str) -> float:
    """A comma is a decimal point, as many people write it, unless it could mark thousands."""
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", typed):
        whole, decimal = typed.replace(",", ""), typed.replace(",", ".")
        raise OloproofError(f"{typed} can be read in two ways. Type {whole} or {decimal}.")
    if not re.fullmatch(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", typed):
        raise OloproofError("the score must be a number.")
    return float(typed.replace(",", "."))


ROUTES = [
    Route("/label", start_page),
    Route("/label/cases", case_page),
    Route("/label/cases", submitted(record_label), methods=["POST"]),
]
