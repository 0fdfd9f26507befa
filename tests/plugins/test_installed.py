"""The package and the example plugins, installed by pip into clean environments."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from oloproof_core import compare

pytestmark = pytest.mark.skipif(
    os.environ.get("OLOPROOF_TEST_INSTALL") != "1",
    reason="it downloads dependencies; set OLOPROOF_TEST_INSTALL=1",
)

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/second-opinion"


class Environment:
    def __init__(self, folder, *requirements):
        venv.create(folder, with_pip=True)
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        self.variables["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.run(f"pip install --no-compile {shlex.join(map(str, requirements))}")

    def run(self, line, statuses=(0,)):
        done = subprocess.run(shlex.split(line), env=self.variables, capture_output=True, text=True)
        assert done.returncode in statuses, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT], check=True)
    return Environment(folder / "environment", *folder.glob("*.whl"), "pytest")


@pytest.fixture
def from_git(tmp_path_factory, need_program):
    """From a repository of its own that holds the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("git")
    repository = folder / "oloproof.git"
    git = [need_program("git"), "-c", "user.name=ci", "-c", "user.email=ci@example.com"]
    subprocess.run([*git, "init", "--quiet", "--bare", repository], check=True)
    for step in (["add", "."], ["commit", "--quiet", "--message", "Everything"]):
        place = ["--git-dir", repository, "--work-tree", ROOT]
        subprocess.run([*git, *place, *step], cwd=ROOT, check=True)
    return Environment(folder / "environment", f"git+{repository.as_uri()}")


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_an_installation_gives_the_examples_results(source, request, folder):
    run = request.getfixturevalue(source).run
    assert str(ROOT) not in run("python -c 'import oloproof_core; print(oloproof_core.__file__)'")
    run("oloproof init --example second-opinion .")
    assert (folder / "recipes/langfuse_experiment.py").exists()
    gate = "oloproof scores import before.csv after.csv --policy release.yaml"
    printed = run(f"{gate} --report report.html --json", statuses=[3])
    expected = compare(EXAMPLE / "before.csv", EXAMPLE / "after.csv", policy="release.yaml")
    assert [m["text"] for m in json.loads(printed)["metrics"]] == [m.text for m in expected.metrics]
    assert "+0.022" in (folder / "report.html").read_text("utf-8")
    # Without the extras, everything loads, and what needs one says so.
    assert {p["error"] for p in json.loads(run("oloproof plugins list --json"))} == {None}
    refusal = run("oloproof runs list --store postgresql://127.0.0.1/x", statuses=[2])
    assert "pip install '.[postgres]'" in refusal


def install_example(name, run, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / name, name))
    run("pip install .")
    shutil.rmtree("src")  # Its tests must now use what was installed.
    run("pytest")


def test_the_vendors_package(from_wheel, folder, monkeypatch):
    install_example("vendor-importer", from_wheel.run, monkeypatch)
    report = json.loads(from_wheel.run("oloproof scores import tests/export.json --json"))
    assert report["runs"][0]["tool"] == "acme-evals"
    assert [(m["criterion"], m["scored"], m["missing"]) for m in report["metrics"]] == [
        ("rudeness", 1, 2),
        ("rudeness_passed", 1, 2),
        ("word_overlap", 2, 1),
    ]


def test_the_organisations_package(from_wheel, folder, monkeypatch):
    run = from_wheel.run
    install_example("organisation-gates", run, monkeypatch)
    run("oloproof init --example second-opinion demo")
    gate = "oloproof scores import demo/before.csv demo/after.csv --policy policy.yaml"
    run(f"{gate} --report gate.log")
    assert {
        "gate ALLOW",
        "rule no-slice-collapses PASS every_slice_within_margin",
        "plugin hoeffding acme-gates 0.1.0",
    } <= set(Path("gate.log").read_text().splitlines())
    assert "worst_slice" in run("oloproof schema policy")
    run("pip uninstall --yes acme-gates")
    assert "'acme-gates' is not installed" in run(gate, statuses=[2])


def test_the_tutorial_as_written(from_wheel, follow):
    follow("plugin-tutorial.md", lambda line: from_wheel.run(line, [3 if "gain" in line else 0]))
    assert "quiz" in from_wheel.run("oloproof plugins list")
