"""The report as one HTML file that needs no network and no JavaScript."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import oloproof_core as core
from oloproof_core import Report, Source, hookimpl, printable, wording
from oloproof_core.kit import counted
from oloproof_plugins.reporters import _many_plots as many_plots
from oloproof_plugins.reporters import _plots as plots

if TYPE_CHECKING:
    from jinja2 import Environment

kinds = ("pass_fail", "score", "amount", "preference")


@hookimpl
def oloproof_report(report: Report) -> str:
    return templates(__package__).get_template("report.html").render(report=report)


@hookimpl
def oloproof_report_suffix() -> str:
    return ".html"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return source.opening.startswith("<!doctype html>") and " Oloproof</title>" in source.opening


@cache
def templates(*packages: str) -> Environment:
    """The templates of these packages, set up so that a name can only ever be text."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(wording=wording, plots=plots, many_plots=many_plots, counted=counted)
    environment.filters["grouped"] = "{:,}".format
    return environment


@hookimpl
def oloproof_report_ranking(ranking: core.Ranking) -> str:
    return templates(__package__).get_template("overview.html").render(result=ranking)


@hookimpl
def oloproof_report_trend(trend: core.Trend) -> str:
    return templates(__package__).get_template("overview.html").render(result=trend)
