"""A submitted form: its choices as text, and its files for as long as the work takes."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial, wraps
from pathlib import PureWindowsPath
from typing import TypeAlias

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, QueryParams, UploadFile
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
_MAX_FILES = 10


def refuse_repeated_fields(fields: FormData | QueryParams) -> None:
    """Only the last value would be read. Policies are the exception: each one decides."""
    for field in fields:
        if field != "policy" and len(fields.getlist(field)) > 1:
            raise OloproofError(f"{quote(field)} is given twice. Give it once.")


def check_fields(fields: FormData | QueryParams, known: Collection[str]) -> None:
    """A misspelt `policy` must not come back as a report with nothing to block it."""
    for field in fields:
        if field not in known:
            raise OloproofError(f"there is no field {quote(field)}. {suggest(field, known)}")


class Form:
    """A form's fields, each given once."""

    def __init__(self, data: FormData) -> None:
        refuse_repeated_fields(data)
        self.data = data

    def check_fields(self, known: Collection[str]) -> None:
        check_fields(self.data, known)

    def text(self, field: str) -> str | None:
        value = self.data.get(field)
        if isinstance(value, UploadFile):
            raise OloproofError(f"{field} takes text, not a file.")
        return (value or "").strip() or None

    def file(self, field: str) -> Source | None:
        return next(iter(self.files(field)), None)

    def files(self, field: str) -> list[Source]:
        return [file for upload in self.data.getlist(field) if (file := self._read(field, upload))]

    def _read(self, field: str, upload: UploadFile | str) -> Source | None:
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
        async with request.form(max_files=_MAX_FILES, max_fields=32) as data:
            handle = partial(handler, request, Form(data))
            return await (site_of(request).in_turn(handle) if heavy else run_in_threadpool(handle))

    return endpoint
