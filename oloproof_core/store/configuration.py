"""Which store to open: the one given, the environment's, the project's or the default."""

import os
import re
from pathlib import Path

from oloproof_core._util.files import OWN_FOLDER
from oloproof_core.errors import OloproofError
from oloproof_core.interface import option

_SCHEME_OF_A_PATH = "sqlite"
_IN_MEMORY = "memory"


def store_url(location: str | os.PathLike[str] | None) -> str:
    """The store as a URL, whose scheme names its plugin."""
    name = os.fspath(location) if location is not None else _configured()
    if not name:
        raise OloproofError("the store's name is empty. Is a variable unset?")
    if name in (_IN_MEMORY, f":{_IN_MEMORY}:", f"{_IN_MEMORY}:"):
        return f"{_IN_MEMORY}://"
    if re.match(r"[a-zA-Z][\w+.-]+://", name):
        return name
    if re.search(r"://|\w\w:/.*@|password=", name):
        # As a path, it would make a folder named after the password, and share nothing.
        raise OloproofError("the store's name is not a URL. Start it with SCHEME://.")
    return f"{_SCHEME_OF_A_PATH}:///{name}"


def _configured() -> str:
    """`OLOPROOF_STORE`, or else `store` under `[tool.oloproof]` in the nearest pyproject.toml."""
    if location := os.environ.get("OLOPROOF_STORE"):
        return location
    projects = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    project = next((path for path in projects if path.is_file()), None)
    if project is None or b"oloproof" not in (text := project.read_bytes()):
        return OWN_FOLDER
    import tomli

    try:
        settings = dict(tomli.loads(text.decode("utf-8-sig")).get("tool", {}).get("oloproof", {}))
    except (ValueError, TypeError, AttributeError):
        problem = f"it is not valid TOML. Fix it, or give {option('store')}."
        raise OloproofError(f"{project}: {problem}") from None
    location = settings.pop("store", None)
    if settings or not isinstance(location, str | None):
        raise OloproofError(f'{project}: [tool.oloproof] takes one key, as in store = "path".')
    if location is None:
        return OWN_FOLDER
    return location if "://" in location else str(project.parent / location)
