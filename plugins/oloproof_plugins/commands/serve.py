"""`oloproof serve`: the same reports and labelling, for people with only a browser."""

import gc
from importlib.util import find_spec
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8000,
    type=click.IntRange(0, 65535),
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--token",
    envvar="OLOPROOF_TOKEN",
    metavar="SECRET",
    help="The access token, required off loopback. Prefer $OLOPROOF_TOKEN.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A host name by which colleagues reach it.",
)
@click.option("--case-url", metavar="URL", help="Link each case, as in https://…/{run}/{case_id}.")
@kit.store_option
@kit.judges_option
def serve(**given: Any) -> None:
    """Serve a web page to upload, compare, label and validate."""
    if not all(map(find_spec, ("starlette", "uvicorn", "python_multipart"))):
        raise core.OloproofError(
            "serve needs the web extra. In a clone of Oloproof, run: pip install '.[web]'"
        )
    from oloproof_plugins.web.server import run

    gc.enable()  # The command line turns it off, for commands that end soon.
    run(announce=kit.say, **given)


@core.hookimpl
def oloproof_command() -> click.Command:
    return serve
