"""Puts the application together and runs it."""

import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from oloproof_core import OloproofError, compare, printable
from oloproof_plugins.web import (
    comparing,
    judging,
    labelling,
    overviews,
    reports,
    signing_in,
    stored_runs,
)
from oloproof_plugins.web.access import Access
from oloproof_plugins.web.guard import Guard
from oloproof_plugins.web.responses import refused, stylesheet
from oloproof_plugins.web.samples import example
from oloproof_plugins.web.site import Site

_SHUTDOWN_SECONDS = 30


def create_app(site: Site, access: Access) -> Starlette:
    static = Mount("/static", StaticFiles(packages=[(__package__, "static")]))
    sections = (comparing, reports, overviews, stored_runs, labelling, judging, signing_in)
    routes = [route for section in sections for route in section.ROUTES]
    app = Starlette(
        routes=[*routes, Route("/report.css", stylesheet), static],
        middleware=[Middleware(Guard, access=access)],
        exception_handlers={HTTPException: refused, OloproofError: refused},
    )
    app.state.site, app.state.access = site, access
    return app


def run(
    *,
    host: str,
    port: int,
    token: str | None,
    names: Sequence[str],
    case_url: str | None,
    store: str | None,
    judges: str,
    announce: Callable[[str], None],
) -> None:
    access = Access(host, names, token)
    site = Site(store, judges, case_url)
    with _listen(host, port) as listener:
        # Imports and builds what a report needs, before requests can race to do so.
        compare(**example(), judges=None).model_dump_json()
        # Its warnings quote bytes of the upload.
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
        config = uvicorn.Config(
            create_app(site, access),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        address = f"[{host}]" if ":" in host else host
        announce(f"Serving on http://{address}:{listener.getsockname()[1]} (Ctrl+C stops it)")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OloproofError(
            f"cannot listen on {printable(host)} port {port} ({error.strerror}). "
            "Choose another --host or --port."
        ) from error
    # Otherwise each answer on a reused connection waits for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
