"""Lets a project's tests use its plugins before pip has installed it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli
from packaging.utils import canonicalize_name


@contextmanager
def installed(project: str | os.PathLike[str]) -> Iterator[None]:
    """Within the block, this process has the entry points of the folder's pyproject.toml.

    Its code is imported from the folder or its `src`, in place of any installed copy.
    """
    root = Path(project).resolve()
    declared = tomli.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    name, version = declared["name"], declared.get("version", "0")
    entry_points = "".join(
        f"[{group}]\n" + "".join(f"{key} = {module}\n" for key, module in members.items())
        for group, members in declared.get("entry-points", {}).items()
    )
    with TemporaryDirectory() as site:
        record = Path(site, f"{canonicalize_name(name).replace('-', '_')}-{version}.dist-info")
        record.mkdir()
        (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n", "utf-8")
        (record / "entry_points.txt").write_text(entry_points, "utf-8")
        added = [site, str(root / "src" if (root / "src").is_dir() else root)]
        sys.path[:0] = added
        try:
            yield
        finally:
            for folder in added:
                sys.path.remove(folder)
