"""Write a LangSmith experiment's feedback as an Oloproof scores file. Only reads.

Needs Oloproof, `pip install langsmith` and LANGSMITH_API_KEY.
"""

from __future__ import annotations

import argparse
import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from oloproof_core import OloproofError, quote
from oloproof_plugins import hosted

if TYPE_CHECKING:
    from langsmith import Client
    from langsmith.schemas import Feedback, TracerSessionResult
    from langsmith.types import Run

WINDOW = timedelta(days=400)  # A query covers one day unless told otherwise, and 401 at most.
BACKDATED = timedelta(days=30)  # Uploaded runs can be older than their experiment.
RUNS_PER_REQUEST = 50  # Their ids go in the URL.
# Evaluators trace to a project of their own, so a root run's figures are the app's.
AMOUNTS = {"latency": "LATENCY_SECONDS", "cost": "TOTAL_COST", "tokens": "TOTAL_TOKENS"}

LANGSMITH = hosted.Service(
    "LangSmith",
    status=hosted.http_status,
    if_refused="Check LANGSMITH_API_KEY, LANGSMITH_ENDPOINT and LANGSMITH_WORKSPACE_ID.",
    if_unreachable="Check the connection and LANGSMITH_ENDPOINT; your own server must be 0.16+.",
    newest_call="runs",
)


def connect() -> Client:
    from langsmith import Client
    from urllib3.util import Retry

    # The SDK holds two HTTP clients, whose own retries are short and silent.
    client = Client(
        retry_config=Retry(0, respect_retry_after_header=False), auto_batch_tracing=False
    )
    adapter: Any
    for adapter in set(client.session.adapters.values()):
        adapter.send = LANGSMITH.patient(adapter.send)
    return client


def find_experiment(client: Client, name: str) -> tuple[TracerSessionResult, int]:
    """The experiment, and how many runs it set out to make, or 0 if it does not say."""
    from langsmith.schemas import TracerSessionResult

    # This is the request of read_project, which drops the experiment's progress.
    query = {"name": name, "limit": 1, "include_stats": True}
    if not (found := client.request_with_retries("GET", "/sessions", params=query).json()):
        raise OloproofError(
            f"there is no experiment {name!r}. Give its full name, with the random suffix, "
            "and check LANGSMITH_ENDPOINT and LANGSMITH_WORKSPACE_ID."
        )
    experiment = TracerSessionResult(**found[0])
    if experiment.reference_dataset_id is None:
        raise OloproofError(f"{name!r} is a tracing project. Name an experiment on a dataset.")
    return experiment, (found[0].get("experiment_progress") or {}).get("expected_run_count") or 0


def root_runs(client: Client, experiment: TracerSessionResult, more: list[Any]) -> list[Run]:
    api = client.runs
    api._client.max_retries = 0  # retry_config does not reach this client.
    runs: dict[str | None, Run] = {}
    end = datetime.now(UTC) + timedelta(days=1)

    # The SDK's own iterator stops at an empty page that still has a cursor.
    async def fetch(cursor: str | None) -> tuple[list[Run], str | None]:
        position: Any = {"cursor": cursor} if cursor else {}
        page = await api.query(
            project_ids=[str(experiment.id)],
            is_root=True,
            min_start_time=end - WINDOW,
            max_start_time=end,
            selects=["ID", "REFERENCE_EXAMPLE_ID", "START_TIME", "STATUS", *more],
            page_size=1000,
            **position,
        )
        return page.items or [], page.next_cursor

    with asyncio.Runner() as runner:
        while end > experiment.start_time - BACKDATED:
            for run in LANGSMITH.pages(lambda cursor: runner.run(fetch(cursor))):
                if run.id not in runs or runs[run.id].status == "PENDING":
                    runs[run.id] = run
            end -= WINDOW
    LANGSMITH.check_count(len(runs), experiment.run_count, "runs")
    return sorted(runs.values(), key=lambda run: (str(run.start_time), run.id))


def never_run(cases: list[str], expected: int, repetitions: int) -> list[str]:
    """A case id for each run that an interrupted experiment did not make."""
    if (short := expected - len(cases)) <= 0:
        return []
    hosted.note(f"{short:,} of the experiment's {expected:,} runs were not made, and are unscored.")
    begun = [case for case, count in Counter(cases).items() for _ in range(repetitions - count)]
    return [*begun, *(f"not-run-{n // repetitions + 1}" for n in range(short))][:short]


def feedback_by_key(client: Client, runs: list[Run]) -> dict[str, list[Feedback]]:
    """Oldest first."""
    ids = [str(run.id) for run in runs]
    entries: list[Feedback] = []
    for start in range(0, len(ids), RUNS_PER_REQUEST):
        entries += client.list_feedback(run_ids=ids[start : start + RUNS_PER_REQUEST])
    by_key = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.modified_at, entry.id)):
        # A pairwise preference says as much about the other experiment as about this one.
        if entry.comparative_experiment_id is None:
            by_key[entry.key].append(entry)
    preferences = {entry.key for entry in entries if entry.comparative_experiment_id}
    hosted.left_out(preferences, "where it is a pairwise preference")
    return by_key


