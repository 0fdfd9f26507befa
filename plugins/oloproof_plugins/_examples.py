"""The files of the examples that ship with the package."""

from pathlib import Path

import oloproof_core

EXAMPLES = {"second-opinion": ("recipes",), "plugin": ()}
"""Each example, and the other shipped folders that are copied into it."""


def example_files(name: str) -> dict[Path, Path]:
    """Each file's place in the example, and where it is now."""
    package = Path(oloproof_core.__file__).parent
    # A wheel holds these folders in the package; a checkout holds them beside it.
    root = package if (package / "examples").is_dir() else package.parent
    folders = {Path(): root / "examples" / name} | {Path(f): root / f for f in EXAMPLES[name]}
    return {
        place / file.relative_to(folder): file
        for place, folder in folders.items()
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(p.startswith((".", "__pycache__")) for p in file.relative_to(folder).parts)
    }
