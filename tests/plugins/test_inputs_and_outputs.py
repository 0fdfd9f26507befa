"""A third party's plugins get the same guards and the same place on the web page."""

from pathlib import Path

import pytest

from oloproof_core import ImportOptions, OloproofError, read_run
from web.support import AS_BROWSER, PAIR, started

REPORTER = """
@hookimpl
def oloproof_report(report):
    return report.gate.outcome if report.gate else "NONE"

@hookimpl
def oloproof_report_suffix():
    return ".yaml"
"""


def test_a_plugins_command_refuses_an_option_given_twice(oloproof, install):
    code = """
    import click

    @click.command()
    @click.option("-t", "--to")
    @click.option("--loud/--quiet")
    @click.option("--verbose", is_flag=True)
    def send(to, loud, verbose):
        click.echo(to)

    @hookimpl
    def oloproof_command():
        return click.Group(commands=[send])
    """
    install("command", "acme", code)
    assert oloproof("acme", "send", "--verbose", "--verbose", "--to", "--to").out == "--to\n"
    assert "--to is given twice" in oloproof("acme", "send", "-ta", "--to", "b").err
    assert "--loud/--quiet is given twice" in oloproof("acme", "send", "--loud", "--quiet").err


def test_a_plugins_report_is_written_again_but_not_over_a_policy(oloproof, example, install):
    install("reporter", "acme", REPORTER)
    line = ("scores", "import", "before.csv", "after.csv", "--report")
    assert oloproof(*line, "gate.yaml").code == 0
    assert oloproof(*line, "gate.yaml", "--policy", "release.yaml").code == 3
    assert Path("gate.yaml").read_text() == "BLOCK"
    assert "is not a report" in oloproof(*line, "release.yaml").err


def test_an_importer_that_leaves_no_sign_of_an_option_is_asked_again(folder, install):
    code = """
    @hookimpl
    def oloproof_import(source, options):
        return Imported([{"case_id": options.select or "a", "criterion": "ok", "passed": True}])
    """
    install("importer", "acme", code)
    Path("export").write_text("x")
    run = read_run("export", importer="acme", options=ImportOptions(select="b"))
    assert run.case_ids.to_list() == ["b"]
    with pytest.raises(OloproofError, match="case_id= has no effect"):
        read_run("export", importer="acme", options=ImportOptions(case_id="key"))


def test_the_web_page_offers_a_plugins_rule(tmp_path, site, install_rule, monkeypatch):
    install_rule("return Ruling.failed(f'wanted_{self.gain}')", "gain: int")
    monkeypatch.setenv("PYTHONPATH", str(site))
    with started(tmp_path) as server:
        page = server.page(server.upload(PAIR).headers["Content-Location"]).text
        form = page.partition('id="rule-acme"')[2].partition("</details>")[0]
        assert ('name="option:gain"' in form, "option:margin" in form) == (True, False)
        for fields in ({"amount": "3"}, {"rule_options": "gain: 3"}, {"option:gain": "3"}):
            answer = server.upload(PAIR, rule="acme", trust_judge="true", **fields).json()
            assert answer["decisions"][0]["reason"] == "wanted_3"


def test_the_web_page_offers_a_plugins_reporter(tmp_path, site, install, monkeypatch):
    install("reporter", "acme", REPORTER)
    monkeypatch.setenv("PYTHONPATH", str(site))
    with started(tmp_path) as server:
        link = server.upload(PAIR, AS_BROWSER).headers["Location"]
        assert f'href="{link}/acme.yaml"' in server.page(link).text
        assert server.client.get(f"{link}/acme.yaml").text == "NONE"
