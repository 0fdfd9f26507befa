"""Where the judges file is, and when there may be none."""

import os
from pathlib import Path
from typing import TypeAlias

from oloproof_core.errors import OloproofError, printable
from oloproof_core.interface import option

JudgesFile: TypeAlias = str | os.PathLike[str]
DEFAULT_JUDGES = "oloproof-judges.jsonl"


def is_absent(path: JudgesFile) -> bool:
    """A file that cannot be reached is not absent: it may hold labels that would block."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError) and os.fspath(path) != ""
    return False


def check_may_be_absent(path: JudgesFile) -> None:
    """Only a file of the default name may be, since a mistyped path would drop every label."""
    if not (Path(path).name == DEFAULT_JUDGES and Path(path).parent.is_dir()):
        raise OloproofError(
            f"{printable(os.fspath(path))}: there is no such judges file. Check "
            f"{option('judges')}. If nothing is labelled yet, create it as an empty file."
        )
