"""The pages that make and show reports."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins._examples import example_files
from oloproof_plugins.web.browser import FIELD_TITLES
from oloproof_plugins.web.forms import MAX_UPLOAD_BYTES, TOO_LARGE, Form, check_fields, submitted
from oloproof_plugins.web.links import Link
from oloproof_plugins.web.policies import RULE_FIELDS, PolicyText, from_choices, rule_choices
from oloproof_plugins.web.responses import download, page, rendered, wants_page
from oloproof_plugins.web.site import Site, site_of

_ROLES = ("baseline", "candidate")
_COMMON_FIELDS = (*_ROLES, "policy", *RULE_FIELDS)
_UPLOAD_FIELDS = (
    *_COMMON_FIELDS,
    *(f"{role}_{choice}" for role in _ROLES for choice in ("name", "select")),
    *("tool", "from", "case_id", "scale", "judge", "free_text"),
)
_USUAL_SUFFIXES = (".html", ".md", ".json")


@cache
def _downloads() -> dict[str, str]:
    """Every installed reporter, by the name of its file."""
    files: dict[str, str] = {}
    for reporter, suffix in kit.reporter_suffixes().items():
        is_usual = suffix in _USUAL_SUFFIXES and f"report{suffix}" not in files
        files[f"{'report' if is_usual else reporter}{suffix or '.txt'}"] = reporter
    return files


def example() -> dict[str, Any]:
    """The example's files, as arguments for `compare`."""
    files = example_files("second-opinion")
    names = {"baseline": "before.csv", "candidate": "after.csv", "policy": "release.yaml"}
    return {role: core.Source(files[Path(name)], name=name) for role, name in names.items()}


def upload_page(request: Request) -> Response:
    return _form_page("upload.html", request, {})


def runs_page(request: Request) -> Response:
    return _form_page("runs.html", request, {})


def upload(request: Request, form: Form) -> Response:
    return _compare_form("upload.html", request, form, partial(_read_uploads, form), save=True)


def compare_stored(request: Request, form: Form) -> Response:
    def stored(_: Sequence[PolicyText]) -> list[core.Run]:
        form.check_fields(_COMMON_FIELDS)
        chosen = [reference for role in _ROLES if (reference := form.text(role))]
        if not chosen or len(set(chosen)) < len(chosen):
            raise core.OloproofError("choose two different runs, or one alone.")
        return [site_of(request).store.get(reference) for reference in chosen]

    return _compare_form("runs.html", request, form, stored, save=False)


def load_example(request: Request, form: Form) -> Response:
    form.check_fields(())
    files = example()
    policy = PolicyText.read(files.pop("policy"))
    return _answer(request, kit.read_runs(**files), [policy], save=True)


async def linked_report(request: Request) -> Response:
    site, link = site_of(request), Link.unpack(request.path_params["link"])
    file = request.path_params.get("file")
    if file is not None and file in link.policies:
        return download(file, link.policies[file].text)
    if file is not None and file not in _downloads():
        raise HTTPException(404)

    def show() -> Response:
        report = _compare(site, link.load(site.store), link)
        if file:
            return download(file, report.render(_downloads()[file]))
        return _show(request, report, link)

    return await site.in_turn(show)


def made_policy(request: Request) -> Response:
    check_fields(request.query_params, _UPLOAD_FIELDS)
    policy = from_choices(request.query_params)
    return download(policy.file_name, policy.text)


def stylesheet(_: Request) -> Response:
    return Response(rendered("report.css"), media_type="text/css")


def _stored_choices(imports: Sequence[kit.RunInfo]) -> dict[str, kit.RunInfo]:
    """Imports that would give different reports are separate choices. An id picks the first."""
    alike: dict[str, list[kit.RunInfo]] = {}
    for info in imports:
        alike.setdefault(info.reference, []).append(info)
    choices: dict[str, kit.RunInfo] = {}
    for reference, (*earlier, latest) in alike.items():
        names = sorted({info.name for info in earlier} - {latest.name})
        value = reference if latest.id in choices else latest.id
        choices[value] = latest.model_copy(update={"other_names": names})
    return choices


def _form_page(
    template: str, request: Request, choices: Mapping[str, Any], error: str | None = None
) -> Response:
    runs = _stored_choices(site_of(request).store.imports())
    return page(
        template,
        400 if error else 200,
        runs=[*runs.items()][::-1],
        criteria=sorted({criterion.name for run in runs.values() for criterion in run.criteria}),
        rules=rule_choices(),
        titles=FIELD_TITLES,
        choices={field: value for field, value in choices.items() if isinstance(value, str)},
        error=error,
        limit=(MAX_UPLOAD_BYTES, TOO_LARGE),
    )


