"""The check of a reporter: any report can be written, and names in it stay text."""

import json
import re
from collections.abc import Callable
from xml.etree import ElementTree

from oloproof_core.api.compare import compare
from oloproof_core.report.results import Report
from oloproof_core.scores.imported import ImportOptions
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
        for report in _reports():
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
