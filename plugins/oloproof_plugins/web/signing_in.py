"""Trades the access token for a cookie, so that it never appears in an address or a log."""

import re
import time

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from oloproof_plugins.web.access import COOKIE, COOKIE_SECONDS, Access
from oloproof_plugins.web.responses import page, wants_page

OPEN_PATHS = ("/sign-in", "/sign-out", "/static/web.css", "/report.css")


def challenge(request: Request, then: str | None = None, error: str | None = None) -> Response:
    if then is None:
        here = f"{request.url.path}?{request.url.query}".removesuffix("?")
        then = here if request.method == "GET" else "/"
    if error is None and request.method != "GET":
        error = "You were signed out, so that was not saved. Sign in, and do it again."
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
    cookie = access.cookie(time.time())
    response.set_cookie(COOKIE, cookie, COOKIE_SECONDS, httponly=True, secure=secure)
    return response


def sign_in_page(request: Request) -> Response:
    if request.app.state.access.admits(request):
        return RedirectResponse("/", 303)
    return page("sign_in.html", then="/", error=None)


def sign_out(_: Request) -> Response:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(COOKIE)
    return response


ROUTES = [
    Route("/sign-in", sign_in_page),
    Route("/sign-in", sign_in, methods=["POST"]),
    Route("/sign-out", sign_out, methods=["POST"]),
]
