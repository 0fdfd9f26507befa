"""The manual's examples run, and its reference matches the product."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]
TABLES = ROOT / "examples" / "first-verdict"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def test_the_command_reference_matches_help(oloproof):
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert page == runpy.run_path(ROOT / "docs/make_commands.py")["page"]()
    introduction, *sections = page.split("\n## oloproof ")
    reading = introduction.partition("## Options for reading")[2]
    for section in sections:
        helped = oloproof(*section.partition("\n")[0].split(), "--help").out
        options = set(re.findall(r"^  (--[\w-]+)", helped, re.M))
        section += reading * ("#options-for-reading" in section)
        shared = re.findall(r"--[\w-]+", "".join(re.findall(r"^It takes .*", section, re.M)))
        assert {*re.findall(r"^\| `(--[\w-]+)", section, re.M), *shared} == options


def test_the_python_page_runs(example):
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(block, names)
    assert (example / "oloproof-judges.jsonl").exists()


def test_the_examples_readme_runs(oloproof, example):
    lines = "".join(blocks(example / "README.md", "sh")).splitlines()
    results = [oloproof(*shlex.split(line)[1:]) for line in lines]
    assert [result.code for result in results] == [3, 0, 3, 0, 0, 0, 3]
    assert results[-1].out.count("interval_overlaps_zero") == 2


def test_the_readme_shows_real_input_and_output(oloproof, folder):
    tables = shutil.copytree(TABLES, folder / TABLES.relative_to(ROOT))
    assert (tables / "new.csv").read_text().startswith(blocks("README.md", "csv")[0])
    assert blocks("README.md", "yaml") == [(tables / "release.yaml").read_text()]
    result = oloproof(*blocks("README.md", "sh")[0].partition("bin/oloproof")[2].split())
    assert result.code == 0
    assert set(blocks("README.md", "text")[0].splitlines()) <= set(result.out.splitlines())


def test_ci_runs_the_readmes_test_command():
    assert blocks("README.md", "sh")[1].strip() in (ROOT / ".ci/run").read_text()


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in PAGES[2:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_scores_file_sample_is_valid(oloproof, folder):
    (folder / "sample.csv").write_text(blocks("docs/scores-file.md", "csv")[0])
    assert "1 scored · 1 missing" in oloproof("scores", "import", "sample.csv").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], name
