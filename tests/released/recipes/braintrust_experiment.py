"""Write a Braintrust experiment's scores as an Oloproof scores file. Only reads.

Needs Oloproof, `pip install braintrust` and BRAINTRUST_API_KEY.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from oloproof_core import OloproofError, hashed_id
from oloproof_plugins import hosted

Span = Mapping[str, Any]

BRAINTRUST = hosted.Service(
    "Braintrust",
    # The SDK reports every failed login as a bad key; the cause has the real status.
    status=lambda e: getattr(e, "status_code", None) or getattr(e.__cause__, "status_code", None),
    if_refused="Check BRAINTRUST_API_KEY.",
    if_unreachable="Check the connection, BRAINTRUST_APP_URL and BRAINTRUST_ORG_NAME.",
)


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


def rows(args: argparse.Namespace) -> Iterator[hosted.Row]:
    spans = download(args.project, args.experiment)
    roots = {span["root_span_id"]: span for span in spans if is_root(span)}
    logged: dict[tuple[str, str], list[float]] = defaultdict(list)
    for span in spans:
        if (root := roots.get(span["root_span_id"])) is None:
            raise OloproofError("a trace has no root span. Let the experiment finish, then retry.")
        for name, value in logged_scores(span).items():
            if value is not None and not root.get("error"):
                logged[root["id"], name].append(value)
    means = {key: fmean(values) for key, values in logged.items()}
    in_order = sorted(roots.values(), key=lambda root: (root["created"], root["id"]))
    cases = {root["id"]: case_id(root) for root in in_order}
    for name in hosted.wanted(args, criteria(spans)):
        tries = [(case, means.get((root, name))) for root, case in cases.items()]
        yield from hosted.criterion_rows(args, name, tries, scales=[(0, 1)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("experiment", metavar="EXPERIMENT")
    given = hosted.arguments(parser, scales=False)
    sys.exit(hosted.save(rows(given), given.out, BRAINTRUST))
