"""The report as JUnit XML, one test a rule, for GitLab and Jenkins."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oloproof_core import Report, Source, hookimpl, printable, wording


@hookimpl
def oloproof_report(report: Report) -> str:
    root = Element("testsuites", name="oloproof")
    suite = SubElement(root, "testsuite", name="oloproof")
    properties = _add(suite, "properties")
    for run in report.runs:
        _add(properties, "property", name=run.role, value=f"{run.name} ({run.id})")
    for decision in report.decisions:
        name = wording.rule_title(decision, report)
        test = _add(suite, "testcase", name=name, classname=f"oloproof.{decision.metric}")
        outcome = f"{decision.state}: {decision.reason}"
        account = (f"{decision.metric}: {decision.text}", wording.why(decision, report))
        if decision.blocks:
            _add(test, "failure", *account, message=outcome, type=decision.state)
        elif decision.state != "PASS":
            # Green would claim more than was shown, and red would contradict the gate.
            _add(test, "skipped", message=f"{outcome}. The policy does not block on it.")
        _add(test, "system-out", outcome, *account)
    for rule in report.not_decided:
        test = _add(suite, "testcase", name=rule.rule, classname=f"oloproof.{rule.metric}")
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


def _add(parent: Element, tag: str, *lines: str, **attributes: str) -> Element:
    """Every character that XML forbids is unprintable, so `printable` spells it out."""
    element = SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})
    element.text = "\n".join(map(printable, lines))
    return element
