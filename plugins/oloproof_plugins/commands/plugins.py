"""`oloproof plugins`: what is installed, and whether it loads."""

import click

import oloproof_core as core
from oloproof_core.kit import json_option, say, show_json, table


@click.group()
def plugins() -> None:
    """Show the installed plugins."""


@plugins.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List each plugin's kind, name, package and version, with any load error."""
    found = core.installed_plugins()
    if as_json:
        show_json(found)
    else:
        rows = [(p.kind, p.name, p.package, p.version, p.error or "ok") for p in found]
        say(*table(rows, ["KIND", "NAME", "PACKAGE", "VERSION", "STATUS"]))


@core.hookimpl
def oloproof_command() -> click.Command:
    return plugins
