"""The check of a reporter: any report can be written, and names in it stay text."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import get_args
from xml.etree import ElementTree

from oloproof_core.api.compare import compare
from oloproof_core.report.results import Report, reporter_kinds
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.run import Kind
from oloproof_core.testing.verdicts import checking, require

_NAME = "x\"'&<injected>[a](//injected)\x1b[5m\x08\ninjected"
_PARSERS: dict[str, Callable[[str], object]] = {".json": json.loads, ".xml": ElementTree.fromstring}
_MARKDOWN_CODE = re.compile(r"^ {4}.*$|^```.*\n(?s:.*?)^```|(?<!\\)`[^`\n]+`", re.MULTILINE)


def check_reporter(name: str) -> None:
    """Check a reporter. Its suffix, if it has one, says which markup a name must not become."""
    with checking("reporter", name) as plugin:
        suffix = ""
        if plugin.implements("oloproof_report_suffix"):
            suffix = plugin.call("oloproof_report_suffix", str)
            require(re.fullmatch(r"\.[a-z0-9]+", suffix), "its suffix must be like .md.")
        kinds = reporter_kinds(plugin)
        require(set(kinds) <= set(get_args(Kind)), f"its kinds must be among {get_args(Kind)}.")
        for report in (*_reports(), *_reports_of_kinds(kinds)):
            _check_text(report.render(name), suffix)


def _reports() -> list[Report]:
    """With two runs and one, with a policy and without, scored and not; every name is awkward."""
    shared: dict[str, object] = {"judge": _NAME, "judge_version": _NAME}
    score = shared | {"criterion": _NAME, "score_min": 1, "score_max": 5}

    def rows(*scores: int | None) -> list[dict[str, object]]:
        return [
            *(score | {"case_id": f"{_NAME}{n}", "score": s} for n, s in enumerate(scores)),
            shared | {"case_id": _NAME, "criterion": f"{_NAME}_passed", "passed": None},
        ]

    before, after = rows(5, 4, 3, 2), rows(1, 5, 3, None)
    rules = [
        {"id": _NAME, "kind": "superiority", "metric": _NAME},
        {"id": f"{_NAME}_floor", "metric": f"{_NAME}_passed", "min": 0.5},
    ]
    return [
        compare(
            *runs,
            policy=policy,
            names=[_NAME] * len(runs),
            tool=_NAME,
            judges=None,
            options=ImportOptions(free_text="keep"),
        )
        for runs in ([before, after], [after])
        for policy in ({"rules": rules}, None)
    ]


def _reports_of_kinds(kinds: Collection[Kind]) -> Iterator[Report]:
    """Groups, tries and stages, and the reporter's further kinds, with ends that have no bound."""
    cases: dict[Kind, list[list[list[int]]]] = {
        "pass_fail": [[[1, 1], [1, 0], [0, 0], [1, 1]], [[0, 0], [1, 1], [1, 1], [1, 0]]],
        "amount": [[[0], [2], [30], [4]], [[5], [0], [900], [4]]],
        "preference": [[[1, 1], [1, -1], [0, 0], [-1, -1]]],
    }
    rules = [{"id": _NAME, "kind": "superiority", "metric": _NAME, "by": "group"}]
    grouped = partial(compare, by="group", judges=None, options=ImportOptions(free_text="keep"))
    for kind, sides in cases.items():
        if kind in kinds:
            runs = [_rows(kind, side) for side in sides]
            yield grouped(runs[-1])
            yield grouped(*runs, policy={"rules": rules})
            if len(runs) == 2:
                yield grouped(*runs, policy={"rules": rules, "stages": [2]}, attempt=_NAME)


def _rows(kind: Kind, cases: Sequence[Sequence[int]]) -> list[dict[str, object]]:
    """A run of one criterion with these tries at each case, in two groups."""

    def cells(value: int) -> dict[str, object]:
        if kind == "preference":
            return {"preferred": ("baseline", "tie", "candidate")[value + 1]}
        if kind == "amount":
            return {"score": value, "score_min": 0, "score_max": math.inf}
        return {"passed": bool(value)}

    return [
        {"case_id": f"{_NAME}{case}", "criterion": _NAME, "repeat": repeat}
        | {"tag_group": _NAME * (case % 2), **cells(value)}
        for case, tries in enumerate(cases)
        for repeat, value in enumerate(tries)
    ]


def _check_text(text: str, suffix: str) -> None:
    require(text.strip(), "it returns no text.")
    controls = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text)
    require(not controls, "it writes control characters. Pass names through printable.")
    if parse := _PARSERS.get(suffix):
        try:
            parse(text)
        except (ValueError, SyntaxError) as error:
            raise AssertionError(f"a name breaks its {suffix} ({error}).") from error
    if suffix == ".md":
        text = re.sub(r"\\.", "", _MARKDOWN_CODE.sub("", text))
        require("[a](//injected)" not in text, "a name becomes a link. Escape it.")
    if suffix in (".md", ".html", ".htm", ".svg"):
        require("<injected>" not in text, "a name becomes markup. Escape it.")
    if suffix not in (".html", ".htm", ".svg", ".xml"):
        require("\ninjected" not in text, "a name starts a line. Pass it through printable.")
