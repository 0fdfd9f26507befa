"""What every request passes through: access, the size limit and the protective headers."""

import logging
import os

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oloproof_plugins.web import signing_in
from oloproof_plugins.web.access import Access
from oloproof_plugins.web.forms import MAX_UPLOAD_BYTES, TOO_LARGE
from oloproof_plugins.web.responses import refused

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
        try:
            self._access.check_source(request)
            if self._access.admits(request):
                receive = _limited(request, receive, MAX_UPLOAD_BYTES, TOO_LARGE)
            elif scope["path"] in signing_in.OPEN_PATHS:
                receive = _limited(request, receive, _MAX_STRANGERS_BYTES, "That is no token.")
            else:
                return await signing_in.challenge(request)(scope, receive, send_protected)
            return await self._app(scope, receive, send_protected)
        except ClientDisconnect:
            return None
        except HTTPException as error:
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


def _limited(request: Request, receive: Receive, limit: int, refusal: str) -> Receive:
    """Refuses a body by its stated length before reading it, or else as it passes the limit."""
    stated, received = int(request.headers.get("content-length", 0)), 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if stated <= limit:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        raise HTTPException(413, refusal)

    return receive_within_limit
