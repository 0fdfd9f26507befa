"""Write a LangSmith experiment's feedback as an Oloproof scores file. Only reads.

Needs Oloproof, `pip install langsmith` and LANGSMITH_API_KEY.
"""

from __future__ import annotations

import argparse
import asyncio
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from oloproof_core import OloproofError, quote
from oloproof_plugins import hosted

if TYPE_CHECKING:
    from langsmith import Client
    from langsmith.schemas import Feedback, FeedbackConfigSchema, TracerSession
    from langsmith.types import Run

WINDOW = timedelta(days=400)  # A query covers one day unless told otherwise, and 401 at most.
BACKDATED = timedelta(days=30)  # Uploaded runs can be older than their experiment.
RUNS_PER_REQUEST = 50  # Their ids go in the URL.

LANGSMITH = hosted.Service(
    "LangSmith",
    status=lambda e: getattr(
        getattr(e, "response", getattr(e.__context__, "response", None)), "status_code", None
    ),
    if_refused="Check LANGSMITH_API_KEY, LANGSMITH_ENDPOINT and LANGSMITH_WORKSPACE_ID.",
    if_unreachable="Check the connection and LANGSMITH_ENDPOINT; your own server must be 0.16+.",
    newest_call="runs",
)


def connect() -> Client:
    from langsmith import Client
    from urllib3.util import Retry

    # The default policy waits for as long as Retry-After says, which can be hours.
    retries = Retry(
        total=4,
        read=1,
        backoff_factor=1,
        status_forcelist=[408, 429, 500, 502, 503, 504],
        respect_retry_after_header=False,
        raise_on_status=False,
    )
    return Client(retry_config=retries, auto_batch_tracing=False)


def find_experiment(client: Client, name: str) -> TracerSession:
    from langsmith.utils import LangSmithNotFoundError

    try:
        experiment: TracerSession = client.read_project(project_name=name)
    except LangSmithNotFoundError:
        raise OloproofError(
            f"there is no experiment {name!r}. Give its full name, with the random suffix, "
            "and check LANGSMITH_ENDPOINT and LANGSMITH_WORKSPACE_ID."
        ) from None
    if experiment.reference_dataset_id is None:
        raise OloproofError(f"{name!r} is a tracing project. Name an experiment on a dataset.")
    return experiment


async def root_runs(client: Client, experiment: TracerSession) -> list[Run]:
    runs: dict[str | None, Run] = {}
    end = datetime.now(UTC) + timedelta(days=1)
    while end > experiment.start_time - BACKDATED:
        page = await client.runs.query(
            project_ids=[str(experiment.id)],
            is_root=True,
            min_start_time=end - WINDOW,
            max_start_time=end,
            selects=["ID", "REFERENCE_EXAMPLE_ID", "START_TIME", "STATUS"],
            page_size=1000,
        )
        cursors = set()
        while True:  # The SDK's own iterator stops at an empty page that still has a cursor.
            for run in page.items or ():
                if run.id not in runs or runs[run.id].status == "PENDING":
                    runs[run.id] = run
            if not page.next_cursor:
                break
            if page.next_cursor in cursors:
                raise OloproofError("LangSmith sent the same page twice. Try again later.")
            cursors.add(page.next_cursor)
            page = await page.get_next_page()
        end -= WINDOW
    return sorted(runs.values(), key=lambda run: (str(run.start_time), run.id))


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
    return by_key


def errored(entry: Feedback) -> bool:
    return bool((entry.extra or {}).get("error"))


def newest_scores(key: str, entries: list[Feedback]) -> dict[str, float | None] | None:
    """Each run's score, or None if this key holds labels or text."""
    automatic = [e for e in entries if not e.feedback_source or e.feedback_source.type != "app"]
    if 0 < len(automatic) < len(entries):
        hosted.note(
            f"left out people's annotations of {quote(key)}, which an evaluator also scored."
        )
        entries = automatic
    if all(entry.score is None for entry in entries) and (
        any(entry.value is not None for entry in entries) or not any(map(errored, entries))
    ):
        hosted.note(f"left out {quote(key)}, which has no scores.")
        return None
    return {str(entry.run_id): None if errored(entry) else entry.score for entry in entries}


def configured_scales(config: FeedbackConfigSchema | None) -> list[hosted.Scale]:
    limits: Any = config.feedback_config if config else {}
    if categories := [category["value"] for category in limits.get("categories") or ()]:
        return [(min(categories), max(categories))]
    scale = (limits.get("min"), limits.get("max"))
    return [] if None in scale else [scale]


def rows(args: argparse.Namespace) -> Iterator[hosted.Row]:
    client = connect()
    runs = asyncio.run(root_runs(client, find_experiment(client, args.experiment)))
    feedback = feedback_by_key(client, runs)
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
    for key in hosted.wanted(args, feedback):
        if (newest := newest_scores(key, feedback[key])) is None:
            continue
        scores = {run: score for run in finished if (score := newest.get(run)) is not None}
        config = configs.get(key)
        yield from hosted.criterion_rows(
            args,
            key,
            [(case, scores.get(run)) for run, case in cases.items()],
            verdicts=set(map(type, scores.values())) == {bool},
            scales=configured_scales(config),
            better="lower" if config and config.is_lower_score_better else None,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", metavar="EXPERIMENT")
    given = hosted.arguments(parser)
    sys.exit(hosted.save(rows(given), given.out, LANGSMITH))
