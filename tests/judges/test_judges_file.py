import json
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import oloproof_core as core
from judges.support import JUDGES, flipped, write_rows
from oloproof_core.judges.file import appending
from oloproof_core.judges.history import Histories

HERE = Path(__file__).parent
FLOOR = {"min": 0.5}


def test_a_clean_checkout_reaches_the_same_verdict_on_later_files(project, truth, validated):
    project.ok("runs", "delete", "run")
    shutil.rmtree(".oloproof")
    assert project.standing()["status"] == "validated"
    assert project.validate()["validated"]
    project.add("later", flipped(truth, ["c000"]))
    assert project.decide("later", rule=FLOOR)["state"] == "PASS"
    assert not list(Path().glob(".oloproof-judges*"))


def test_format_version_1_still_opens(project):
    shutil.copy(HERE / "files" / "version-1.jsonl", JUDGES)
    listed = project.json("evaluators", "list")
    assert [(j["evaluator"], j["status"]) for j in listed] == [
        ("ev_a7c7a6026dfa", "retired"),
        ("ev_f560a411c6af", "validated"),
    ]
    measured = listed[1]["measurement"]
    assert (measured["look"], list(measured["table"].values())) == (2, [18, 1, 0, 11])


def test_format_version_2_still_opens(project):
    shutil.copy(HERE / "files" / "version-2.jsonl", JUDGES)
    found = {j["criterion"]: j for j in project.json("evaluators", "list")}
    assert {name: (j["status"], j["labels"]) for name, j in found.items()} == {
        "better": ("validated", 20),
        "ok": ("retired", 1000),
    }
    measured = found["better"]["measurement"]
    assert (measured["attested_by"], measured["tied"], measured["kappa"]) == (["simulation"], 1, 1)


def test_format_version_1_was_sampled_in_todays_order():
    for history in Histories.read(HERE / "files" / "version-1.jsonl").by_id.values():
        for sample in history.samples:
            assert sorted(sample.cases, key=history.evaluator.rank) == sample.cases
    assert len(sample.cases) > 10


def conflicted(lines):
    return [*lines[:-1], b"<<<<<<< HEAD\n", lines[-1], b"=======\n", b">>>>>>> other\n"]


@pytest.mark.parametrize(
    ("damage", "remedy"),
    [
        (lambda lines: [*lines[:-1], lines[-1][:-9]], "Restore it"),
        (lambda lines: [line.replace(b"false", b"true") for line in lines], "Restore it"),
        (lambda lines: lines[1:], "lost a line"),
        (lambda lines: lines[:9] + lines[10:], "lost a line"),
        (lambda lines: [*lines, b"[" * 100_000], "Restore it"),
        (lambda lines: [*lines, b"the patient asked\n"], "Restore it"),
        (lambda lines: [*lines, b'{"version":3,"event":"other"}\n'], "Upgrade"),
        (conflicted, "merge conflict"),
    ],
)
def test_a_damaged_file_is_exit_2_and_left_alone(project, validated, damage, remedy):
    JUDGES.write_bytes(damaged := b"".join(damage(JUDGES.read_bytes().splitlines(keepends=True))))
    policy = project.policy(rules=[{"id": "floor", "metric": "ok", **FLOOR}])
    for command in (
        ("scores", "import", "run.csv", "--policy", policy),
        ("evaluators", "list"),
        ("evaluators", "validate", "ok", "--by", "x"),
        ("labels", "import", "filled.csv", "--by", "x"),
    ):
        result = project.oloproof(*command)
        assert result.code == 2 and remedy in result.err and "patient" not in result.err
    assert JUDGES.read_bytes() == damaged


def test_any_changed_byte_is_noticed(project, validated):
    dice, whole = random.Random(1), JUDGES.read_bytes()
    for _ in range(60):
        data = bytearray(whole)
        data[dice.randrange(len(data) - 1)] ^= 1 << dice.randrange(8)
        JUDGES.write_bytes(data)
        with pytest.raises(core.OloproofError):
            core.list_evaluators()


