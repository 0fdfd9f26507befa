"""Every built-in passes its kind's check, and each check fails a faulty plugin for its fault."""

from pathlib import Path

import pytest

from oloproof_core import installed_plugins, read_run, write_scores
from oloproof_core.testing import (
    check_importer,
    check_interval,
    check_reporter,
    check_rule,
    check_store,
)

EXPORTS = Path(__file__).parents[1] / "exports/files"
SAMPLES = {
    "deepeval": "deepeval/before.json",
    "inspect": "inspect/before.eval",
    "lm-eval": "lm_eval/before",
    "promptfoo": "promptfoo/before.json",
    "ragas": "ragas/before.csv",
    "mlflow": "mlflow/before.csv",
    "pydantic-evals": "pydantic_evals/before.json",
    "phoenix": "phoenix/before.json",
    "junit": "junit/before.xml",
}
RULE_OPTIONS = {
    "no_regression": {},
    "regression_count": {"max_regressions": 0},
    "superiority": {},
    "non_inferiority": {"margin": 0.1},
    "equivalence": {"margin": 0.1},
    "interval_threshold": {"min": 0.6},
    "observed_count": {"max_failures": 0},
}


def built_in(kind):
    return [p.name for p in installed_plugins() if (p.kind, p.package) == (kind, "oloproof-core")]


@pytest.mark.parametrize("name", built_in("importer"))
def test_a_built_in_importer(name, example):
    if name in SAMPLES:
        check_importer(name, EXPORTS / SAMPLES[name], marker="secret")
    else:
        write_scores(read_run("before.csv"), f"sample.{name}")
        check_importer(name, f"sample.{name}", marker=None)


@pytest.mark.parametrize("kind", built_in("rule"))
def test_a_built_in_rule(kind):
    decisions = check_rule(kind, **RULE_OPTIONS[kind])
    assert {"PASS", "FAIL"} <= {decision.state for decision in decisions.values()}


@pytest.mark.parametrize("name", built_in("interval"))
def test_a_built_in_interval_method(name):
    check_interval(name, approximate=name == "t")


def test_t_fails_coverage():
    with pytest.raises(AssertionError, match="coverage fails"):
        check_interval("t")


@pytest.mark.parametrize("name", built_in("reporter"))
def test_a_built_in_reporter(name):
    check_reporter(name)


def test_an_absent_plugin_says_how_to_declare_it():
    with pytest.raises(AssertionError, match=r'entry-points\."oloproof\.rules"'):
        check_rule("absent")


IMPORTER = """
@hookimpl
def oloproof_recognise(source):
    return {recognised}

@hookimpl
def oloproof_import(source):
    lines = source.text().splitlines()
    if len(lines) < 2:
        raise source.error({refusal})
    rows = [
        dict(case_id={case_id}, criterion="correct", passed={passed})
        for n, line in enumerate(lines)
    ]
    return Imported(rows, {more})
"""
SOUND_IMPORTER = {
    "recognised": "source.opening.startswith('PRIVATE')",
    "refusal": "'it is cut short.'",
    "case_id": "hashed_id(line)",
    "passed": "len(line) % 2",
    "more": "",
}


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        ({"passed": "7"}, "row 1: passed"),
        ({"recognised": "False"}, "does not recognise"),
        ({"case_id": "str(hash(line))"}, "differ in another process"),
        ({"case_id": "str(n)"}, "order of the cases"),
        ({"case_id": "line"}, "reached its rows"),
        ({"more": "name=lines[0]"}, "reached its run's name"),
        ({"more": "notes=lines"}, "reached its notes"),
        ({"more": "place=lines.__getitem__"}, "reached its places"),
        ({"refusal": "source.text()"}, "reached its error messages"),
    ],
)
def test_a_faulty_importer(install, folder, fault, phrase):
    install("importer", "acme", IMPORTER.format_map(SOUND_IMPORTER | fault))
    (folder / "a.txt").write_text("PRIVATE odd\nPRIVATE even\n")
    (folder / "b.txt").write_text("PRIVATE even\nPRIVATE odd\n")
    with pytest.raises(AssertionError, match=f"'acme' does not conform: .*{phrase}"):
        check_importer("acme", "a.txt", marker="private", reordered="b.txt")


