import re
import sys
from itertools import count
from pathlib import Path
from textwrap import dedent

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def site(tmp_path_factory, monkeypatch):
    """An empty folder on the import path. Modules from temporary folders are forgotten after."""
    folder = tmp_path_factory.mktemp("site")
    monkeypatch.syspath_prepend(folder)
    yield folder
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(folder.parent)):
            del sys.modules[name]


@pytest.fixture
def install(site):
    """Installs a package of one plugin as pip would. Its code has the whole public API to hand."""
    numbers = count()

    def write(kind, name, code, package="acme-extras", version="1.2"):
        module = f"plugin_{next(numbers)}"
        (site / f"{module}.py").write_text(f"from oloproof_core import *\n{dedent(code)}", "utf-8")
        record = site / f"{package.replace('-', '_')}-{version}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
        (record / "entry_points.txt").write_text(f"[oloproof.{kind}s]\n{name} = {module}\n")

    return write


@pytest.fixture
def install_rule(install):
    """Installs the rule `acme`, given the body of `decide` and any other members."""

    def write(decide, members=""):
        code = f"""
        class Acme(Rule):
            {members}
            def decide(self, evidence):
                {decide}

        @hookimpl
        def oloproof_rule():
            return Acme
        """
        install("rule", "acme", code)

    return write


@pytest.fixture
def follow(folder, monkeypatch):
    """Does what a page says, in order. `run` takes a command line and returns its output."""

    def walk(page, run):
        text = (DOCS / page).read_text("utf-8")
        for prose, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", text, re.S):
            if language == "console":
                for step in block.split("$ ")[1:]:
                    command, *shown = step.splitlines()
                    _assert_shows(run(command), shown)
            elif language == "sh":
                for line in block.splitlines():
                    monkeypatch.chdir(line[3:]) if line.startswith("cd ") else run(line)
            elif language == "toml":
                with Path("pyproject.toml").open("a") as project:
                    project.write(f"\n{block}")
            else:
                named = re.match(r"# (\S+)", block) or re.search(r"`([\w/]+\.\w+)`", prose[-200:])
                Path(named[1]).write_text(block, "utf-8")

    return walk


def _assert_shows(output, lines):
    for line in lines:
        pieces = (r"\s+".join(map(re.escape, piece.split())) for piece in line.split("..."))
        assert re.search(".*".join(pieces), output), f"{line!r} is not in:\n{output}"
