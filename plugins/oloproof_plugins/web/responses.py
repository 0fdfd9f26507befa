"""Pages for browsers, JSON for everything else, and files to download."""

from contextvars import ContextVar
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from oloproof_plugins.reporters.html import templates
from oloproof_plugins.web.site import site_of

SIGNED_IN = ContextVar("signed_in", default=False)
"""Whether this request came with the token, so that its page offers to sign out."""


def rendered(template: str, **context: object) -> str:
    environment = templates(__package__, "oloproof_plugins.reporters")
    environment.globals["zip"] = zip
    return environment.get_template(template).render(context, signed_in=SIGNED_IN.get())


def page(template: str, status: int = 200, **context: object) -> Response:
    return HTMLResponse(rendered(template, **context), status)


def stylesheet(_: Request) -> Response:
    """The styles that downloaded reports hold in themselves."""
    return Response(rendered("report.css") + rendered("overview.css"), media_type="text/css")


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def download(name: str, content: str | bytes) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=disposition, media_type="application/octet-stream")


def refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status, message = 400, site_of(request).explain(error)
    if wants_page(request):
        if status in (404, 405) and message == HTTPStatus(status).phrase:
            message = "There is no page at this address. Was all of the link copied?"
        return page("refused.html", status, error=message)
    return JSONResponse({"error": message}, status)
