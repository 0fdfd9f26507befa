"""What only a real process shows: pipes, terminals, locales and what gets imported."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

COMMAND = [sys.executable, "-m", "oloproof_core"]
GATE = [*COMMAND, "scores", "import", "before.csv", "after.csv", "--policy", "release.yaml"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices")


def on_a_terminal(command, **environment):
    reader, writer = os.openpty()
    with subprocess.Popen(command, stdout=writer, stderr=writer, env=os.environ | environment):
        os.close(writer)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    return shown.decode()


def test_a_closed_pipe_keeps_the_verdict(example):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(GATE, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, b"")


def test_output_that_cannot_be_written_is_no_verdict(example):
    done = subprocess.run(["sh", "-c", '"$@" >/dev/full', "sh", *GATE[:-2]], capture_output=True)
    assert done.returncode == 2
    assert b"No space left" in done.stderr
    assert b"Traceback" not in done.stderr


def test_an_ascii_locale(example):
    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    assert subprocess.run(GATE, capture_output=True, env=os.environ | ascii_only).returncode == 3
    assert "Gate: BLOCK (exit 3)" in on_a_terminal(GATE, **ascii_only)


def test_colour_is_for_terminals_that_want_it(example):
    assert "\x1b[31m" in on_a_terminal(GATE, TERM="xterm", NO_COLOR="")
    assert "\x1b" not in on_a_terminal(GATE, TERM="xterm", NO_COLOR="1")
    assert b"\x1b" not in subprocess.run(GATE, capture_output=True).stdout


def test_long_work_shows_progress_on_a_terminal_only(folder):
    rows = "".join(f"{'case' * 25}{number},m,1\n" for number in range(90_000))
    (folder / "long.csv").write_text("case_id,criterion,passed\n" + rows)
    command = [*COMMAND, "scores", "import", "long.csv"]
    assert "Reading long.csv" in on_a_terminal(command)
    assert subprocess.run(command, capture_output=True).stderr == b""


def test_a_file_may_be_a_pipe(example):
    piped = (example / "after.csv").read_bytes()
    done = subprocess.run([*GATE[:6], "/dev/stdin"], input=piped, capture_output=True)
    assert b"150 paired" in done.stdout


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        (GATE, ["scipy", "jinja2", "starlette", "psycopg"]),
        ([*COMMAND, "--help"], ["numpy", "polars", "pydantic"]),
    ],
)
def test_heavy_libraries_stay_off_the_quick_paths(example, command, unwanted):
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint(unwanted)
