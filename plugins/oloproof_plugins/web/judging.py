"""The pages that show judges, validate them and hand over the judges file.

Each of those can tell a labeller what the judge said, so in mid-sample a browser is asked first.
"""

import secrets
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.responses import download, page, wants_page
from oloproof_plugins.web.site import Site, site_of
from oloproof_plugins.web.sitting import Sitting, start_path, step_path

# The latest results, each under a key of its own, so that a reload makes no further attempt.
_results: deque[tuple[str, core.Validation]] = deque(maxlen=100)


def judges_page(request: Request) -> Response:
    site = site_of(request)
    return page(
        "judges.html",
        judges=sorted(_judges(site), key=lambda judge: not judge.labels),
        labellers=kit.labeller_agreement(site.judges_so_far),
        has_file=site.judges.is_file(),
        by=Sitting.last(request).by,
        step_path=step_path,
    )


def validate(request: Request, form: Form) -> Response:
    form.check_fields(("evaluator", "by", "policy", "unfinished"))
    site, evaluator, by = site_of(request), form.text("evaluator") or "", form.text("by") or ""
    is_asked = wants_page(request) and not form.ticked("unfinished")
    if is_asked and (unfinished := _unfinished_with(evaluator, site)):
        return page("judges_unfinished.html", 409, judges=unfinished, evaluator=evaluator, by=by)
    result = core.validate_evaluator(
        evaluator, by=by, policy=form.file("policy"), store=site.store, judges=site.judges
    )
    if not wants_page(request):
        return _validation_page(result)
    _results.append((key := secrets.token_hex(8), result))
    return RedirectResponse(f"/judges/attempts/{key}", 303)


def attempt_page(request: Request) -> Response:
    """Once a result is forgotten, the Judges page says where its judge stands."""
    result = dict(_results.copy()).get(request.path_params["key"])
    return _validation_page(result) if result else RedirectResponse("/judges", 303)


def finish_sample(request: Request) -> Response:
    """Leads to the runs and the size of a judge's unfinished sample."""
    site, evaluator = site_of(request), request.query_params.get("evaluator")
    judge = next((judge for judge in _judges(site) if judge.evaluator == evaluator), None)
    if judge is None or (path := _open_sample(judge, site)) is None:
        raise HTTPException(
            404,
            "That judge has no sample to finish here. If its blanks are in a file that was "
            "imported, fill them in there. If its run was deleted, upload it again.",
        )
    return RedirectResponse(path, 303)


def judges_file(request: Request) -> Response:
    site = site_of(request)
    if not site.judges.is_file():
        raise HTTPException(404, "There is no judges file until someone labels a case.")
    is_asked = wants_page(request) and not Form(request.query_params).ticked("unfinished")
    if is_asked and (unfinished := [judge for judge in _judges(site) if judge.unlabelled]):
        return page("judges_unfinished.html", judges=unfinished, evaluator=None)
    return download(kit.DEFAULT_JUDGES, site.judges.read_bytes())


def _validation_page(result: core.Validation) -> Response:
    return page("validation.html", result=result, step_path=step_path)


def _judges(site: Site) -> list[core.JudgeStanding]:
    return core.list_evaluators(store=site.store, judges=site.judges_so_far)


def _unfinished_with(evaluator: str, site: Site) -> list[core.JudgeStanding]:
    """The judges with blanks that an attempt would measure. `X_passed` tries `X` as well."""
    judges = _judges(site)
    return [
        judge
        for named in judges
        if evaluator in (named.evaluator, named.criterion)
        for judge in judges
        if judge.unlabelled
        and (
            judge is named
            or (f"{judge.criterion}_passed", judge.judges) == (named.criterion, named.judges)
        )
    ]


def _open_sample(judge: core.JudgeStanding, site: Site) -> str | None:
    """The Label page for the larger of the two newest runs' open samples."""

    def larger(runs: Sequence[str], size: int) -> int:
        drawn = core.LabelSample(runs, judge.criterion, size, store=site.store, judges=site.judges)
        found = drawn.evaluator == judge.evaluator and drawn.progress("").larger
        return found.size if found else 0

    with_criterion = (
        run.id
        for run in reversed(site.store.list())
        if any((c.name, c.kind) == (judge.criterion, judge.kind) for c in run.criteria)
    )
    sizes = dict(islice(((run, size) for run in with_criterion if (size := larger([run], 1))), 2))
    size = max(sizes.values(), default=0)
    runs = [run for run in reversed(sizes) if sizes[run] == size]
    for chosen in (runs, *([run] for run in runs)):
        # A sample that misses some of the open one's cases would only add to the blanks.
        with suppress(core.OloproofError):
            if not larger(chosen, size):
                return start_path(chosen, judge.criterion, size)
    return None


ROUTES = [
    Route("/judges", judges_page),
    Route("/judges/validate", submitted(validate), methods=["POST"]),
    Route("/judges/attempts/{key}", attempt_page),
    Route("/judges/sample", finish_sample),
    Route("/judges/file", judges_file),
]
