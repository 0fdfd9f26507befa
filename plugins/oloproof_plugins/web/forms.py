"""A submitted form: its choices as text, and its files for as long as the work takes."""

from collections import Counter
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
_MAX_FILES = 200
_MAX_FIELDS = 4000
_MAX_FIELD_BYTES = 16 * 1024**2
_LISTS = ("policy", "files", "run", "select", "by", "metrics", "amounts", "tags")
_SIDES = ("baseline", "candidate")


def refuse_repeated_fields(fields: FormData | QueryParams) -> None:
    """Only the last value would be read, except of a list or of a side's files."""
    for field, times in Counter(field for field, _ in fields.multi_items()).items():
        if times > 1 and field not in _LISTS:
            are_files = all(isinstance(value, UploadFile) for value in fields.getlist(field))
            if not (field in _SIDES and are_files):
                raise OloproofError(f"{quote(field)} is given twice. Give it once.")


class Form:
    """A form's fields, each given once unless it is a list."""

    def __init__(self, data: FormData | QueryParams) -> None:
        refuse_repeated_fields(data)
        self.data = data
        self._files: dict[str, list[Source]] = {}
        self._sources: dict[tuple[str, bytes], Source] = {}

    def check_fields(self, known: Collection[str]) -> None:
        """A misspelt `policy` must not come back as a report with nothing to block it."""
        for field in self.data:
            if "".join(field.partition(":")[:2]) not in known:
                raise OloproofError(f"there is no field {quote(field)}. {suggest(field, known)}")

    def text(self, field: str) -> str | None:
        values = self.data.getlist(field)
        if any(isinstance(value, UploadFile) for value in values):
            raise OloproofError(f"{field} takes text, not a file.")
        return "\n".join(map(str, values)).strip() or None

    def lines(self, field: str) -> list[str]:
        """A list, given as a repeated field or one a line."""
        return [line.strip() for line in (self.text(field) or "").splitlines() if line.strip()]

    def ticked(self, field: str) -> bool:
        value = (self.text(field) or "").lower()
        if value not in ("on", "true", "false", ""):
            raise OloproofError(f"{field} must be true or false.")
        return value in ("on", "true")

    def prefixed(self, prefix: str) -> dict[str, str]:
        """The fields named `PREFIX:KEY` that are filled in, by key."""
        fields = [field for field in self.data if field.startswith(f"{prefix}:")]
        return {field.partition(":")[2]: text for field in fields if (text := self.text(field))}

    def choices(self) -> dict[str, str]:
        """All its text, to show again."""
        files = {field for field, value in self.data.multi_items() if not isinstance(value, str)}
        return {field: self.text(field) or "" for field in self.data if field not in files}

    def file(self, field: str) -> Source | None:
        return next(iter(self.files(field)), None)

    def files(self, field: str, *, apart: bool = False) -> list[Source]:
        """Uploads of one name and content are one source, unless this field's are kept apart."""
        if field not in self._files:
            known = {} if apart else self._sources
            found = (self._read(field, upload, known) for upload in self.data.getlist(field))
            self._files[field] = [file for file in found if file]
        return self._files[field]

    def _read(
        self, field: str, upload: UploadFile | str, known: dict[tuple[str, bytes], Source]
    ) -> Source | None:
        if not isinstance(upload, UploadFile):
            if upload:
                raise OloproofError(f"{field} must be an uploaded file, as in -F {field}=@FILE.")
            return None
        if not upload.filename and not upload.size:
            return None
        # Importers read the name, such as the task in lm-eval's.
        name = PureWindowsPath(upload.filename or "").name.strip(". ") or field
        name, content = name[-_LONGEST_FILE_NAME:], upload.file.read()
        if (name, content) not in known:
            known[name, content] = Source(name, content=content)
        return known[name, content]


Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]
Handler: TypeAlias = Callable[[Request, Form], Response]


def submitted(handler: Handler, *, heavy: bool = False) -> Endpoint:
    """Runs a handler in a thread. Uploads wait in nameless files, which not even a kill leaves."""

    @wraps(handler)
    async def endpoint(request: Request) -> Response:
        async with request.form(
            max_files=_MAX_FILES, max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD_BYTES
        ) as data:
            handle = partial(handler, request, Form(data))
            return await (site_of(request).in_turn(handle) if heavy else run_in_threadpool(handle))

    return endpoint
