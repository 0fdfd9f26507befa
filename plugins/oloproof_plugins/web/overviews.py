"""The pages of a ranking and of a trend, and the form that takes their files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.web.browser import Browser
from oloproof_plugins.web.file_forms import file_form, keeps_files
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.links import Link
from oloproof_plugins.web.policy_files import (
    sent_with_files,
    with_policies,
    with_reading,
    without_policy,
)
from oloproof_plugins.web.reports import link_in
from oloproof_plugins.web.responses import download, page, wants_page
from oloproof_plugins.web.site import site_of
from oloproof_plugins.web.uploads import READING_FIELDS, read_several

_CHOICES = {"ranking": ("metric", "margin", "cost", "baseline"), "trend": ("metric",)}
_DOWNLOADS = {"report.html": "html", "report.md": "markdown", "report.json": "json"}
_EDITS = {"add-policy": with_policies, "remove-policy": without_policy}


class Overview:
    """A ranking or a trend of some runs, under their link's policy and the form's choices."""

    def __init__(
        self,
        request: Request,
        view: str,
        link: Link,
        runs: Sequence[core.Run],
        choices: dict[str, str],
    ) -> None:
        if len(runs) < 2:
            raise core.OloproofError(
                "it takes two runs or more. Give a file for each, or for one table of several "
                f"systems, fill in {kit.option('system')}."
            )
        self._request, self._view, self._link, self._runs = request, view, link, runs
        self._address, self._policy = link.address(view), _only_policy(link)
        self._choices = choices
        self._criteria = {name: c for run in runs for name, c in run.criteria.items()}
        if view == "ranking" and wants_page(request):
            shared = [c for c in self._criteria if all(c in run.criteria for run in runs)]
            shared.sort(key=lambda name: self._criteria[name].kind == "amount")
            self._choices = {"metric": next(iter(shared or self._criteria))} | self._choices

    def result(self) -> core.Ranking | core.Trend:
        work = core.rank if self._view == "ranking" else core.trend
        judges = site_of(self._request).judges_so_far
        return work(self._runs, policy=self._policy, judges=judges, **self._choices)  # type: ignore[arg-type]

    def answer(self) -> Response:
        if wants_page(self._request) and self._address.fits:
            return RedirectResponse(self._address.path + self._query, 303)
        return self.show()

    def show(self, files: object = None, error: str | None = None) -> Response:
        if wants_page(self._request):
            response = self._page(files, error)
        else:
            response = Response(self.result().render("json"), media_type="application/json")
        if self._address.fits:
            response.headers["Content-Location"] = self._address.path + self._query
        return response

    @property
    def _query(self) -> str:
        return f"?{urlencode(self._choices)}".removesuffix("?")

    def _page(self, files: object, error: str | None) -> Response:
        """The choices stay on the page of a refusal, since others may do."""
        result, site, last = None, site_of(self._request), self._runs[-1]
        try:
            result = self.result()
        except core.OloproofError as refusal:
            error = error or site.explain(refusal)
        return page(
            "shared_overview.html",
            400 if error else 200,
            view=self._view,
            result=result,
            error=error,
            files=files,
            link=self._link,
            address=self._address,
            query=self._query,
            downloads=[*_DOWNLOADS, *self._link.policies],
            case_link=site.case_link and partial(site.case_link, run=last.name, run_id=last.id),
            choices=self._choices,
            criteria=self._criteria,
            systems=[run.name for run in self._runs],
        )


def _only_policy(link: Link) -> kit.Policy | None:
    if len(policies := link.load_policies() or []) > 1:
        raise core.OloproofError("a ranking or a trend takes one policy. Remove the others.")
    return next(iter(policies), None)


def _choices_in(form: Form, view: str) -> dict[str, str]:
    return {key: text for key in _CHOICES[view] if (text := form.text(key))}


def numbered(runs: Sequence[core.Run]) -> list[core.Run]:
    """Runs of one name, such as a `results.csv` from each folder, are known by their place."""
    names = Counter(run.name for run in runs)
    return [
        replace(run, name=f"{run.name[:400]} ({place})") if names[run.name] > 1 else run
        for place, run in enumerate(runs, 1)
    ]


def upload_page(request: Request, form: Form | None = None, error: str | None = None) -> Response:
    files = file_form(form or Form(FormData()), error=error)
    view = "trend" if request.url.path == "/trend" else "ranking"
    return page("upload_several.html", 400 if error else 200, files=files, view=view)


def upload(request: Request, form: Form) -> Response:
    with kit.speaking(Browser(names_fields=not wants_page(request), takes_every_run=True)):
        return _upload(request, form)


def _upload(request: Request, form: Form) -> Response:
    view = request.url.path.strip("/")
    try:
        form.check_fields(("files", "select", "policy", "report", *READING_FIELDS, *_CHOICES[view]))
        link, choices = with_reading(sent_with_files(form), form), _choices_in(form, view)
        # The command reads only the criterion asked for. A page offers the others too.
        metrics, amounts = (
            [] if wants_page(request) else form.lines(k) for k in ("metric", "cost")
        )
        runs = read_several(form, _only_policy(link), metrics, amounts)
        shown = numbered(runs)
        overview = Overview(request, view, link.to(shown), shown, choices)
        is_kept = keeps_files(request)
        response = overview.show(file_form(form, runs)) if is_kept else overview.answer()
    except core.OloproofError as error:
        if not wants_page(request):
            raise
        return upload_page(request, form, site_of(request).explain(error))
    site_of(request).keep(kit.Inputs(runs, [], is_named_import=False))
    return response


def linked(request: Request, form: Form) -> Response:
    view, name = request.url.path.split("/")[1], request.path_params.get("name")
    link, is_sent = link_in(request, form), request.method == "POST"
    if name in link.policies:
        return download(name, link.policies[name].text)
    edit = _EDITS.get(name or "") if is_sent else None
    if name is not None and not edit and name not in _DOWNLOADS:
        raise HTTPException(404)
    runs = link.load(site_of(request).store)
    given = form if is_sent and name not in _DOWNLOADS else Form(request.query_params)
    given.check_fields(("link", *_CHOICES[view], *(("policy", "remove") if edit else ())))
    choices = _choices_in(given, view)
    overview = Overview(request, view, link, runs, choices)
    if name in _DOWNLOADS:
        return download(name, overview.result().render(_DOWNLOADS[name]))
    if not edit:
        return overview.answer() if is_sent else overview.show()
    try:
        return Overview(request, view, edit(link, form), runs, choices).answer()
    except core.OloproofError as error:
        if not wants_page(request):
            raise
        return overview.show(error=site_of(request).explain(error))


ROUTES = [
    Route("/several", upload_page),
    *(Route(f"/{view}", submitted(upload, heavy=True), methods=["POST"]) for view in _CHOICES),
    *(
        Route(f"/{view}/{path}", submitted(linked, heavy=True), methods=["GET", "POST"])
        for view in _CHOICES
        for path in ("{link}", "{link}/{name}")
    ),
]
