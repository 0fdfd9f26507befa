"""The form that takes files, as it is shown again beside a result or a refusal."""

from collections.abc import Sequence
from typing import Any

from starlette.requests import Request

from oloproof_core import Run, kit
from oloproof_plugins.web.browser import FIELD_TITLES, Browser
from oloproof_plugins.web.forms import MAX_UPLOAD_BYTES, TOO_LARGE, Form
from oloproof_plugins.web.uploads import ROLES, Found


def keeps_files(request: Request) -> bool:
    """Whether the page's script sent this, and will put the answer beside the files it holds."""
    return "x-keeps-files" in request.headers


def file_form(form: Form, runs: Sequence[Run] = (), error: str | None = None) -> dict[str, Any]:
    """What the template needs. Options that the refusal proposes are filled in."""
    speaker = kit.current()
    proposed = speaker.proposed_in(error) if error and isinstance(speaker, Browser) else []
    choices = form.choices()
    picks = iter(ROLES)
    for name, *values in proposed:
        text = " ".join(map(str, values))
        if name == "scales":
            choices["scale"] = f"{choices.get('scale', '')}\n{text}".strip()
        else:
            choices[f"{next(picks, ROLES[-1])}_select" if name == "select" else name] = text
    return {
        "choices": choices,
        "found": Found.among(form, runs, error),
        "error": error,
        "is_proposed": bool(proposed),
        "is_read": bool(runs),
        "titles": FIELD_TITLES,
        "limit": (MAX_UPLOAD_BYTES, TOO_LARGE),
    }
