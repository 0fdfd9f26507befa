"""The plugin pages and the example packages work. test_installed.py repeats this with pip."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from oloproof_core import hookspecs
from oloproof_core.testing import installed

ROOT = Path(__file__).parents[2]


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
