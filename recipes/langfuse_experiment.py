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
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from oloproof_core import OloproofError, quote
from oloproof_plugins import hosted

if TYPE_CHECKING:
    from langfuse.api import Experiment, ExperimentItem, LangfuseAPI, ScoreConfig, ScoreV3

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
TRACES_PER_REQUEST = 50  # Their ids go in the URL.
NO_RETRIES: Any = {"max_retries": 0}  # The SDK's own are short and silent.

LANGFUSE = hosted.Service(
    "Langfuse",
    status=hosted.http_status,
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

    def fetch(cursor: str | None) -> tuple[list[Any], str | None]:
        page = call(**query, limit=100, cursor=cursor, request_options=NO_RETRIES)
        return page.data, page.meta.cursor

    return LANGFUSE.pages(fetch)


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
    whole: Experiment = next(
        every(api.experiments.list, from_start_time=LONG_AGO, id=ids[0], fields="core,scores")
    )
    if whole.start_time < since:
        raise OloproofError(
            "the experiment began before SINCE, so some of its items would be lost. "
            f"Use {whole.start_time.astimezone(UTC):%Y-%m-%d} as SINCE."
        )
    return whole


def download_items(
    api: LangfuseAPI, experiment: Experiment, since: datetime, fields: str = "core"
) -> list[ExperimentItem]:
    versions = every(
        api.experiments.list_items,
        from_start_time=since,
        experiment_id=experiment.id,
        fields=fields,
    )
    items = {item.id: item for item in sorted(versions, key=lambda item: item.end_time or LONG_AGO)}
    LANGFUSE.check_count(len(items), experiment.item_count, "items")
    return sorted(items.values(), key=lambda item: (item.start_time, item.id))


def identify(items: list[ExperimentItem]) -> tuple[list[str], dict[object, str]]:
    """Each item's case id, and the cluster of each case that differs from others in metadata only.

    Metadata may be a context or just a trial's number, so such cases stay apart but count once.
    """
    questions = hosted.told_apart(
        [(item.experiment_item_id, item.expected_output) for item in items]
    )
    metadata = [item.experiment_item_metadata or None for item in items]
    cases = hosted.told_apart(list(zip(questions, metadata, strict=True)))
    return cases, {
        case: cluster for case, cluster in zip(cases, questions, strict=True) if case != cluster
    }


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


def rubric(score: ScoreV3 | None) -> object:
    """An evaluator that Langfuse runs gets a new version whenever its prompt is edited."""
    return (score.metadata or {}).get("evaluator_version_id") if score else None


def configured_scale(config: ScoreConfig) -> hosted.Scale | None:
    if values := [category.value for category in config.categories or ()]:
        return min(values), max(values)
    if config.min_value is None or config.max_value is None:
        return None
    return config.min_value, config.max_value


def amounts(api: LangfuseAPI, item: ExperimentItem, asked: list[str]) -> dict[str, float | None]:
    """The item's own observation and those beneath it, less any evaluator's."""
    if item.level == "ERROR" or item.end_time is None:
        return {}
    children, steps = defaultdict(list), list[Any]()
    if {"cost", "tokens"}.intersection(asked):
        for step in every(api.observations.get_many, trace_id=item.trace_id, fields="core,usage"):
            if step.id == item.id:
                steps = [step]
            elif step.type != "EVALUATOR":
                children[step.parent_observation_id].append(step)
    for step in steps:
        steps += children.pop(step.id, [])
    once = {step.id: step for step in steps}.values()
    return {
        "latency": (item.end_time - item.start_time).total_seconds(),
        "cost": sum(step.total_cost or 0 for step in once),
        "tokens": sum((step.usage_details or {}).get("total", 0) for step in once),
    }


def rows(args: argparse.Namespace) -> Iterator[hosted.Row]:
    api = connect()
    experiment = find_experiment(api, args.experiment, args.since)
    items = download_items(api, experiment, args.since)
    if not experiment.dataset_id and len({item.experiment_item_id for item in items}) < len(items):
        # The id of local data is a hash of its input alone, which different cases can share.
        items = download_items(api, experiment, args.since, "core,io,itemMetadata")
    cases, clusters = identify(items)
    measured = [amounts(api, item, args.amount) for item in items]
    table = list(hosted.amount_rows(args, list(zip(cases, measured, strict=True))))
    by_name = download_scores(api, items)
    whole = {score.name for score in experiment.scores or ()}
    hosted.left_out(whole, "where it scores the experiment as a whole")
    get_config = partial(api.score_configs.get_by_id, request_options=NO_RETRIES)
    read_config = cache(LANGFUSE.patient(get_config))
    for name in hosted.wanted(args, by_name):
        scores = newest_scores(name, by_name[name])
        configs = {item: read_config(s.config_id) for item, s in scores.items() if s.config_id}
        numbers = {item: number(score, configs.get(item)) for item, score in scores.items()}
        if set(numbers.values()) == {None}:
            hosted.note(f"left out {quote(name)}, which holds text or labels without values.")
            continue
        if None in numbers.values():
            hosted.note(f"some labels of {quote(name)} have no value, and count as unscored.")
        numbers |= {item.id: None for item in items if item.level == "ERROR"}
        table += hosted.criterion_rows(
            args,
            name,
            [(case, numbers.get(item.id)) for case, item in zip(cases, items, strict=True)],
            verdicts=all(score.data_type == "BOOLEAN" for score in scores.values()),
            scales={scale for config in configs.values() if (scale := configured_scale(config))},
            rubrics={index: rubric(scores.get(item.id)) for index, item in enumerate(items)},
        )
    # Read apart from `items`, in which metadata would tell cases apart and so change their ids.
    described = download_items(api, experiment, args.since, "core,itemMetadata") if args.tag else []
    metadata = {item.id: item.experiment_item_metadata for item in described}
    tries = [(case, metadata.get(item.id)) for case, item in zip(cases, items, strict=True)]
    for row in hosted.tagged(args, table, tries):
        yield row | {"cluster": clusters.get(row["case_id"])}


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
