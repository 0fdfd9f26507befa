"""What every request passes through: access, the size limit and the protective headers."""

import logging
import os
from http import HTTPStatus

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oloproof_core import OloproofError
from oloproof_core.kit import speaking
from oloproof_plugins.web import signing_in
from oloproof_plugins.web.access import Access
from oloproof_plugins.web.browser import Browser
from oloproof_plugins.web.forms import MAX_UPLOAD_BYTES, TOO_LARGE, refuse_repeated_fields
from oloproof_plugins.web.responses import SIGNED_IN, refused, wants_page

_MAX_STRANGERS_BYTES = 64 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, browsers would also blank the Origin of this site's own forms.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        SIGNED_IN.set(False)
        try:
            self._access.check_source(request)
            if self._access.admits(request):
                SIGNED_IN.set(self._access.is_locked)
                limit = (MAX_UPLOAD_BYTES, TOO_LARGE)
            elif scope["path"] in signing_in.OPEN_PATHS:
                limit = (_MAX_STRANGERS_BYTES, "That is no token.")
            else:
                return await signing_in.challenge(request)(scope, receive, send_protected)
            refuse_repeated_fields(request.query_params)
            with speaking(Browser(names_fields=not wants_page(request))):
                return await _within_limit(self._app, *limit, scope, receive, send_protected)
        except ClientDisconnect:
            return None
        except (HTTPException, OloproofError) as error:
            response = refused(request, error)
        except Exception as error:
            # The exception's own text is left out, since it may quote a file's content.
            logging.getLogger(__package__).error(
                "A request raised an unexpected %s. Set OLOPROOF_DEBUG=1 to see where.",
                type(error).__name__,
                exc_info=bool(os.environ.get("OLOPROOF_DEBUG")),
            )
            response = refused(request, HTTPException(500, "The server failed. See its log."))
        return await response(scope, receive, send_protected)


async def _within_limit(
    app: ASGIApp, limit: int, refusal: str, scope: Scope, receive: Receive, send: Send
) -> None:
    """Starlette enforces the limit. Its bare answer gives way to one that says what to do."""
    too_large = False

    async def send_unless_refused(message: Message) -> None:
        nonlocal too_large
        too_large = too_large or message.get("status") == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        if not too_large:
            await send(message)

    await RequestBodyLimitMiddleware(app, limit)(scope, receive, send_unless_refused)
    if too_large:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, refusal)
