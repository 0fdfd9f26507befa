"""Refuses an option that is given twice and holds one value. click would keep only the last."""

from collections import Counter

import click


def refuse_repeated_options(
    command: click.Command, name: str, arguments: list[str], parent: click.Context
) -> None:
    """Check a command's arguments, and those of the subcommand that they name."""
    # Other mistakes are left for the real parsing to report.
    settings = {**command.context_settings, "resilient_parsing": True}
    context = command.context_class(command, parent, name, **settings)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for parameter, times in Counter(given).items():
        if times > 1 and isinstance(parameter, click.Option) and _holds_one_value(parameter):
            flags = "/".join([max(parameter.opts, key=len), *parameter.secondary_opts])
            raise click.UsageError(f"{flags} is given twice. Give it once.", context)
    if not (isinstance(command, click.Group) and rest):
        return
    if subcommand := command.get_command(context, rest[0]):
        refuse_repeated_options(subcommand, rest[0], rest[1:], context)


def _holds_one_value(option: click.Option) -> bool:
    """A plain flag means the same however often it is given."""
    return not (option.multiple or option.count or (option.is_flag and not option.secondary_opts))
