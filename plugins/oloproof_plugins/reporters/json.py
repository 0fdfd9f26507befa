"""The report as JSON; `oloproof schema report` describes it."""

import json
import re

from oloproof_core import Report, Source, hookimpl


@hookimpl
def oloproof_report(report: Report) -> str:
    return json.dumps(report.model_dump(mode="json"), indent=2) + "\n"


@hookimpl
def oloproof_report_suffix() -> str:
    return ".json"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return bool(re.match(r'\{\s*"schema_version":', source.opening)) and '"runs":' in source.opening
