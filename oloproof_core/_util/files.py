"""Writing files so that a crash or a full disk leaves the old one, or the new, and no mixture."""

import glob
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from oloproof_core.errors import OloproofError, printable

OWN_FOLDER = ".oloproof"
_ABANDONED_AFTER_SECONDS = 600


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file in one step, by way of a draft that a later write clears if this one dies."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # A device or a pipe must not be replaced.
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise cannot_write(path, error) from error


def _folder_for_drafts(target: Path) -> Path:
    """Oloproof's own folder, which git ignores, if there is one beside the file."""
    own = target.parent / OWN_FOLDER
    # A file can be renamed only within one file system.
    usable = own.is_dir() and not (own.is_symlink() or own.is_mount()) and os.access(own, os.W_OK)
    return own if usable else target.parent


def _remove_abandoned_drafts(target: Path, folder: Path) -> None:
    for draft in folder.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()


def _replace(target: Path, data: bytes) -> None:
    drafts = _folder_for_drafts(target)
    for folder in {drafts, target.parent}:
        _remove_abandoned_drafts(target, folder)
    draft = drafts / f".{target.name}.{os.urandom(4).hex()}.tmp"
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
    """The error to raise when writing this file failed."""
    return OloproofError(
        f"{printable(os.fspath(path))}: cannot write it ({error.strerror}). Check that its "
        "folder exists and is writable, and that the disk has room."
    )
