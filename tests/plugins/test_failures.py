"""A bad plugin is exit 2, naming its package, when it is needed, and stops nothing otherwise."""

import json
import os
import subprocess
import sys

import pytest

from unused_plugins import install_unused_plugins

IMPORT = ("scores", "import", "before.csv", "after.csv")
GATE = (*IMPORT, "--policy", "release.yaml")
KINDS = {
    "importer": ("oloproof_import", (*IMPORT, "--from", "acme")),
    "rule": ("oloproof_rule", (*IMPORT, "--policy", "acme.yaml")),
    "interval": ("oloproof_interval", (*IMPORT, "--interval", "acme")),
    "reporter": ("oloproof_report", (*IMPORT, "--summary", "acme")),
    "store": ("oloproof_store", (*IMPORT, "--store", "acme://")),
    "command": ("oloproof_command", ("acme",)),
}
FAULTS = {
    "missing dependency": ("import no_such_module", "failed to load (ModuleNotFoundError"),
    "syntax": ("def (", "failed to load (SyntaxError"),
    "exits on import": ("raise SystemExit(0)", "failed to load (SystemExit"),
    "unmarked hook": ("def {hook}(): pass", "marked with @hookimpl"),
    "misspelt hook": ("@hookimpl\ndef {hook}x(): pass", "unknown hook"),
    "unknown parameter": ("@hookimpl\ndef {hook}(strange): pass", "strange"),
    "raises": ("@hookimpl\ndef {hook}(): 1 / 0", "raised ZeroDivisionError"),
    "exits": ("@hookimpl\ndef {hook}(): raise SystemExit(0)", "raised SystemExit"),
    "returns nothing": ("@hookimpl\ndef {hook}(): pass", "returned NoneType"),
    "returns nonsense": ("@hookimpl\ndef {hook}(): return 7", "returned int"),
}


@pytest.fixture(autouse=True)
def policy(example):
    (example / "acme.yaml").write_text("rules: [{id: mine, kind: acme, metric: faithfulness}]")


def assert_blamed(result, phrase):
    assert result.code == 2
    assert "acme-extras" in result.err
    assert phrase in result.err
    assert "Traceback" not in result.err


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_needed_plugin_is_blamed(oloproof, install, kind, fault):
    (hook, command), (code, phrase) = KINDS[kind], FAULTS[fault]
    install(kind, "acme", code.format(hook=hook))
    assert_blamed(oloproof(*command), phrase)


@pytest.mark.parametrize("fault", FAULTS)
def test_plugins_that_are_not_needed_stop_nothing(oloproof, install, example, fault):
    expected = oloproof(*GATE)
    for kind, (hook, _) in KINDS.items():
        install(kind, "acme", FAULTS[fault][0].format(hook=hook), package=f"acme-{kind}")
    assert oloproof(*GATE, "--report", "report.md") == expected
    (example / "before.csv").rename("no-suffix")
    for command in ("scores import no-suffix", "--help", "plugins list", "schema", "runs list"):
        assert oloproof(*command.split()).code == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_clash_names_both_packages(oloproof, install, kind):
    install(kind, "acme", "")
    install(kind, "acme", "", package="rival")
    assert_blamed(oloproof(*KINDS[kind][1]), "and rival each install")
    assert oloproof(*GATE).code == 3


def test_a_built_in_cannot_be_replaced_silently(oloproof, install):
    install("rule", "superiority", "")
    assert_blamed(oloproof(*GATE), "and oloproof-core each install")


def test_two_importers_that_claim_a_file(oloproof, install, example):
    code = """
    @hookimpl
    def oloproof_recognise(): return True

    @hookimpl
    def oloproof_import(): return Imported([dict(case_id="a", criterion="m", passed=True)])
    """
    install("importer", "acme", code)
    install("importer", "other", code, package="rival")
    (example / "marks.txt").write_text("+")
    assert_blamed(oloproof("scores", "import", "marks.txt"), "(rival) each claim this file")
    assert oloproof("scores", "import", "marks.txt", "--from", "acme").code == 0
    assert oloproof(*GATE).code == 3


def test_an_unknown_format_mentions_the_importer_that_could_not_be_asked(
    oloproof, install, example
):
    install("importer", "acme", "import no_such_module")
    (example / "marks.txt").write_text("+")
    assert_blamed(oloproof("scores", "import", "marks.txt"), "Not asked")


