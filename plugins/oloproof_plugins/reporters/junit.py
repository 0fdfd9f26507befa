"""The report as JUnit XML, one test a rule, for GitLab and Jenkins."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oloproof_core import Report, Source, hookimpl, printable, wording
from oloproof_core.kit import Metric, table

kinds = ("pass_fail", "score", "amount", "preference")
_MOST_WITH_CASES = 20


@hookimpl
def oloproof_report(report: Report) -> str:
    root = Element("testsuites", name="oloproof")
    suite = SubElement(root, "testsuite", name="oloproof")
    properties = _add(suite, "properties")
    for run in report.runs:
        _add(properties, "property", name=run.role, value=f"{run.name} ({run.id})")
    seen: Counter[str] = Counter()

    def add_test(rule: str, metric: str) -> Element:
        # Titles are distinct unless a user's own names happen to spell another's title.
        seen[rule] += 1
        name = rule + f" ({seen[rule]})" * (seen[rule] > 1)
        return _add(suite, "testcase", name=name, classname=f"oloproof.{metric}")

    with_cases = {metric.criterion for metric in wording.most_urgent(report, _MOST_WITH_CASES)}
    for decision in report.decisions:
        test = add_test(wording.rule_title(decision, report), decision.metric)
        outcome = f"{decision.state}: {decision.reason}"
        account = [f"{decision.metric}: {decision.text}", wording.why(decision, report)]
        if decision.blocks:
            if decision.metric in with_cases and not (decision.where or decision.cases):
                account += _details(report.metric(decision.metric))
            _add(test, "failure", *account, message=outcome, type=decision.state)
            continue
        if decision.state != "PASS":
            # Green would claim more than was shown, and red would contradict the gate.
            _add(test, "skipped", message=f"{outcome}. The policy does not block on it.")
        _add(test, "system-out", outcome, *account)
    for rule in report.not_decided:
        test = add_test(wording.rule_title(rule, report), rule.metric)
        _add(test, "skipped", message="Not decided, since it needs two runs.")
    if suite.find("testcase") is None:
        # Jenkins aborts on a file with no tests.
        test = _add(suite, "testcase", name="gate", classname="oloproof")
        _add(test, "skipped", message="Nothing was decided, since there is no policy.")
    _add(
        suite,
        "system-out",
        f"Is it real? {wording.is_it_real(report)}",
        f"Can you trust the judge? {wording.can_you_trust_the_judge(report)}",
        *wording.asides(report),
        wording.stage_line(report),
        wording.gate_line(report),
    )
    for element in root, suite:
        element.set("tests", str(len(suite.findall("testcase"))))
        element.set("failures", str(len(suite.findall("testcase/failure"))))
        element.set("errors", "0")
    suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


@hookimpl
def oloproof_report_suffix() -> str:
    return ".xml"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return '<testsuites name="oloproof"' in source.opening[:100]


def _details(metric: Metric) -> list[str]:
    """What a developer looks for first in a failed test."""
    lines = [wording.what_moved(metric), wording.case_tally(metric)]
    for headers, rows, rest in (wording.case_table(metric), wording.measure_table(metric)):
        lines += [*table(rows, headers), rest] if rows else []
    return lines


def _add(parent: Element, tag: str, *lines: str, **attributes: str) -> Element:
    """Every character that XML forbids is unprintable, so `printable` spells it out."""
    element = SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})
    element.text = "\n".join(printable(line) for line in lines if line)
    return element
