"""A submitted form: its choices as text, and its files for as long as the work takes."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial, wraps
from pathlib import PureWindowsPath
from typing import TypeAlias

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import Response

from oloproof_core import OloproofError, Source, quote
from oloproof_core.kit import suggest
from oloproof_plugins.web.site import site_of

MAX_UPLOAD_BYTES = 256 * 1024**2
TOO_LARGE = (
    "The upload is larger than the limit of 256 MiB. Shrink each export with "
    "`oloproof scores convert`, or use the command."
)
_LONGEST_FILE_NAME = 255


class Form:
    def __init__(self, data: FormData) -> None:
        self.data = data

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
        # Importers read the name, such as the task in lm-eval's.
        name = PureWindowsPath(upload.filename or "").name.strip(". ") or field
        return Source(name[-_LONGEST_FILE_NAME:], content=upload.file.read())


Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]
Handler: TypeAlias = Callable[[Request, Form], Response]


def submitted(handler: Handler, *, heavy: bool = False) -> Endpoint:
    """Runs a handler in a thread. Uploads wait in nameless files, which not even a kill leaves."""

    @wraps(handler)
    async def endpoint(request: Request) -> Response:
        async with request.form(max_files=3, max_fields=32) as data:
            handle = partial(handler, request, Form(data))
            return await (site_of(request).in_turn(handle) if heavy else run_in_threadpool(handle))

    return endpoint
