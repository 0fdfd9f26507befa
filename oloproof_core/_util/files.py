"""Writing files so that a crash or a full disk leaves the old one, or the new, and no mixture."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from oloproof_core.errors import OloproofError, printable

OWN_FOLDER = ".oloproof"


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # A device or a pipe must not be replaced.
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise cannot_write(path, error) from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            target.open("ab").close()  # Replacing would get round a read-only file.
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def make_ignored_folder(folder: Path) -> None:
    """A folder that git ignores, unless it already holds anything, which git would ignore too."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        write_whole(folder / ".gitignore", b"*\n")


def cannot_write(path: str | os.PathLike[str], error: OSError) -> OloproofError:
    return OloproofError(
        f"{printable(os.fspath(path))}: cannot write it ({error.strerror}). Check that its "
        "folder exists and is writable, and that the disk has room."
    )
