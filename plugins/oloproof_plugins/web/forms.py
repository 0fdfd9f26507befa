"""A submitted form: its choices as text, and its files for as long as the work takes."""

import re
import shutil
from collections.abc import Awaitable, Callable, Collection
from functools import wraps
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import TypeAlias

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import Response

from oloproof_core import OloproofError, Source, quote, suggest
from oloproof_plugins.web.site import site_of

MAX_UPLOAD_BYTES = 256 * 1024**2
TOO_LARGE = (
    "The upload is larger than the limit of 256 MiB. Shrink each export with "
    "`oloproof scores convert`, or use the command."
)
_LONGEST_FILE_NAME = 240


class Form:
    def __init__(self, data: FormData, folder: Path) -> None:
        self.data, self._folder = data, folder

    def check_fields(self, known: Collection[str]) -> None:
        """A misspelt `policy` must not come back as a report with nothing to block it."""
        for field in self.data:
            if field not in known:
                raise OloproofError(f"there is no field {quote(field)}. {suggest(field, known)}")
            if len(self.data.getlist(field)) > 1:
                raise OloproofError(f"{field} is given twice. Give it once.")

    def text(self, field: str) -> str | None:
        value = self.data.get(field)
        if isinstance(value, UploadFile):
            raise OloproofError(f"{field} takes text, not a file.")
        return (value or "").strip() or None

    def file(self, field: str) -> Source | None:
        upload = self.data.get(field)
        if not isinstance(upload, UploadFile):
            if upload:
                raise OloproofError(f"{field} must be an uploaded file, as in -F {field}=@FILE.")
            return None
        if not upload.filename and not upload.size:
            return None
        # Importers read the name, such as the task in lm-eval's, so it is kept where it is safe.
        name = PureWindowsPath(upload.filename or "").name.strip(". ") or field
        safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", name)
        path = self._folder / field / (safe if len(safe.encode()) <= _LONGEST_FILE_NAME else field)
        path.parent.mkdir()
        with path.open("xb") as copy:
            shutil.copyfileobj(upload.file, copy)
        return Source(path, name=name)


Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]
Handler: TypeAlias = Callable[[Request, Form], Response]


def submitted(handler: Handler, *, heavy: bool = False) -> Endpoint:
    """Runs a handler in a thread, and removes the uploads however it ends."""

    @wraps(handler)
    async def endpoint(request: Request) -> Response:
        def handle() -> Response:
            with TemporaryDirectory(prefix="oloproof-") as folder:
                return handler(request, Form(data, Path(folder)))

        async with request.form(max_files=3, max_fields=32) as data:
            return await (site_of(request).in_turn(handle) if heavy else run_in_threadpool(handle))

    return endpoint
