"""The `oloproof` command: finds command plugins, and turns every error into exit status 2."""

import os
import sys
from collections.abc import Sequence

import click

from oloproof_core import registry
from oloproof_core._util.progress import PROGRESS
from oloproof_core.cli.repeats import refuse_repeated_options
from oloproof_core.cli.terminal import Terminal
from oloproof_core.errors import OloproofError, printable
from oloproof_core.interface import speaking

NO_VERDICT = 2
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return registry.names("command")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        try:
            return registry.load("command", cmd_name).call("oloproof_command", click.Command)
        except registry.PluginError:
            if ctx.invoked_subcommand is None and ctx.meta.get("listing"):
                return click.Command(cmd_name, help="Failed to load: see `oloproof plugins list`.")
            raise

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if name and command:
            refuse_repeated_options(command, name, arguments, ctx)
        return name, command, arguments

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        ctx.meta["listing"] = True
        super().format_commands(ctx, formatter)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name=registry.OWN_PACKAGE, prog_name="oloproof")
def oloproof() -> None:
    """A second opinion on LLM evaluation scores: is it real, and can you trust the judge?

    \b
    Try it:
      oloproof init --example second-opinion demo
      oloproof scores import demo/before.csv demo/after.csv
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    context = None
    try:
        given = list(sys.argv[1:] if arguments is None else arguments)
        with speaking(Terminal(given)), oloproof.make_context("oloproof", given) as context:
            oloproof.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except BaseException as error:
        if os.environ.get("OLOPROOF_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        lines = _explain(error, context.invoked_subcommand if context else None).split("\n")
        PROGRESS.info("")
        click.echo("Error: " + "\n".join(map(printable, lines)), err=True)
    else:
        return 0
    return NO_VERDICT


def _explain(error: BaseException, command: str | None) -> str:
    if isinstance(error, OloproofError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory. Split the files by criterion, or use a larger machine."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'input or output failed'}: {error.strerror}."
    # The exception's own text is left out, since it may quote a file's content.
    what = f"raised an unexpected {type(error).__name__}"
    culprit = str(registry.load("command", command).fault(what)) if command else f"it {what}."
    return f"{culprit} Set OLOPROOF_DEBUG=1 to see where."
