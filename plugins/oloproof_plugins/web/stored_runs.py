"""The Runs page: the stored runs, to compare, rank or follow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.web.comparing import GATE_FIELDS, asked_for, with_rule
from oloproof_plugins.web.forms import Form, submitted
from oloproof_plugins.web.links import Link
from oloproof_plugins.web.overviews import Overview, numbered
from oloproof_plugins.web.policies import without_lines
from oloproof_plugins.web.reports import Comparison
from oloproof_plugins.web.responses import page, wants_page
from oloproof_plugins.web.site import site_of
from oloproof_plugins.web.uploads import ROLES


class Listed(NamedTuple):
    """A row of the page."""

    value: str
    """What the form sends for it."""
    run: kit.RunInfo
    place: int
    """In the order in which they were stored."""
    last_seen: datetime


def _listed(imports: Sequence[kit.RunInfo], touched: Mapping[str, datetime]) -> dict[str, Listed]:
    """Imports that would give different reports are separate rows. An id picks the first."""
    alike: dict[str, list[kit.RunInfo]] = {}
    for info in imports:
        alike.setdefault(info.reference, []).append(info)
    rows: dict[str, Listed] = {}
    for place, (reference, (*earlier, latest)) in enumerate(alike.items()):
        names = sorted({info.name for info in earlier} - {latest.name})
        value = reference if latest.id in rows else latest.id
        seen = max(latest.imported_at, touched.get(reference, latest.imported_at))
        rows[value] = Listed(value, latest.model_copy(update={"other_names": names}), place, seen)
    return rows


def runs_page(request: Request, form: Form | None = None, error: str | None = None) -> Response:
    store = site_of(request).store
    imports = store.imports()
    rows = _listed(imports, store.touched()).values()
    lengths = Counter(info.name for info in imports if info.in_history)
    return page(
        "runs.html",
        400 if error else 200,
        rows=sorted(rows, key=lambda row: (row.last_seen, row.place), reverse=True),
        histories={name: length for name, length in lengths.items() if length > 1},
        ticked=form.lines("run") if form else [],
        error=error,
    )


def use_stored(request: Request, form: Form) -> Response:
    try:
        view = "trend" if form.text("history") else form.text("view") or ""
        is_overview = view in ("ranking", "trend")
        form.check_fields(("run", "swap", *(("view", "history") if is_overview else GATE_FIELDS)))
        runs = _chosen(request, form)
        if is_overview:
            if len(runs) < 2:
                raise core.OloproofError("tick two runs or more.")
            runs = numbered(runs)
            return Overview(request, view, Link([]).to(runs), runs, {}).answer()
        if not 1 <= len(runs) <= len(ROLES):
            raise core.OloproofError("choose two different runs, or one alone.")
        with without_lines():
            return Comparison(request, with_rule(asked_for(form), form, runs), runs).answer()
    except core.OloproofError as error:
        if not wants_page(request):
            raise
        return runs_page(request, form, site_of(request).explain(error))


def _chosen(request: Request, form: Form) -> list[core.Run]:
    """Oldest first, unless the form says otherwise."""
    store = site_of(request).store
    if name := form.text("history"):
        return [store.load(info) for info in store.history(name)]
    chosen = [reference for role in ROLES if (reference := form.text(role))]
    if ticked := form.lines("run"):
        places = {value: row.place for value, row in _listed(store.imports(), {}).items()}
        chosen += sorted(ticked, key=lambda v: places.get(v, 0), reverse=form.ticked("swap"))
    if len(set(chosen)) < len(chosen):
        raise core.OloproofError("choose two different runs, or one alone.")
    return [store.get(reference) for reference in chosen]


ROUTES = [
    Route("/runs", runs_page),
    Route("/runs", submitted(use_stored, heavy=True), methods=["POST"]),
]
