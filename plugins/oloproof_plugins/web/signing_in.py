"""Trades the access token for a cookie, so that it never appears in an address or a log."""

import re

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from oloproof_plugins.web.access import COOKIE, Access
from oloproof_plugins.web.responses import page, wants_page

OPEN_PATHS = ("/sign-in", "/static/web.css", "/report.css")
_COOKIE_SECONDS = 30 * 24 * 3600


def challenge(request: Request, then: str | None = None, error: str | None = None) -> Response:
    if then is None:
        here = f"{request.url.path}?{request.url.query}".removesuffix("?")
        then = here if request.method == "GET" else "/"
    response = (
        page("sign_in.html", 401, then=then, error=error)
        if wants_page(request)
        else JSONResponse({"error": "Send the access token as 'Authorization: Bearer ...'."}, 401)
    )
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def sign_in(request: Request) -> Response:
    access: Access = request.app.state.access
    async with request.form(max_files=0) as form:
        token, then = str(form.get("token", "")), str(form.get("then", ""))
    then = then if re.fullmatch(r"/\w[!-~]*", then) else "/"
    if not access.accepts(token):
        return challenge(request, then, "That is not the access token.")
    response = RedirectResponse(then, 303)
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, access.cookie or "", _COOKIE_SECONDS, httponly=True, secure=secure)
    return response


ROUTES = [Route("/sign-in", sign_in, methods=["POST"])]
