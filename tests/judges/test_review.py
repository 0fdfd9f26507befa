import io
import os
import select
import subprocess
import sys

import pytest

REVIEW = ["labels", "review", "run", "--criterion", "ok", "--sample", "3", "--by", "labeller-1"]


def answer(terminal, prompt, key):
    """Waits for the prompt, and for the terminal to be taking single keys."""
    import termios

    seen = ""
    while prompt not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode()
    while key and termios.tcgetattr(terminal)[3] & termios.ICANON:
        select.select([], [], [], 0.005)
    os.write(terminal, key.encode())


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_review_takes_single_keys_survives_a_kill_and_resumes(project, truth):
    first, second, third = project.order("run", 3)
    sittings = [
        [(first, "f"), (second, "b"), (first, "P"), (second, "s"), (third, "")],
        [(f"[2/3] {second}", "f"), (third, "p"), ("evaluators validate", "")],
    ]
    for sitting, labelled in zip(sittings, (1, 3), strict=True):
        terminal, end = os.openpty()
        command = [sys.executable, "-m", "oloproof_core", *REVIEW]
        with subprocess.Popen(command, stdin=end, stdout=end, stderr=end) as process:
            try:
                for prompt, key in sitting:
                    answer(terminal, prompt, key)
            finally:
                process.kill()
        os.close(terminal), os.close(end)
        assert project.standing()["labels"] == labelled
    said = {first: True, second: False, third: True}
    assert project.label("run", said, size=3)["unchanged"] == 3


def test_review_reads_lines_from_a_pipe_and_stops_at_its_end(project, truth, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("pass\n\n?\nfail\n"))
    assert "1 left" in project.ok(*REVIEW).out
    assert project.validate()["measurement"]["blank"] == 1
