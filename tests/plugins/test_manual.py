"""The manual's plugin pages and example packages work, and so do those of the first release.

test_installed.py repeats today's with pip.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import oloproof_core
from oloproof_core import hookspecs
from oloproof_core.testing import installed

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released"
BEHAVIOUR = json.loads((RELEASED / "behaviour.json").read_text("utf-8"))


def run_pytest(*path):
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    variables["PYTHONPATH"] = os.pathsep.join(path)
    done = subprocess.run([sys.executable, "-m", "pytest"], env=variables, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def output(oloproof, line):
    result = oloproof(*shlex.split(line)[1:])
    assert result.code != 2, result.err
    return result.out


def test_the_tutorial(oloproof, follow, site):
    with ExitStack() as installations:

        def run(line):
            if line.startswith("pip install -e ."):
                return installations.enter_context(installed("."))
            return run_pytest() if line == "pytest" else output(oloproof, line)

        follow("plugin-tutorial.md", run)
    assert Path("tests/test_quiz.py").exists()


def test_the_hook_reference(oloproof, example, follow, site):
    def run(line):
        with installed(example):
            return output(oloproof, line)

    Path("pyproject.toml").write_text('[project]\nname = "acme-gates"\nversion = "1.2"\n')
    follow("hooks.md", run)
    with installed(example):
        run_pytest(*sys.path[:2])
    plugins = "".join(module.read_text("utf-8") for module in example.glob("*.py"))
    hooks = [name for name in vars(hookspecs) if name.startswith("oloproof_")]
    assert [hook for hook in hooks if f"def {hook}(" not in plugins] == []


@pytest.mark.parametrize("name", ["vendor-importer", "organisation-gates"])
def test_an_example_packages_tests_pass(name, folder):
    shutil.copytree(ROOT / "examples" / name, folder, dirs_exist_ok=True)
    run_pytest()


def keys(value, path=""):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if isinstance(value, dict):
        paths = {f"{path}.{key}": item for key, item in value.items()}
        return set(paths).union(*(keys(item, key) for key, item in paths.items()))
    return set()


def fields(schema):
    """The name of every property in a JSON schema."""
    return {path.rpartition(".")[2] for path in keys(schema) if re.search(r"properties.\w+$", path)}


@pytest.fixture
def as_released(oloproof):
    """Runs a page's command lines, and checks each against what the release did."""
    remaining = {page: list(steps) for page, steps in BEHAVIOUR["pages"].items()}
    begun = set()

    def run(page, line):
        begun.add(page)
        expected, result = remaining[page].pop(0), oloproof(*shlex.split(line)[1:])
        assert (line, result.code) == (expected["line"], expected["status"]), result.err
        if expected["keys"]:
            assert set(expected["keys"].split()) <= keys(json.loads(result.out)), line

    yield run
    assert begun and not any(remaining[page] for page in begun)


def test_the_released_commands(example, follow, as_released):
    follow(RELEASED / "docs/commands.md", lambda line: as_released("commands", line))


def test_the_released_walk_through_judges(follow, as_released):
    follow(RELEASED / "docs/judges.md", lambda line: as_released("judges", line))


def test_the_released_tutorial(follow, site, as_released):
    with ExitStack() as installations:

        def run(line):
            if line.startswith("pip install -e ."):
                installations.enter_context(installed("."))
            elif line != "pytest":
                as_released("plugin-tutorial", line)

        follow(RELEASED / "docs/plugin-tutorial.md", run)
    run_pytest()


def test_the_released_hook_examples(example, follow, site, as_released):
    def run(line):
        with installed(example):
            as_released("hooks", line)

    Path("pyproject.toml").write_text('[project]\nname = "acme-gates"\nversion = "1.2"\n')
    follow(RELEASED / "docs/hooks.md", run)
    with installed(example):
        run_pytest(*sys.path[:2])


def test_the_released_python_page(example):
    page, names = (RELEASED / "docs/python.md").read_text("utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(block, names)
    assert (example / "oloproof-judges.jsonl").exists()


@pytest.mark.parametrize("name", ["plugin", "vendor-importer", "organisation-gates"])
def test_a_released_example_packages_tests_pass(name, folder):
    shutil.copytree(RELEASED / "examples" / name, folder, dirs_exist_ok=True)
    run_pytest()


def test_the_released_names_options_and_fields_remain(oloproof):
    assert [name for name in BEHAVIOUR["names"].split() if not hasattr(oloproof_core, name)] == []
    for command, options in BEHAVIOUR["options"].items():
        helped = re.findall(r"--[\w-]+", oloproof(*command.split(), "--help").out)
        assert set(options.split()) <= set(helped), command
    for schema, names in BEHAVIOUR["schemas"].items():
        assert set(names.split()) <= fields(getattr(oloproof_core, schema)()), schema
