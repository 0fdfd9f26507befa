"""Every speed target and every feature, on fresh inputs: python benchmarks/speed.py [PART ...]

Run it from an environment with the package and its `web` extra. It prints Markdown tables.
Set OLOPROOF_TEST_POSTGRES to an empty database's URL to time that store too.
"""

import argparse
import compileall
import contextlib
import tempfile
from pathlib import Path
from sysconfig import get_path

from tabulate import tabulate

import oloproof_core
import oloproof_plugins
import speed_features
import speed_targets
from oloproof_core.cli import main as oloproof
from peers import peers_python

PARTS = ("peers", "scale", "exports", "features")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--peers", type=Path, default=Path(__file__).parents[1] / ".tox" / "peers")
    arguments = parser.parse_args()
    peers = arguments.peers.resolve()
    tables = {
        "peers": lambda: speed_targets.against_peers(peers_python(peers)),
        "scale": speed_targets.at_scale,
        "exports": speed_targets.large_exports,
        "features": speed_features.every_feature,
    }
    # Neither uv nor an editable install compiles bytecode. pip does, for the peers.
    for folder in (*oloproof_core.__path__, *oloproof_plugins.__path__, get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            with contextlib.redirect_stdout(None):
                oloproof(["init", "."])
            table = tabulate(list(tables[part]()), "firstrow", "github", disable_numparse=True)
            print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
