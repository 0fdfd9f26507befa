"""Write a Braintrust experiment's scores as an Oloproof scores file. Only reads.

Needs Oloproof, `pip install braintrust` and BRAINTRUST_API_KEY.
"""

import argparse
import json
import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from oloproof_core import OloproofError, hashed_id, quote, read_run, write_scores

Span = Mapping[str, Any]


def download(project: str, experiment: str) -> list[Span]:
    """The newest version of every span."""
    import braintrust

    try:
        # Without open=True, init() creates the project and the experiment.
        spans: list[Span] = list(braintrust.init(project, experiment, open=True).fetch())
    except ValueError as error:
        if "not found in project" in str(error):
            raise OloproofError(
                f"project {project!r} has no experiment {experiment!r}. Check both names, "
                "and set BRAINTRUST_ORG_NAME if the key belongs to several organisations."
            ) from None
        if "BRAINTRUST_API_KEY" in str(error):
            raise OloproofError("there is no API key. Set BRAINTRUST_API_KEY.") from None
        raise
    # A later page can repeat a span at an older version.
    spans.sort(key=lambda span: int(span["_xact_id"]))
    return list({span["id"]: span for span in spans}.values())


def is_root(span: Span) -> bool:
    return bool(span.get("is_root") or not span.get("span_parents"))


def case_id(root: Span) -> str:
    origin = root.get("origin") or {}
    if origin.get("object_type") == "dataset":
        return str(origin["id"])
    if root.get("input") is None:
        raise OloproofError("a trace has no dataset row and no input to identify it. Log an input.")
    # The SDK wraps each attachment's reference in an object.
    return hashed_id(json.loads(json.dumps(root["input"], default=lambda file: file.reference)))


def failed_scorers(root: Span) -> set[str]:
    return set((root.get("metadata") or {}).get("scorer_errors") or ())


def logged_scores(span: Span) -> dict[str, float | None]:
    """A span's scores, without the zeros that an error score handler puts on the root."""
    scores = span.get("scores") or {}
    return {name: value for name, value in scores.items() if name not in failed_scorers(span)}


def criteria(spans: list[Span]) -> set[str]:
    # A failure is recorded under the scorer's name, which need not be the name of its score.
    scored, failed, working = set[str](), set[str](), set[str]()
    for span in spans:
        names = logged_scores(span)
        (failed if span.get("error") else scored).update(names)
        failed |= failed_scorers(span)
        if names and not is_root(span):
            working.add((span.get("span_attributes") or {}).get("name", ""))
    return scored | (failed - working)


def rows(spans: list[Span], args: argparse.Namespace) -> Iterator[dict[str, object]]:
    roots = {span["root_span_id"]: span for span in spans if is_root(span)}
    values: dict[tuple[str, str], list[float]] = defaultdict(list)
    for span in spans:
        if (root := roots.get(span["root_span_id"])) is None:
            raise OloproofError("a trace has no root span. Let the experiment finish, then retry.")
        for name, value in logged_scores(span).items():
            if value is not None and not root.get("error"):
                values[root["id"], name].append(value)
    if not values:
        raise OloproofError("the experiment has no scores. Check that its task and scorers ran.")
    names, judges = criteria(spans), dict(args.judge_of)
    for name in judges:
        if name not in names:
            raise OloproofError(f"--judge-of names {quote(name)}, which the experiment lacks.")

    tries = Counter[str]()
    for root in sorted(roots.values(), key=lambda root: (root["created"], root["id"])):
        case = case_id(root)
        tries[case] += 1
        for name in sorted(names):
            logged = values.get((root["id"], name))
            yield {
                "case_id": case,
                "criterion": name,
                "repeat": tries[case],
                "score": fmean(logged) if logged else None,
                "score_min": 0,
                "score_max": 1,
                "judge": judges.get(name, args.judge),
            }


def explain(error: BaseException) -> str:
    """Why the download failed. An SDK's own message can quote a reply or part of the key."""
    if isinstance(error, OloproofError):
        return str(error)
    if isinstance(error, ImportError):
        return "the Braintrust SDK is missing or too old. Run: pip install -U braintrust"
    # The SDK reports every failed login as a bad key; the cause has the real status.
    status = getattr(error, "status_code", None) or getattr(error.__cause__, "status_code", None)
    if status in (401, 403):
        return f"Braintrust refused the key (HTTP {status}). Check BRAINTRUST_API_KEY."
    if status == 429:
        return "Braintrust's rate limit (HTTP 429) did not clear. Try again later."
    return (
        f"could not read from Braintrust ({f'HTTP {status}' if status else type(error).__name__}). "
        "Check the connection, BRAINTRUST_APP_URL and BRAINTRUST_ORG_NAME, then try again."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("experiment", metavar="EXPERIMENT")
    parser.add_argument("out", metavar="OUT", help="the scores file: .csv, .jsonl or .parquet")
    parser.add_argument("--judge", metavar="MODEL", help="the model that judged every criterion")
    parser.add_argument(
        "--judge-of",
        nargs=2,
        metavar=("CRITERION", "MODEL"),
        action="append",
        default=[],
        help="the model that judged one criterion",
    )
    args = parser.parse_args()
    logging.disable()  # The SDK's log lines can quote replies.
    try:
        table = list(rows(download(args.project, args.experiment), args))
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
