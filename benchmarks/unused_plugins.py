"""Crowds an environment with plugins that a run has no use for."""

from itertools import cycle
from pathlib import Path

_KINDS = ("importer", "rule", "interval", "reporter", "store", "command")


def install_unused_plugins(folder: Path, count: int) -> None:
    """Write packages as pip would, for PYTHONPATH. Importing one ends the process with status 9."""
    for number, kind in zip(range(count), cycle(_KINDS)):
        name = f"unused_{number}"
        record = folder / f"{name}-1.0.dist-info"
        record.mkdir(parents=True)
        readme = "A line of this package's README.\n" * 200
        (record / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n\n{readme}"
        )
        (record / "entry_points.txt").write_text(f"[oloproof.{kind}s]\n{name} = {name}\n")
        (folder / f"{name}.py").write_text("import os\n\nos._exit(9)\n")
