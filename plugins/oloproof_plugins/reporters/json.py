"""The report as JSON; `oloproof schema report` describes it."""

import json

from oloproof_core import Report, hookimpl


@hookimpl
def oloproof_report(report: Report) -> str:
    return json.dumps(report.model_dump(mode="json"), indent=2) + "\n"


@hookimpl
def oloproof_report_suffix() -> str:
    return ".json"