@pytest.mark.parametrize(
    ("bounds", "phrase"),
    [
        ("tally.mean, tally.mean", "coverage fails"),
        ("tally.mean, tally.high", "coverage fails"),
        ("tally.low, tally.mean", "coverage fails"),
        ("tally.high, tally.low", "no interval"),
        ("tally.low, tally.low", "leaves out the sample's own mean"),
        ("tally.low, tally.high if level < 0.9 else tally.mean", "narrower"),
        ("tally.low + random.random() / 100, tally.high", "two calls disagree"),
        ("tally.low, tally.high + 0 / (tally.size - 1)", "ZeroDivisionError"),
    ],
)
def test_a_faulty_interval_method(install, bounds, phrase):
    hook = f"def oloproof_interval(tally, level): return Interval({bounds}, True)"
    install("interval", "acme", f"import random\n@hookimpl\n{hook}")
    with pytest.raises(AssertionError, match=phrase):
        check_interval("acme")


def test_an_approximate_method_must_admit_it():
    with pytest.raises(AssertionError, match="claims a guarantee"):
        check_interval("gaffke", approximate=True)


@pytest.mark.parametrize(
    ("decide", "members", "phrase"),
    [
        ("return True", "", "bool in place of Ruling"),
        ("return Ruling.failed('Not a code')", "", "ValidationError"),
        ("evidence.interval().estimate + 1; return Ruling.failed('no')", "", "TypeError"),
        ("return Ruling.failed('no')", "model_config = {'extra': 'ignore'}", "unknown keys"),
        ("import uuid; return Ruling.failed('no', str(uuid.uuid4()))", "", "asked twice"),
        ("return Ruling.passed('yes')", "def goal(self): return Goal(0)", "outside its own goal"),
        ("raise OloproofError('never')", "", "refuses every sample"),
        (
            "return (Ruling.passed if (evidence.interval()[0] or 0) > 0 else Ruling.failed)('so')",
            "",
            "missing cases could change that",
        ),
    ],
)
def test_a_faulty_rule(install_rule, decide, members, phrase):
    install_rule(decide, members)
    with pytest.raises(AssertionError, match=phrase):
        check_rule("acme")


@pytest.mark.parametrize(
    ("suffix", "text", "phrase"),
    [
        (".txt", "''", "no text"),
        (".txt", "report.gate.outcome", "AttributeError"),
        (".txt", "name", "control characters"),
        (".txt", r"name.replace('\x1b', '').replace('\x08', '')", "starts a line"),
        (".html", "printable(name)", "becomes markup"),
        (".md", "html.escape(printable(name))", "becomes a link"),
        (".xml", "'<a>' + printable(name) + '</a>'", "breaks its .xml"),
        (".json", "chr(34) + printable(name) + chr(34)", "breaks its .json"),
        ("txt", "'text'", "suffix must be like"),
    ],
)
def test_a_faulty_reporter(install, suffix, text, phrase):
    code = f"""
    import html

    @hookimpl
    def oloproof_report(report):
        name = report.runs[0].name
        return {text}

    @hookimpl
    def oloproof_report_suffix():
        return {suffix!r}
    """
    install("reporter", "acme", code)
    with pytest.raises(AssertionError, match=phrase):
        check_reporter("acme")


LOSES_UPDATES = """import threading
        all_have_read = threading.Barrier(8, timeout=120)
        def save(self, runs):
            import copy
            mine = MemoryStore()
            mine._runs = copy.deepcopy(self._runs)
            mine.save(runs)
            if runs[0][0].run_id == "shared":
                self.all_have_read.wait()
            self._runs = mine._runs"""


@pytest.mark.parametrize(
    ("method", "phrase"),
    [
        ("def load(self, run_id): return b''", "absent run"),
        ("def entries(self): return [Entry('a', 'b', 'c')]", "must be empty"),
        ("def save(self, runs): pass", "round trip: the entries"),
        ("def save(self, runs): super().save([(e, b[:99]) for e, b in runs])", "the bytes"),
        ("def save(self, runs): self.delete('a'); super().save(runs)", "repeated writes"),
        ("def delete(self, run_id): self._runs.clear()", "deletion"),
        (LOSES_UPDATES, "concurrent writers"),
    ],
)
def test_a_faulty_store(install, method, phrase):
    code = f"""
    from oloproof_plugins.stores.memory import MemoryStore

    class Faulty(MemoryStore):
        {method}

    @hookimpl
    def oloproof_store(url):
        return Faulty()
    """
    install("store", "acme", code)
    with pytest.raises(AssertionError, match=phrase):
        check_store("acme://", lasting=False)


def test_a_store_that_forgets_is_not_lasting():
    with pytest.raises(AssertionError, match="round trip"):
        check_store("memory://")