def test_windows_line_endings_and_a_byte_order_mark_are_no_damage(project, validated):
    JUDGES.write_bytes(b"\xef\xbb\xbf" + JUDGES.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert project.validate()["validated"]
    assert project.standing()["status"] == "validated"


def test_writing_leaves_nothing_beside_the_file(project, validated):
    assert project.oloproof("evaluators", "retire", "unknown").code == 2
    assert list(Path().glob("*oloproof-judges*")) == [JUDGES]


def test_concurrent_writers_lose_nothing(project, truth):
    sample = core.LabelSample("run", "ok", 60)

    def label(answer):
        sample.label(answer, by="labeller-1", passed=truth[answer.case_id])

    own = [{"case_id": case, "passed": truth[case]} for case in project.order("run")[100:]]
    command = [
        sys.executable,
        "-m",
        "oloproof_core",
        "labels",
        "import",
        write_rows("own.csv", own),
    ]
    options = ["--run", "run", "--criterion", "ok", "--by"]
    others = [subprocess.Popen([*command, *options, f"labeller-{n}"]) for n in (2, 3)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(label, sample.answers))
    assert [other.wait() for other in others] == [0, 0]
    assert JUDGES.read_text().count('"event":"label"') == 260
    assert project.validate()["validated"]


def test_many_waiting_writers_each_have_the_file_alone(folder):
    inside = []

    def write(_):
        with appending(JUDGES):
            inside.append(None)
            time.sleep(0.002)
            crowd = len(inside)
            inside.pop()
        return crowd

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(write, range(400))) == {1}
    assert [path.name for path in folder.iterdir()] == [".oloproof"]
    assert (folder / ".oloproof/.gitignore").read_text() == "*\n"


def git(*arguments):
    identity = ["-c", "user.name=simulation", "-c", "user.email=simulation@example.invalid"]
    settings = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, env=settings)


def commit():
    git("add", ".gitattributes", *(path.name for path in Path().glob(JUDGES.name)))
    git("commit", "-m", "Record labels")


@pytest.fixture
def repository(folder, need_program):
    need_program("git")
    git("init", "-b", "main")
    Path(".gitattributes").write_text(f"{JUDGES} merge=union\n")


@pytest.mark.parametrize("join", ["merge", "rebase"])
def test_two_branches_labels_join_in_git(project, truth, repository, join):
    rows = [row | {"passed": truth[row["case_id"]]} for row in project.export("run")]
    commit()
    for branch, half in (("labeller-1", rows[:30]), ("labeller-2", rows[30:])):
        git("switch", "-c", branch, "main")
        project.submit(half, by=branch)
        assert not project.validate()["validated"]
        commit()
    git(join, "labeller-1")
    result = project.validate()
    assert (result["validated"], result["measurement"]["labels"]) == (True, 60)


def test_a_later_retirement_outlives_a_merged_validation(project, validated, repository):
    commit()
    git("switch", "-c", "other")
    project.validate()
    commit()
    git("switch", "main")
    project.ok("evaluators", "retire", "ok", "--by", "simulation")
    commit()
    git("merge", "other")
    assert project.standing()["status"] == "retired"


def without_times(path):
    events = map(json.loads, path.read_text().splitlines())
    return [event | {"at": None, "follows": None, "check": None} for event in events]


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
@pytest.mark.parametrize(
    "command", [("labels", "import", "filled.csv"), ("evaluators", "validate", "ok")]
)
def test_a_killed_command_leaves_the_old_state_or_the_new(project, truth, command):
    project.label("run", truth)
    subprocess.run([sys.executable, HERE / "interrupt.py", *command, "--by", "x"], check=True)
    old, new = without_times(JUDGES), without_times(Path("finished.jsonl"))
    left = list(Path().glob("killed-*.jsonl"))
    states = list(map(without_times, left))
    assert len(left) == 50 and old != new and old in states and new in states
    for path, state in zip(left, states, strict=True):
        assert state in (old, new)
        assert core.list_evaluators(judges=path)[0].labels == 60
    project.ok(*command, "--by", "x")