def errored(entry: Feedback) -> bool:
    return bool((entry.extra or {}).get("error"))


def value_of(entry: Feedback, categories: list[Any]) -> hosted.Value:
    if errored(entry):
        return None
    if entry.score is not None:
        return entry.score
    if entry.value is None:
        return hosted.DOES_NOT_APPLY
    return next((each["value"] for each in categories if each.get("label") == entry.value), None)


def newest_scores(
    key: str, entries: list[Feedback], categories: list[Any]
) -> dict[str, hosted.Value] | None:
    """Each run's score, or None if this key holds text or labels without values."""
    automatic = [e for e in entries if not e.feedback_source or e.feedback_source.type != "app"]
    if 0 < len(automatic) < len(entries):
        hosted.note(
            f"left out people's annotations of {quote(key)}, which an evaluator also scored."
        )
        entries = automatic
    values = [value_of(entry, categories) for entry in entries]
    has_text = any(
        value is None and entry.value is not None
        for entry, value in zip(entries, values, strict=True)
    )
    if set(values) <= {None, hosted.DOES_NOT_APPLY} and (has_text or None not in values):
        hosted.left_out([key], "which has no scores")
        return None
    if has_text:
        hosted.note(f"some feedback on {quote(key)} has no score, and counts as unscored.")
    return {str(entry.run_id): value for entry, value in zip(entries, values, strict=True)}


def configured_scales(limits: Any) -> list[hosted.Scale]:
    if categories := [category["value"] for category in limits.get("categories") or ()]:
        return [(min(categories), max(categories))]
    scale = (limits.get("min"), limits.get("max"))
    return [] if None in scale else [scale]


def amounts(run: Run) -> dict[str, float | None]:
    if run.status != "SUCCESS":
        return {}
    return {name: getattr(run, field.lower()) for name, field in AMOUNTS.items()}


def metadata(run: Run) -> dict[str, object]:
    """The run's own, and its example's, which LangSmith copies to it under a prefix."""
    own = run.metadata or {}
    copied = {key: value for key, value in own.items() if key.startswith("ls_example_")}
    return own | {key.removeprefix("ls_example_"): value for key, value in copied.items()}


def rows(args: argparse.Namespace) -> Iterator[hosted.Row]:
    client = connect()
    experiment, expected = find_experiment(client, args.experiment)
    more = [AMOUNTS[name] for name in set(args.amount)] + (["METADATA"] if args.tag else [])
    runs = root_runs(client, experiment, more)
    feedback = feedback_by_key(client, runs)
    hosted.left_out(experiment.session_feedback_stats or (), "where it is a summary evaluator's")
    elsewhere = set(experiment.feedback_stats or ()) - set(feedback)
    hosted.left_out(elsewhere, "which scores no root run of this experiment alone")
    configs = {config.feedback_key: config for config in client.list_feedback_configs()}
    if unlinked := sum(run.reference_example_id is None for run in runs):
        hosted.note(
            f"{unlinked:,} of the runs name no example; each is an unscored case of its own."
        )
    # Evaluators also grade a target that crashed, usually as 0.
    finished = [str(run.id) for run in runs if run.status == "SUCCESS" and run.reference_example_id]
    if not finished:
        raise OloproofError("the experiment has no scores: none of its runs succeeded.")

    cases = {str(run.id): run.reference_example_id or f"run-{run.id}" for run in runs}
    repetitions = max(1, int(experiment.metadata.get("num_repetitions") or 1))
    absent = [(case, None) for case in never_run(list(cases.values()), expected, repetitions)]
    measured = [(cases[str(run.id)], amounts(run)) for run in runs]
    table = list(hosted.amount_rows(args, measured + [(case, {}) for case, _ in absent]))
    for key in hosted.wanted(args, feedback):
        config = configs.get(key)
        limits: Any = config.feedback_config if config else {}
        if (newest := newest_scores(key, feedback[key], limits.get("categories") or [])) is None:
            continue
        scores = {run: newest.get(run) for run in finished}
        numbers = [score for score in scores.values() if isinstance(score, int | float)]
        table += hosted.criterion_rows(
            args,
            key,
            [*((case, scores.get(run)) for run, case in cases.items()), *absent],
            verdicts=set(map(type, numbers)) == {bool},
            scales=configured_scales(limits),
            better="lower" if config and config.is_lower_score_better else None,
        )
    yield from hosted.tagged(args, table, [(cases[str(run.id)], metadata(run)) for run in runs])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", metavar="EXPERIMENT")
    given = hosted.arguments(parser)
    sys.exit(hosted.save(rows(given), given.out, LANGSMITH))
