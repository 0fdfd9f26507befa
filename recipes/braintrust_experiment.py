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

from oloproof_core import OloproofError, hashed_id, quote
from oloproof_plugins import hosted

Span = Mapping[str, Any]

BRAINTRUST = hosted.Service(
    "Braintrust",
    status=hosted.http_status,
    if_refused="Check BRAINTRUST_API_KEY.",
    if_unreachable="Check the connection, BRAINTRUST_APP_URL and BRAINTRUST_ORG_NAME.",
)


def download(project: str, experiment: str) -> list[Span]:
    """The newest version of every span."""
    import braintrust

    # With an adapter of ours, the SDK leaves the retries to us.
    adapter: Any = braintrust.logger.RetryRequestExceptionsAdapter()
    adapter.send = BRAINTRUST.patient(adapter.send)
    braintrust.set_http_adapter(adapter)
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


def plain(value: object) -> Any:
    """The SDK wraps each attachment's reference in an object."""
    return json.loads(json.dumps(value, default=lambda file: file.reference))


def identity(root: Span, key: str | None) -> tuple[str, object]:
    """A trace's case id, and what must also agree for two traces to be trials of one case."""
    if key:
        if (chosen := (root.get("metadata") or {}).get(key)) is None:
            raise OloproofError(f"a trace has no {quote(key)} in its metadata for --case-id.")
        return hashed_id(plain(chosen)), None
    origin = root.get("origin") or {}
    if origin.get("object_type") == "dataset":
        return str(origin["id"]), origin.get("object_id")
    if root.get("input") is None:
        raise OloproofError("a trace has no dataset row and no input to identify it. Log an input.")
    return hashed_id(plain(root["input"])), plain(root.get("expected"))


def case_ids(roots: list[Span], key: str | None) -> list[str]:
    cases = hosted.told_apart([identity(root, key) for root in roots])
    # A task can write to its metadata, so a difference there may be no more than a timing.
    kinds = {
        (case, hashed_id(plain(root.get("metadata") or {})))
        for case, root in zip(cases, roots, strict=True)
        if not (key or root.get("origin") or root.get("error") or failed_scorers(root))
    }
    if len(kinds) > len(dict(kinds)):
        hosted.note(
            "traces with one input differ in metadata, and are read as trials of one case. "
            "If they are different cases, add --case-id KEY."
        )
    return cases


def attribute(span: Span, name: str) -> Any:
    return (span.get("span_attributes") or {}).get(name)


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
            working.add(attribute(span, "name"))
    return scored | (failed - working)


def model_calls(spans: list[Span]) -> dict[str, list[Span]]:
    """The calls to a model beneath each scorer's span, by its span_id."""
    by_id, calls = {span["span_id"]: span for span in spans}, defaultdict(list)
    for call in (span for span in spans if attribute(span, "type") == "llm"):
        above, seen = call, set()
        while above and attribute(above, "type") != "score" and above["span_id"] not in seen:
            seen.add(above["span_id"])
            above = by_id.get((above.get("span_parents") or [None])[0], {})
        if attribute(above, "type") == "score":
            calls[above["span_id"]].append(call)
    return calls


def judge_failed(span: Span, calls: list[Span]) -> bool:
    """A scorer that catches its model's error often goes on to log 0."""
    if attribute(span, "type") != "score":
        return False
    output = span.get("output")
    error = span.get("error") or (isinstance(output, Mapping) and output.get("error"))
    return bool(error or (calls and all(call.get("error") for call in calls)))


def saved_prompts(calls: list[Span]) -> set[str]:
    """The id and version of each prompt that was loaded from Braintrust."""
    prompts = [(call.get("metadata") or {}).get("prompt") for call in calls]
    return {
        f"{prompt.get('id')} {prompt['version']}"
        for prompt in prompts
        if isinstance(prompt, Mapping) and prompt.get("version")
    }


def combined(values: list[hosted.Value]) -> hosted.Value:
    """One value for a trace, from every span that logged the name."""
    if not values or None in values:
        return None
    numbers = [value for value in values if isinstance(value, int | float)]
    return fmean(numbers) if numbers else hosted.DOES_NOT_APPLY


def amounts(root: Span, trace: list[Span]) -> dict[str, float | None]:
    """The task's share of a trace. The root's own time covers the scorers too."""
    if root.get("error"):
        return {}
    judging = {call["id"] for calls in model_calls(trace).values() for call in calls}
    usage = [
        span.get("metrics") or {}
        for span in trace
        if span["id"] not in judging
        and attribute(span, "type") != "score"
        and attribute(span, "purpose") != "scorer"
    ]
    tasks = [span for span in trace if attribute(span, "type") == "task"]
    if not any(attribute(span, "type") == "score" for span in trace):
        tasks = tasks or [root]
    times = [span.get("metrics") or {} for span in tasks]
    spent = [each["end"] - each["start"] for each in times if each.get("start") and each.get("end")]
    return {
        "latency": max(spent, default=None),
        "cost": sum(each.get("estimated_cost") or 0 for each in usage),
        "tokens": sum(each.get("tokens") or 0 for each in usage),
    }


def rows(args: argparse.Namespace) -> Iterator[hosted.Row]:
    spans = download(args.project, args.experiment)
    roots = {span["root_span_id"]: span for span in spans if is_root(span)}
    calls = model_calls(spans)
    logged: dict[tuple[str, str], list[hosted.Value]] = defaultdict(list)
    prompts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for span in spans:
        if (root := roots.get(span["root_span_id"])) is None:
            raise OloproofError("a trace has no root span. Let the experiment finish, then retry.")
        failed = root.get("error") or judge_failed(span, calls[span["span_id"]])
        for name, value in logged_scores(span).items():
            given = hosted.DOES_NOT_APPLY if value is None else value
            logged[root["id"], name].append(None if failed else given)
            prompts[root["id"], name] |= saved_prompts(calls[span["span_id"]])
    labels = {name for span in spans for name in span.get("classifications") or ()}
    hosted.left_out(labels, "which is a classification")
    in_order = sorted(roots.values(), key=lambda root: (root["created"], root["id"]))
    cases = case_ids(in_order, args.case_id)
    traces = defaultdict(list)
    for span in spans:
        traces[span["root_span_id"]].append(span)
    measured = [amounts(root, traces[root["root_span_id"]]) for root in in_order if args.amount]
    table = list(hosted.amount_rows(args, list(zip(cases, measured, strict=False))))
    for name in hosted.wanted(args, criteria(spans)):
        keys = [(root["id"], name) for root in in_order]
        table += hosted.criterion_rows(
            args,
            name,
            [(case, combined(logged[key])) for case, key in zip(cases, keys, strict=True)],
            scales=[(0, 1)],
            rubrics={index: sorted(prompts[key]) for index, key in enumerate(keys)},
        )
    metadata = [plain(root.get("metadata")) if args.tag else None for root in in_order]
    yield from hosted.tagged(args, table, list(zip(cases, metadata, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("experiment", metavar="EXPERIMENT")
    parser.add_argument("--case-id", metavar="KEY", help="the metadata key that identifies a case")
    given = hosted.arguments(parser, scales=False)
    sys.exit(hosted.save(rows(given), given.out, BRAINTRUST))
