"""The pages of a ranking and of a trend, and the form that takes their files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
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
from oloproof_plugins.web.reports import link_in
from oloproof_plugins.web.responses import download, page, wants_page
from oloproof_plugins.web.site import site_of
from oloproof_plugins.web.uploads import READING_FIELDS, read_several

_CHOICES = {"ranking": ("metric", "margin", "cost", "baseline"), "trend": ("metric",)}
_DOWNLOADS = {"report.html": "html", "report.md": "markdown", "report.json": "json"}


class Overview:
    """A ranking or a trend of some runs, under the form's choices."""

    def __init__(self, request: Request, view: str, runs: Sequence[core.Run], form: Form) -> None:
        if len(runs) < 2:
            raise core.OloproofError(
                "it takes two runs or more. Give a file for each, or for one table of several "
                f"systems, fill in {kit.option('system')}."
            )
        self._request, self._view, self._runs = request, view, runs
        self._address = Link([]).to(runs).address(view)
        self._choices = {key: text for key in _CHOICES[view] if (text := form.text(key))}
        self._criteria = {name: c for run in runs for name, c in run.criteria.items()}
        if view == "ranking" and wants_page(request):
            shared = [c for c in self._criteria if all(c in run.criteria for run in runs)]
            shared.sort(key=lambda name: self._criteria[name].kind == "amount")
            self._choices = {"metric": next(iter(shared or self._criteria))} | self._choices

    def result(self) -> core.Ranking | core.Trend:
        work = core.rank if self._view == "ranking" else core.trend
        return work(self._runs, judges=site_of(self._request).judges_so_far, **self._choices)  # type: ignore[arg-type]

    def answer(self) -> Response:
        if wants_page(self._request) and self._address.fits:
            return RedirectResponse(self._address.path + self._query, 303)
        return self.show()

    def show(self, files: object = None) -> Response:
        if wants_page(self._request):
            response = self._page(files)
        else:
            response = Response(self.result().render("json"), media_type="application/json")
        if self._address.fits:
            response.headers["Content-Location"] = self._address.path + self._query
        return response

    @property
    def _query(self) -> str:
        return f"?{urlencode(self._choices)}".removesuffix("?")

    def _page(self, files: object) -> Response:
        """The choices stay on the page of a refusal, since others may do."""
        result = error = None
        try:
            result = self.result()
        except core.OloproofError as refusal:
            error = site_of(self._request).explain(refusal)
        return page(
            "shared_overview.html",
            400 if error else 200,
            view=self._view,
            result=result,
            error=error,
            files=files,
            address=self._address,
            query=self._query,
            downloads=_DOWNLOADS,
            choices=self._choices,
            criteria=self._criteria,
            systems=[run.name for run in self._runs],
        )


def numbered(runs: Sequence[core.Run]) -> list[core.Run]:
    """Runs of one name, such as a `results.csv` from each folder, are known by their place."""
    names = Counter(run.name for run in runs)
    return [
        replace(run, name=f"{run.name[:400]} ({place})") if names[run.name] > 1 else run
        for place, run in enumerate(runs, 1)
    ]


def upload_page(_: Request, form: Form | None = None, error: str | None = None) -> Response:
    files = file_form(form or Form(FormData()), error=error)
    return page("upload_several.html", 400 if error else 200, files=files)


def upload(request: Request, form: Form) -> Response:
    with kit.speaking(Browser(names_fields=not wants_page(request), takes_every_run=True)):
        return _upload(request, form)


def _upload(request: Request, form: Form) -> Response:
    view = request.url.path.strip("/")
    try:
        form.check_fields(("files", "select", *READING_FIELDS, *_CHOICES[view]))
        runs = read_several(form)
        overview = Overview(request, view, numbered(runs), form)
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
    if name is not None and name not in _DOWNLOADS:
        raise HTTPException(404)
    runs = link_in(request, form).load(site_of(request).store)
    choices = form if request.method == "POST" and name is None else Form(request.query_params)
    choices.check_fields(("link", *_CHOICES[view]))
    overview = Overview(request, view, runs, choices)
    if name is not None:
        return download(name, overview.result().render(_DOWNLOADS[name]))
    return overview.answer() if request.method == "POST" else overview.show()


ROUTES = [
    Route("/several", upload_page),
    *(Route(f"/{view}", submitted(upload, heavy=True), methods=["POST"]) for view in _CHOICES),
    *(
        Route(f"/{view}/{path}", submitted(linked, heavy=True), methods=["GET", "POST"])
        for view in _CHOICES
        for path in ("{link}", "{link}/{name}")
    ),
]
