"""The report as JSON; `oloproof schema report` describes it."""

import json
import re

import oloproof_core as core
from oloproof_core import Report, Source, hookimpl

kinds = ("pass_fail", "score", "amount", "preference")


@hookimpl
def oloproof_report(report: Report) -> str:
    return json.dumps(report.model_dump(mode="json"), indent=2) + "\n"


@hookimpl
def oloproof_report_suffix() -> str:
    return ".json"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    keys = r'(?s)\{\s*"schema_version":.*"(runs":|result": "(ranking|trend)")'
    return bool(re.match(keys, source.opening))


@hookimpl
def oloproof_report_ranking(ranking: "core.Ranking") -> str:
    return ranking.model_dump_json(indent=2, ensure_ascii=True) + "\n"


@hookimpl
def oloproof_report_trend(trend: "core.Trend") -> str:
    return trend.model_dump_json(indent=2, ensure_ascii=True) + "\n"
