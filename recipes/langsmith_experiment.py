"""Write a LangSmith experiment's feedback as an Oloproof scores file. Only reads.

Needs Oloproof, `pip install langsmith` and LANGSMITH_API_KEY.
"""

from __future__ import annotations

import argparse
import asyncio
import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from oloproof_core import OloproofError, quote, read_run, write_scores

if TYPE_CHECKING:
    from langsmith import Client
    from langsmith.schemas import Feedback, FeedbackConfigSchema, TracerSession
    from langsmith.types import Run

WINDOW = timedelta(days=400)  # A query covers one day unless told otherwise, and 401 at most.
BACKDATED = timedelta(days=30)  # Uploaded runs can be older than their experiment.
RUNS_PER_REQUEST = 50  # Their ids go in the URL.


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
        note(f"left out people's annotations of {quote(key)}, which an evaluator also scored.")
        entries = automatic
    if all(entry.score is None for entry in entries) and (
        any(entry.value is not None for entry in entries) or not any(map(errored, entries))
    ):
        note(f"left out {quote(key)}, which has no scores.")
        return None
    return {str(entry.run_id): None if errored(entry) else entry.score for entry in entries}


def scale_columns(
    key: str, values: list[float], config: FeedbackConfigSchema | None, args: argparse.Namespace
) -> dict[str, float]:
    """Empty for a pass/fail criterion."""
    if key in args.pass_fail:
        if not set(values) <= {0, 1}:
            raise OloproofError(
                f"--pass-fail names {quote(key)}, which has scores besides 0 and 1."
            )
        return {}
    if key not in args.scale_of and values and all(isinstance(value, bool) for value in values):
        return {}
    limits: Any = config.feedback_config if config else {}
    if categories := [category["value"] for category in limits.get("categories") or ()]:
        limits = {"min": min(categories), "max": max(categories)}
    configured = (limits.get("min"), limits.get("max"))
    scale = args.scale_of.get(key) or (args.scale if None in configured else configured)
    if scale is None:
        raise OloproofError(
            f"{quote(key)} has no scale. Add --scale LOW HIGH or --scale-of CRITERION LOW HIGH; "
            "or --pass-fail CRITERION if it is a verdict; or --skip CRITERION."
        )
    low, high = scale
    if any(value < low or value > high for value in values):
        raise OloproofError(
            f"{quote(key)} has scores outside {low:g} to {high:g}. "
            "Add --scale-of CRITERION LOW HIGH, or --skip CRITERION."
        )
    return {"score_min": low, "score_max": high}


def rows(client: Client, args: argparse.Namespace) -> Iterator[dict[str, object]]:
    runs = asyncio.run(root_runs(client, find_experiment(client, args.experiment)))
    feedback, judges = feedback_by_key(client, runs), dict(args.judge_of)
    configs = {config.feedback_key: config for config in client.list_feedback_configs()}
    for key in [*args.scale_of, *args.pass_fail, *judges]:
        if key not in feedback:
            raise OloproofError(f"an option names {quote(key)}, which the experiment lacks.")
    if unlinked := sum(run.reference_example_id is None for run in runs):
        note(f"{unlinked:,} of the runs name no example; each is an unscored case of its own.")
    # Evaluators also grade a target that crashed, usually as 0.
    finished = [str(run.id) for run in runs if run.status == "SUCCESS" and run.reference_example_id]
    if not finished:
        raise OloproofError("the experiment has no scores: none of its runs succeeded.")

    for key in sorted(feedback.keys() - set(args.skip)):
        if (newest := newest_scores(key, feedback[key])) is None:
            continue
        scores = {run: score for run in finished if (score := newest.get(run)) is not None}
        config = configs.get(key)
        scale = scale_columns(key, list(scores.values()), config, args)
        column, convert = ("score", float) if scale else ("passed", bool)
        tries = Counter[str]()
        for run in runs:
            case = run.reference_example_id or f"run-{run.id}"
            tries[case] += 1
            score = scores.get(str(run.id))
            yield {
                "case_id": case,
                "criterion": key,
                "repeat": tries[case],
                column: None if score is None else convert(score),
                **scale,
                "judge": judges.get(key, args.judge),
                "better": "lower" if config and config.is_lower_score_better else None,
            }


def note(message: str) -> None:
    print(f"Note: {message}", file=sys.stderr)


def explain(error: BaseException) -> str:
    """Why the download failed. An SDK's own message can quote a reply or part of the key."""
    if isinstance(error, OloproofError):
        return str(error)
    if isinstance(error, ImportError) or getattr(error, "name", None) == "runs":
        return "the LangSmith SDK is missing or too old. Run: pip install -U langsmith"
    response = getattr(error, "response", getattr(error.__context__, "response", None))
    status = getattr(response, "status_code", None)
    if status in (401, 403):
        return (
            f"LangSmith refused the request (HTTP {status}). "
            "Check LANGSMITH_API_KEY, LANGSMITH_ENDPOINT and LANGSMITH_WORKSPACE_ID."
        )
    if status == 429:
        return "LangSmith's rate limit (HTTP 429) did not clear. Try again later."
    return (
        f"could not read from LangSmith ({f'HTTP {status}' if status else type(error).__name__}). "
        "Check the connection and LANGSMITH_ENDPOINT; a self-hosted server must be 0.16 or later."
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", metavar="EXPERIMENT")
    parser.add_argument("out", metavar="OUT", help="the scores file: .csv, .jsonl or .parquet")
    parser.add_argument(
        "--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help="where no config gives one"
    )
    parser.add_argument("--judge", metavar="MODEL", help="the model that judged every criterion")
    for flag, values, purpose in [
        ("--scale-of", ("CRITERION", "LOW", "HIGH"), "one criterion's scale"),
        ("--judge-of", ("CRITERION", "MODEL"), "the model that judged one criterion"),
    ]:
        parser.add_argument(
            flag, nargs=len(values), metavar=values, action="append", default=[], help=purpose
        )
    for flag, purpose in [("--pass-fail", "read 1 and 0 as verdicts"), ("--skip", "leave out")]:
        parser.add_argument(flag, metavar="CRITERION", action="append", default=[], help=purpose)
    args = parser.parse_args()
    try:
        args.scale_of = {name: (float(low), float(high)) for name, low, high in args.scale_of}
    except ValueError:
        parser.error("--scale-of takes a name and two numbers")
    return args


def main() -> int:
    args = arguments()
    logging.disable()  # The SDK's log lines can quote replies.
    try:
        table = list(rows(connect(), args))
        if all(row.get("score", row.get("passed")) is None for row in table):
            raise OloproofError("the experiment has no scores. Check that its evaluators ran.")
        if all(row["repeat"] == 1 for row in table):
            table = [row | {"repeat": None} for row in table]
        write_scores(read_run(table, name="experiment"), args.out)
    except Exception as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        return 2
    print(f"Wrote {len(table):,} rows to {args.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
