"""Runs a command in a process that the system holds back, as it would on a troubled machine."""

import subprocess
import sys

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")

# Root ignores permission bits until it gives up its capabilities.
UNPRIVILEGED = (
    "import ctypes; "
    "assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), bytes(24)) == 0"
)


def cap(resource, most):
    return f"import resource; resource.setrlimit(resource.RLIMIT_{resource}, ({most},) * 2)"


def refusal(arguments, *restraints, stdin=None):
    """The message of a command that must give no verdict. Each restraint is a line of Python."""
    code = "\n".join([*restraints, "from oloproof_core.__main__ import run; run()"])
    # Under a cap on the size of files, Python would leave its bytecode cut short.
    command = [sys.executable, "-B", "-c", code, *arguments]
    done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert "Traceback" not in done.stderr and " raised " not in done.stderr
    return done.stderr
