"""The Compare page: from uploaded files to a report."""

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.web.file_forms import file_form, keeps_files
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.links import Link
from oloproof_plugins.web.policies import (
    RULE_FIELDS,
    OwnPolicy,
    PolicyText,
    has_rule,
    without_lines,
)
from oloproof_plugins.web.policy_files import sent_with_files, with_reading
from oloproof_plugins.web.reports import Comparison
from oloproof_plugins.web.responses import download, page, wants_page
from oloproof_plugins.web.samples import example, sample_tables
from oloproof_plugins.web.site import site_of
from oloproof_plugins.web.uploads import READING_FIELDS, ROLES, read_sides

GATE_FIELDS = (*ROLES, "policy", "by", "attempt", *RULE_FIELDS)
_UPLOAD_FIELDS = (
    *GATE_FIELDS,
    *READING_FIELDS,
    *(f"{role}_{choice}" for role in ROLES for choice in ("name", "select")),
    *("tool", "report"),
)


def upload_page(_: Request, form: Form | None = None, error: str | None = None) -> Response:
    files = file_form(form or Form(FormData()), error=error)
    return page("upload.html", 400 if error else 200, files=files, samples=sample_tables())


def upload(request: Request, form: Form) -> Response:
    try:
        form.check_fields(_UPLOAD_FIELDS)
        with without_lines():
            link = with_reading(asked_for(form), form)
            if wants_page(request):
                link = link.but(by=link.by or tuple(form.lines("tags")))
            inputs = read_sides(form, link.load_policies())
            comparison = Comparison(request, with_rule(link, form, inputs.runs), inputs.runs)
    except core.OloproofError as error:
        if not wants_page(request):
            raise
        return upload_page(request, form, site_of(request).explain(error))
    site_of(request).keep(inputs)
    if keeps_files(request):
        return comparison.show(files=file_form(form, inputs.runs))
    return comparison.answer()


def asked_for(form: Form) -> Link:
    """A link to no runs yet, with the form's policies and groups."""
    link = sent_with_files(form)
    if link.uploaded and has_rule(form):
        raise core.OloproofError("give a policy file or fill in a rule, not both.")
    return link.but(by=tuple(form.lines("by")), attempt=form.text("attempt"))


def with_rule(link: Link, form: Form, runs: list[core.Run]) -> Link:
    """The link to these runs, with the form's rule if it has one."""
    if has_rule(form):
        link = link.but(own=link.own.adding(form, runs).reading(link.read))
    return link.to(runs)


def load_example(request: Request, form: Form) -> Response:
    form.check_fields(())
    files = example()
    link = Link([], PolicyText.read(files.pop("policy")))
    inputs = kit.read_inputs(**files)
    site_of(request).keep(inputs)
    return Comparison(request, link.to(inputs.runs), inputs.runs).answer()


def sample(request: Request) -> Response:
    if (name := request.path_params["name"]) not in sample_tables():
        raise HTTPException(404)
    return download(name, sample_tables()[name])


def made_policy(request: Request) -> Response:
    form = Form(request.query_params)
    form.check_fields(_UPLOAD_FIELDS)
    with without_lines():
        policy = OwnPolicy().adding(form).policy
        policy.load()
    return download(policy.file_name, policy.text)


ROUTES = [
    Route("/", upload_page),
    Route("/example", submitted(load_example, heavy=True), methods=["POST"]),
    Route("/samples/{name}", sample),
    Route("/reports", submitted(upload, heavy=True), methods=["POST"]),
    Route("/policy", made_policy),
]
