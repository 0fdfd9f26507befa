"""Write a Langfuse experiment's scores as an Oloproof scores file. Only reads.

Needs Oloproof, `pip install langfuse`, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from oloproof_core import OloproofError, quote
from oloproof_plugins import hosted

if TYPE_CHECKING:
    from langfuse.api import Experiment, ExperimentItem, LangfuseAPI, ScoreConfig, ScoreV3

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
TRACES_PER_REQUEST = 50  # Their ids go in the URL.

LANGFUSE = hosted.Service(
    "Langfuse",
    status=lambda error: getattr(error, "status_code", None),
    if_refused="Check LANGFUSE_PUBLIC_KEY, LANGFUSE_SECRET_KEY and LANGFUSE_BASE_URL.",
    if_unreachable="Check the connection and LANGFUSE_BASE_URL; your own server must be v4+.",
    newest_call="experiments",
)


def connect() -> LangfuseAPI:
    from langfuse import Langfuse

    if not (os.environ.get("LANGFUSE_PUBLIC_KEY") and os.environ.get("LANGFUSE_SECRET_KEY")):
        raise OloproofError("a key is missing. Set LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY.")
    timeout = int(os.environ.get("LANGFUSE_TIMEOUT", 60))  # The SDK allows only 5 seconds.
    return Langfuse(tracing_enabled=False, timeout=timeout).api


def every(call: Callable[..., Any], **query: object) -> Iterator[Any]:
    """The records on all pages."""
    cursors: list[str | None] = [None]
    while True:
        page = call(**query, limit=100, cursor=cursors[-1])
        yield from page.data
        if not page.meta.cursor:
            return
        if page.meta.cursor in cursors:
            raise OloproofError("Langfuse sent the same page twice. Try again later.")
        cursors.append(page.meta.cursor)


def find_experiment(api: LangfuseAPI, name: str, since: datetime) -> Experiment:
    # Matched here because the server's name filter splits on commas.
    recent = list(every(api.experiments.list, from_start_time=since))
    ids = sorted({found.id for found in recent if name in (found.id, found.name)})
    if not ids:
        raise OloproofError(
            f"there is no experiment {name!r} since {since:%Y-%m-%d}. Give an earlier SINCE, "
            "or the id or full run name (by default, that ends in ' - ' and a time)."
        )
    if len(ids) > 1:
        shown = ", ".join(map(quote, ids[:5]))
        raise OloproofError(f"{len(ids)} experiments have that name. Give an id, such as {shown}.")
    # The server clips an experiment's start and its items to SINCE, and does not say so.
    whole: Experiment = next(every(api.experiments.list, from_start_time=LONG_AGO, id=ids[0]))
    if whole.start_time < since:
        raise OloproofError(
            "the experiment began before SINCE, so some of its items would be lost. "
            f"Use {whole.start_time.astimezone(UTC):%Y-%m-%d} as SINCE."
        )
    return whole


def download_items(api: LangfuseAPI, name: str, since: datetime) -> list[ExperimentItem]:
    experiment = find_experiment(api, name, since)
    versions = every(
        api.experiments.list_items,
        from_start_time=since,
        experiment_id=experiment.id,
        fields="core",
    )
    items = {item.id: item for item in sorted(versions, key=lambda item: item.end_time or LONG_AGO)}
    if len(items) < experiment.item_count:
        raise OloproofError(
            f"Langfuse sent {len(items):,} of {experiment.item_count:,} items. Try again later."
        )
    return sorted(items.values(), key=lambda item: (item.start_time, item.id))


def download_scores(
    api: LangfuseAPI, items: list[ExperimentItem]
) -> dict[str, list[tuple[ExperimentItem, ScoreV3]]]:
    """By name, oldest first. Scores embedded in items stop at 50, and miss late ones."""
    by_id, by_trace = {item.id: item for item in items}, defaultdict(list)
    for item in items:
        by_trace[item.trace_id].append(item)
    traces, scores = list(by_trace), list[Any]()
    for start in range(0, len(traces), TRACES_PER_REQUEST):
        batch = ",".join(traces[start : start + TRACES_PER_REQUEST])
        scores += every(api.scores.get_many, trace_id=batch, fields="details,subject")
    by_name = defaultdict(list)
    for score in sorted(scores, key=lambda score: (score.updated_at, score.id)):
        subject = score.subject
        trace = subject.trace_id if subject.kind == "observation" else subject.id
        for item in [by_id[subject.id]] if subject.id in by_id else by_trace[trace]:
            by_name[score.name].append((item, score))
    return by_name


def inner_step(item: ExperimentItem, score: ScoreV3) -> str | None:
    """The observation that was scored, unless it is the item as a whole."""
    subject = score.subject
    return subject.id if subject and subject.id not in (item.id, item.trace_id) else None


def newest_scores(name: str, found: list[tuple[ExperimentItem, ScoreV3]]) -> dict[str, ScoreV3]:
    """One score an item, all from one kind of grader."""
    ranks = [(score.source == "ANNOTATION", bool(inner_step(item, score))) for item, score in found]
    best = min(ranks)
    kept = [pair for pair, rank in zip(found, ranks, strict=True) if rank == best]
    if len(kept) < len(found):
        hosted.note(
            f"left out annotations or inner steps' scores that share the name {quote(name)}."
        )
    newest = {item.id: score for item, score in kept}
    if len({(item.id, inner_step(item, score)) for item, score in kept}) > len(newest):
        raise OloproofError(f"{quote(name)} scores several steps of an item. Add --skip CRITERION.")
    return newest


def number(score: ScoreV3, config: ScoreConfig | None) -> float | None:
    if not isinstance(score.value, str):
        return float(score.value)
    categories = config.categories or [] if config else []
    return next((category.value for category in categories if category.label == score.value), None)


def configured_scale(config: ScoreConfig) -> hosted.Scale | None:
    if values := [category.value for category in config.categories or ()]:
        return min(values), max(values)
    if config.min_value is None or config.max_value is None:
        return None
    return config.min_value, config.max_value


def rows(args: argparse.Namespace) -> Iterator[hosted.Row]:
    api = connect()
    items = download_items(api, args.experiment, args.since)
    by_name = download_scores(api, items)
    read_config = cache(api.score_configs.get_by_id)
    for name in hosted.wanted(args, by_name):
        scores = newest_scores(name, by_name[name])
        configs = {item: read_config(s.config_id) for item, s in scores.items() if s.config_id}
        numbers = {item: number(score, configs.get(item)) for item, score in scores.items()}
        if set(numbers.values()) == {None}:
            hosted.note(f"left out {quote(name)}, which holds text or labels without values.")
            continue
        numbers |= {item.id: None for item in items if item.level == "ERROR"}
        yield from hosted.criterion_rows(
            args,
            name,
            [(item.experiment_item_id, numbers.get(item.id)) for item in items],
            verdicts=all(score.data_type == "BOOLEAN" for score in scores.values()),
            scales={scale for config in configs.values() if (scale := configured_scale(config))},
        )


def iso_date(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", metavar="EXPERIMENT", help="its run name or id")
    parser.add_argument(
        "since", metavar="SINCE", type=iso_date, help="a date before it began, such as 2026-01-31"
    )
    given = hosted.arguments(parser)
    sys.exit(hosted.save(rows(given), given.out, LANGFUSE))
