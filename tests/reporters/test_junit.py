from xml.etree import ElementTree

from reporters.support import MARKUP, moved, reported

PASS, FAIL, OPEN = {"min": 0.5}, {"min": 0.99}, {"min": 0.9}


def suite_of(report):
    return ElementTree.fromstring(report.render("junit").encode()).find("testsuite")


def outcomes(suite):
    return [test[0].tag.replace("system-out", "passed") for test in suite.iter("testcase")]


def totals(suite):
    return [int(suite.get(key)) for key in ("tests", "failures", "skipped")]


def test_the_command_writes_one_test_a_rule(example, oloproof):
    files = ("before.csv", "after.csv", "--policy", "release.yaml")
    assert oloproof("scores", "import", *files, "--report", "junit.xml").code == 3
    tests = list(ElementTree.parse("junit.xml").iter("testcase"))
    assert [(test.get("name"), test.get("classname")) for test in tests] == [
        ("score-went-up", "oloproof.faithfulness"),
        ("more-answers-pass", "oloproof.faithfulness_passed"),
    ]
    assert "+0.022 [-0.013, +0.057]" in tests[0].find("failure").text


def test_a_test_fails_when_its_rule_blocks():
    suite = suite_of(reported(moved(down=10), PASS, FAIL, OPEN))
    assert outcomes(suite) == ["passed", "failure", "failure"]
    assert [each.get("type") for each in suite.iter("failure")] == ["FAIL", "INSUFFICIENT_EVIDENCE"]
    assert totals(suite) == [3, 2, 0]


def test_a_rule_that_only_warns_or_needs_two_runs_is_skipped():
    rules = (PASS, OPEN, {"kind": "superiority"})
    suite = suite_of(reported(moved(down=10)[1:], *rules, warn_on=["INSUFFICIENT_EVIDENCE"]))
    assert outcomes(suite) == ["passed", "skipped", "skipped"]
    assert totals(suite) == [3, 0, 2]


def test_without_a_policy_there_is_one_test_and_it_does_not_pass():
    suite = suite_of(reported(moved()))
    assert outcomes(suite) == ["skipped"]
    assert totals(suite) == [1, 0, 1]


def test_markup_and_characters_that_xml_forbids_stay_text():
    name = f"{MARKUP}\x01\x1b\ufffeé"
    rule = FAIL | {"id": name, "metric": name}
    suite = suite_of(reported(moved(down=10, criterion=name), rule, names=[name, name]))
    assert suite.find("testcase").get("name") == rf"{MARKUP}\x01\x1b\ufffeé"