def _compare_form(
    template: str,
    request: Request,
    form: Form,
    read: Callable[[Sequence[PolicyText]], list[core.Run]],
    *,
    save: bool,
) -> Response:
    try:
        files = form.files("policy")
        picked = any(map(form.text, RULE_FIELDS))
        if files and picked:
            raise core.OloproofError("give a policy file or fill in a rule, not both.")
        policies = list(map(PolicyText.read, files))
        runs = read(policies)
        if picked:
            shared = [name for name in runs[0].criteria if name in runs[-1].criteria]
            policies = [from_choices(form.data, shared)]
        return _answer(request, runs, policies, save=save)
    except core.OloproofError as error:
        if not wants_page(request):
            raise
        return _form_page(template, request, form.data, site_of(request).explain(error))


def _read_uploads(form: Form, policies: Sequence[PolicyText]) -> list[core.Run]:
    form.check_fields(_UPLOAD_FIELDS)
    files = {role: file for role in _ROLES if (file := form.file(role))}
    if not files:
        raise core.OloproofError("choose a baseline file and a candidate file, or one alone.")
    select = [choice for role in _ROLES if (choice := form.text(f"{role}_select"))]
    roles = _ROLES if len(select) == 2 else files
    for role in _ROLES:
        if role not in roles and form.text(f"{role}_name"):
            raise core.OloproofError(f"the {role} has a name and no file. Choose its file.")
    options = core.ImportOptions(
        case_id=form.text("case_id"),
        scales=_scales(form),
        judge=form.text("judge"),
        free_text=form.text("free_text"),  # type: ignore[arg-type]
    )
    return kit.read_runs(
        *files.values(),
        names=[form.text(f"{role}_name") or "" for role in roles],
        tool=form.text("tool"),
        importer=form.text("from"),
        options=options,
        select=select,
        policy=[policy.load() for policy in policies] or None,
    )


def _scales(form: Form) -> dict[str, tuple[float, float]]:
    lines = [line.strip() for line in (form.text("scale") or "").splitlines()]
    try:
        scales = (line.rsplit(maxsplit=2) for line in lines if line)
        return kit.scales_from((name, float(low), float(high)) for name, low, high in scales)
    except ValueError:
        raise core.OloproofError("write each scale as CRITERION LOW HIGH, one a line.") from None


def _compare(site: Site, runs: Sequence[core.Run], link: Link) -> core.Report:
    policies = [policy.load() for policy in link.policies.values()]
    return core.compare(*runs, policy=policies or None, judges=site.judges)


def _answer(
    request: Request, runs: Sequence[core.Run], policies: Sequence[PolicyText], *, save: bool
) -> Response:
    site, link = site_of(request), Link.to(runs, policies)
    report = _compare(site, runs, link)
    if save:
        site.store.save(*runs)
    if wants_page(request) and (path := link.path()):
        return RedirectResponse(path, 303)
    return _show(request, report, link)


def _show(request: Request, report: core.Report, link: Link) -> Response:
    def label_link(criterion: str) -> str:
        # Labels on a score's own verdict check both.
        verdict = f"{criterion}_passed"
        has_verdict = any(metric.criterion == verdict for metric in report.metrics)
        choices = {"run": report.runs[-1].id, "criterion": verdict if has_verdict else criterion}
        return f"/label?{urlencode(choices)}"

    path = link.path()
    if not wants_page(request):
        headers = {"Content-Location": path} if path else {}
        return Response(report.render("json"), headers=headers, media_type="application/json")
    return page(
        "shared_report.html",
        report=report,
        path=path,
        downloads=[*_downloads(), *link.policies],
        case_link=(to := site_of(request).case_link) and partial(to, run=report.runs[-1].name),
        label_link=label_link,
    )


ROUTES = [
    Route("/", upload_page),
    Route("/runs", runs_page),
    Route("/runs", submitted(compare_stored, heavy=True), methods=["POST"]),
    Route("/example", submitted(load_example, heavy=True), methods=["POST"]),
    Route("/reports", submitted(upload, heavy=True), methods=["POST"]),
    Route("/reports/{link}", linked_report),
    Route("/reports/{link}/{file}", linked_report),
    Route("/policy", made_policy),
    Route("/report.css", stylesheet),
]