@pytest.mark.parametrize(
    ("kind", "result", "phrase"),
    [
        ("importer", "Imported(7)", "could not read"),
        ("importer", "Imported([7])", "could not read"),
        ("importer", "Imported({}['PRIVATE'] for _ in 'a')", "raised KeyError"),
        ("importer", "Imported(ROWS, name=7)", "returned int"),
        ("importer", "Imported(ROWS, notes=7)", "TypeError"),
        ("importer", "Imported(ROWS, deterministic=7)", "TypeError"),
        ("importer", "Imported(ROWS * 2, place=lambda index: {}['PRIVATE'])", "KeyError"),
        ("rule", "dict", "no subclass of Rule"),
        ("rule", "Rule", "no decide method"),
        ("interval", "Interval(float('nan'), 1)", "no interval"),
        ("interval", "Interval('0', '1')", "no interval"),
        ("interval", "Interval(-9, 9)", "no interval"),
        ("store", "type('S', (), dict.fromkeys(STORE, lambda *_: {}['PRIVATE']))()", "KeyError"),
        ("command", "click.Command('acme', callback=lambda: {}['PRIVATE'])", "KeyError"),
        ("command", "click.Command('acme', callback=lambda: sys.exit(0))", "SystemExit"),
    ],
)
def test_a_fault_after_the_hook_has_returned(oloproof, install, kind, result, phrase):
    hook, command = KINDS[kind]
    code = f"""
    import click, sys
    ROWS = [dict(case_id="a", criterion="m", passed=True)]
    STORE = "save", "entries", "load", "delete"

    @hookimpl
    def {hook}(): return {result}
    """
    install(kind, "acme", code)
    outcome = oloproof(*command)
    assert_blamed(outcome, phrase)
    assert "PRIVATE" not in outcome.err


@pytest.mark.filterwarnings("ignore:Field name")
@pytest.mark.parametrize(
    "option", ["quantile: float = 0.1", "where: str = 'a'", "by: float = 1", "kinds: str = 'a'"]
)
def test_a_rules_own_option_is_not_taken_for_the_cores(oloproof, install_rule, option):
    install_rule("return Ruling.passed('always')", option)
    assert_blamed(oloproof(*KINDS["rule"][1]), f"has an option `{option.partition(':')[0]}`")


def test_a_plugin_works_the_moment_it_is_installed(oloproof, install_rule):
    assert "no rule 'acme' is installed" in oloproof(*KINDS["rule"][1]).err
    install_rule("return Ruling.failed('never')")
    assert "the rule would FAIL" in oloproof(*KINDS["rule"][1]).out


def test_unused_plugins_are_not_even_imported(site):
    install_unused_plugins(site, 50)
    command, variables = [sys.executable, "-m", "oloproof_core"], {"PYTHONPATH": str(site)}
    codes = [
        subprocess.run([*command, *arguments], env=os.environ | variables).returncode
        for arguments in (GATE, ("unused_5",))
    ]
    assert codes == [3, 9]


def test_the_list_shows_each_plugin_and_its_load_error(oloproof, install):
    install("store", "acme", r"raise ValueError('no\nlicence\x1b[5m')")
    out = oloproof("plugins", "list").out
    rows = [line.split(maxsplit=4) for line in out.splitlines()]
    assert rows[0] == ["KIND", "NAME", "PACKAGE", "VERSION", "STATUS"]
    assert ["rule", "superiority", "oloproof-core", "0.1.0", "ok"] in rows
    [broken] = [row for row in rows[1:] if row[4] != "ok"]
    assert broken[:4] == ["store", "acme", "acme-extras", "1.2"]
    assert "ValueError: no licence" in broken[4]
    assert "\x1b" not in out
    listed = json.loads(oloproof("plugins", "list", "--json").out)
    assert [list(plugin.values())[:4] for plugin in listed] == [row[:4] for row in rows[1:]]


@pytest.mark.parametrize(
    ("pin", "phrase"),
    [
        ("acme-extras", None),
        ("Acme_Extras >=1.2, <2", None),
        ("acme", None),
        ("acme-extras>=2", "acme-extras is at 1.2"),
        ("absent", "'absent' is not installed"),
        ("pytest", "'pytest' is not installed"),
        ("broken", "failed to load"),
        ("acme-extras @ file:///a", "write a package"),
        ("acme extras", "write a package"),
    ],
)
def test_required_plugins(oloproof, install, install_rule, example, pin, phrase):
    install_rule("return Ruling.failed('never')")
    install("reporter", "other", "import no_such_module", package="broken")
    with (example / "release.yaml").open("a") as policy:
        policy.write(f"required_plugins: [{pin!r}]\n")
    result = oloproof(*GATE)
    assert result.code == (2 if phrase else 3)
    assert phrase in result.err if phrase else not result.err
