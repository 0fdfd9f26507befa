"""The solvers' share of an Inspect sample's time, cost and tokens. Its own figures add scoring."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from oloproof_core import ExportRows
from oloproof_plugins.importers._amounts import reported
from oloproof_plugins.importers._inspect_cases import Try
from oloproof_plugins.importers._inspect_log import LogFile, SampleId
from oloproof_plugins.importers._inspect_scorers import scorers


class _Usage(Struct, gc=False):
    total_tokens: float | None = None
    total_cost: float | None = None


class _Output(Struct, gc=False):
    usage: _Usage | None = None


class _Event(Struct, gc=False):
    """Older logs mark a solver or scorer with `step` events, and newer ones with spans."""

    event: str = ""
    id: object = None
    type: object = None
    action: object = None
    timestamp: datetime | None = None
    working_start: float | None = None
    role: object = None
    cache: object = None
    output: _Output | str | list[object] | None = None


class _Sample(Struct, gc=False):
    id: SampleId
    epoch: int
    events: list[_Event] = []
    working_time: float | None = None
    model_usage: dict[str, _Usage] = {}


def add_amounts(rows: ExportRows, file: LogFile, tries: Iterable[Try]) -> None:
    """Add the amounts of each try that finished."""
    declared = scorers(file.log).values()
    by_code = bool(declared) and all(scorer.deterministic for scorer in declared)
    amounts = {(each.id, each.epoch): _amounts(each, by_code) for each in file.each_as(_Sample)}
    for case, sample in tries:
        if sample and not (sample.error or sample.invalidation):
            rows.add_amounts(case, amounts.get((sample.id, sample.epoch), {}))


def _amounts(sample: _Sample, scored_by_code: bool) -> dict[str, float | None]:
    latency, usage = None, []
    if sample.events:
        parts = list(_parts(sample.events))
        calls = [event for event, part in parts if event.event == "model" and part != "scorer"]
        usage = [call.output.usage for call in calls if isinstance(call.output, _Output)]
        if not any(call.cache == "read" for call in calls):
            latency = _solving_time(parts)
    elif scored_by_code:
        latency, usage = sample.working_time, list(sample.model_usage.values())
    return {
        "latency": latency,
        "cost": reported(*(each.total_cost for each in usage if each)),
        "tokens": reported(*(each.total_tokens for each in usage if each)),
    }


def _parts(events: Iterable[_Event]) -> Iterator[tuple[_Event, str | None]]:
    """Each event, with whether a solver or a scorer is at work once it has happened."""
    open_parts: dict[str, object] = {}
    for event in events:
        key = str(event.id if event.event.startswith("span_") else event.type)
        if event.event == "span_begin" or (event.event, event.action) == ("step", "begin"):
            open_parts[key] = event.type
        elif event.event in ("span_end", "step"):
            open_parts.pop(key, None)
        kinds = list(open_parts.values())
        if "scorer" in kinds or "scorers" in kinds or event.role == "grader":
            yield event, "scorer"
        else:
            yield event, "solver" if "solver" in kinds or "solvers" in kinds else None


def _solving_time(parts: list[tuple[_Event, str | None]]) -> float | None:
    """Working time, where the log has it, which leaves out waits for a connection."""
    total, since = None, None
    for event, part in parts:
        now = event.working_start
        if now is None and event.timestamp:
            now = event.timestamp.timestamp()
        if part == "solver" and since is None:
            since = now
        elif part != "solver" and since is not None and now is not None:
            total, since = (total or 0) + now - since, None
    return total
