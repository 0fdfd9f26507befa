"""The hooks. A plugin is a module, named by an entry point, that implements those of its kind.

A hook reports bad input by raising `OloproofError`. Any other exception, or a result of the
wrong type, ends the command with exit status 2 and the name of the plugin's package.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import click

    from oloproof_core.policy.rule import Rule
    from oloproof_core.report.ranking import Ranking
    from oloproof_core.report.results import Report
    from oloproof_core.report.trend import Trend
    from oloproof_core.scores.imported import Imported, ImportOptions
    from oloproof_core.scores.source import Source
    from oloproof_core.stats.intervals import Interval, Tally
    from oloproof_core.store.backend import Store

hookimpl = pluggy.HookimplMarker("oloproof")
_hookspec = pluggy.HookspecMarker("oloproof")(firstresult=True)


@_hookspec
def oloproof_recognise(source: Source) -> bool:
    """Importers, optional: say whether this file or folder is in your format.

    Called when the user names no importer; judge by `source.opening` and stay quick. Raise
    `OloproofError` for a near miss: it is shown only if no importer takes the file.

    Reporters, optional: say whether this file is an earlier report of yours, which a new one may
    replace. Without the hook, any file is replaced but scores, an export, labels or a policy.
    """
    raise NotImplementedError


@_hookspec
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Importers: return the file's ids and numbers as rows of a scores file, and no content.

    The core checks the rows as it checks any scores file.
    """
    raise NotImplementedError


@_hookspec
def oloproof_interval(tally: Tally, level: float) -> Interval:
    """Interval methods: bound the mean of what the tally samples, at a two-sided level.

    The core has already averaged repeats and clusters and put missing cases at their worst.
    """
    raise NotImplementedError


@_hookspec
def oloproof_rule() -> type[Rule]:
    """Rules: return your subclass of `Rule`. The entry point's name is its `kind` in a policy."""
    raise NotImplementedError


@_hookspec
def oloproof_report(report: Report, colour: bool) -> str:
    """Reporters: return the report as text. `colour` is true only on a terminal that wants it."""
    raise NotImplementedError


@_hookspec
def oloproof_report_ranking(ranking: Ranking, colour: bool) -> str:
    """Reporters, optional: return a ranking of several systems as text."""
    raise NotImplementedError


@_hookspec
def oloproof_report_trend(trend: Trend, colour: bool) -> str:
    """Reporters, optional: return a trend over several runs as text."""
    raise NotImplementedError


@_hookspec
def oloproof_report_suffix() -> str:
    """Reporters, optional: the suffix, such as `.md`, for which `--report` picks you."""
    raise NotImplementedError


@_hookspec
def oloproof_store(url: str) -> Store:
    """Stores: open the store at this URL. The entry point's name is the URL's scheme."""
    raise NotImplementedError


@_hookspec
def oloproof_command() -> click.Command:
    """Commands: return the click command that runs as `oloproof NAME`."""
    raise NotImplementedError
