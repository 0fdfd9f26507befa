"""A report's page, its downloads, and the forms on it that change its rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.rules.suggestion import suggest_policy
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.links import IN_THE_FORM, Link, damaged
from oloproof_plugins.web.policies import OwnPolicy, without_lines
from oloproof_plugins.web.policy_files import with_policies, without_policy
from oloproof_plugins.web.responses import download, page, wants_page
from oloproof_plugins.web.rule_choices import in_words, rule_choices
from oloproof_plugins.web.site import site_of
from oloproof_plugins.web.sitting import next_link
from oloproof_plugins.web.uploads import ROLES

_USUAL_SUFFIXES = (".html", ".md", ".json")


@cache
def _downloads() -> dict[str, str]:
    """Every installed reporter, by the name of its file."""
    files: dict[str, str] = {}
    for reporter, suffix in kit.reporter_suffixes().items():
        is_usual = suffix in _USUAL_SUFFIXES and f"report{suffix}" not in files
        files[f"{'report' if is_usual else reporter}{suffix or '.txt'}"] = reporter
    return files


class Comparison:
    """The report that a link stands for."""

    def __init__(self, request: Request, link: Link, runs: Sequence[core.Run]) -> None:
        self._request, self._link, self._runs = request, link, runs
        self._address = link.address("reports")
        if wants_page(request) and len({run.name for run in runs}) < len(runs):
            runs = [replace(runs[n], name=f"{runs[n].name[:400]} ({ROLES[n]})") for n in (0, 1)]
        with without_lines():
            self.report = core.compare(
                *runs,
                policy=link.load_policies(),
                judges=site_of(request).judges_so_far,
                by=link.by,
                attempt=link.attempt,
            )

    def answer(self) -> Response:
        """To a form. A browser is sent on to the link, so that reloading sends nothing again."""
        if wants_page(self._request) and self._address.fits:
            return RedirectResponse(self._address.path, 303)
        return self.show()

    def show(self, status: int = 200, **context: object) -> Response:
        if wants_page(self._request):
            response = self._page(status, **{"files": None, "choices": {}, "error": None} | context)
        else:
            response = Response(self.report.render("json"), media_type="application/json")
        if self._address.fits:
            response.headers["Content-Location"] = self._address.path
        return response

    def _page(self, status: int, **context: object) -> Response:
        link, runs, case_link = self._link, self._runs, site_of(self._request).case_link
        settled = link.own.settings.get("metrics") or {}
        return page(
            "shared_report.html",
            status,
            report=self.report,
            runs=runs,
            link=link,
            address=self._address,
            downloads=[*_downloads(), *link.policies],
            own_rules=[(rule, in_words(rule)) for rule in link.own.rules],
            offered=[(r, names) for r in rule_choices().values() if (names := r.criteria(runs))],
            undirected=[
                name
                for name, criterion in runs[-1].criteria.items()
                if kit.direction(criterion) is None and name not in settled
            ],
            tags=list(dict.fromkeys(tag for run in runs for tag in run.tags)),
            case_link=case_link and partial(case_link, run=runs[-1].name, run_id=runs[-1].id),
            label_link=next_link,
            **context,
        )


def _suggested(link: Link, _: Form, runs: Sequence[core.Run]) -> Link:
    read = kit.load_policy({"read": link.read}).read.stated
    return link.but(own=OwnPolicy(suggest_policy(*runs, options=core.ImportOptions(**read))))


_EDITS: dict[str, Callable[[Link, Form, Sequence[core.Run]], Link]] = {
    "suggest": _suggested,
    "add-rule": lambda link, form, runs: link.but(
        own=link.own.adding(form, runs).reading(link.read)
    ),
    "remove-rule": lambda link, form, _: link.but(own=link.own.without(form.text("remove"))),
    "trust": lambda link, form, _: link.but(own=link.own.trusting(form.ticked("trust_judge"))),
    "add-policy": lambda link, form, _: with_policies(link, form),
    "remove-policy": lambda link, form, _: without_policy(link, form),
    "group": lambda link, form, _: link.but(by=tuple(form.lines("by"))),
}


def link_in(request: Request, form: Form) -> Link:
    """The link in the address, or in the form if it is too long for one."""
    packed = request.path_params["link"]
    return Link.unpack(form.text("link") or "" if packed == IN_THE_FORM else packed)


def linked(request: Request, form: Form) -> Response:
    link, name = link_in(request, form), request.path_params.get("name")
    if len(link.runs) > len(ROLES):
        raise damaged()
    if name is not None and name in link.policies:
        return download(name, link.policies[name].text)
    edit = _EDITS.get(name or "") if request.method == "POST" else None
    if name is not None and not edit and name not in _downloads():
        raise HTTPException(404)
    runs = link.load(site_of(request).store)
    if not edit:
        comparison = Comparison(request, link, runs)
        if name is None:
            return comparison.show()
        return download(name, comparison.report.render(_downloads()[name]))
    try:
        with without_lines():
            return Comparison(request, edit(link, form, runs), runs).answer()
    except core.OloproofError as error:
        if not wants_page(request):
            raise
        refusal = site_of(request).explain(error)
        return Comparison(request, link, runs).show(400, error=refusal, choices=form.choices())


ROUTES = [
    Route("/reports/{link}", submitted(linked, heavy=True)),
    Route("/reports/{link}/{name}", submitted(linked, heavy=True), methods=["GET", "POST"]),
]
