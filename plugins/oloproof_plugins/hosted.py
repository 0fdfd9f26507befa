"""What recipes for hosted tools share: their options, their rows and how a download ends."""

import argparse
import logging
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from oloproof_core import OloproofError, quote, read_run, write_scores

Row: TypeAlias = dict[str, object]
Scale: TypeAlias = tuple[float, float]


class Service(NamedTuple):
    """What to say when a download fails, since an SDK's own message can quote a reply or a key."""

    name: str
    status: Callable[[Exception], int | None]
    """Finds the HTTP status in one of the SDK's errors."""
    if_refused: str
    if_unreachable: str
    newest_call: str = ""
    """The attribute that an SDK lacks when it is too old."""

    def explain(self, error: Exception) -> str:
        if isinstance(error, OloproofError):
            return str(error)
        if isinstance(error, ImportError) or getattr(error, "name", None) == self.newest_call:
            package = self.name.lower()
            return f"the {self.name} SDK is missing or too old. Run: pip install -U {package}"
        if (status := self.status(error)) in (401, 403):
            return f"{self.name} refused the request (HTTP {status}). {self.if_refused}"
        if status == 429:
            return f"{self.name}'s rate limit (HTTP 429) did not clear. Try again later."
        cause = f"HTTP {status}" if status else type(error).__name__
        return f"could not read from {self.name} ({cause}). {self.if_unreachable}"


def arguments(parser: argparse.ArgumentParser, *, scales: bool = True) -> argparse.Namespace:
    """Add OUT and the options to a recipe's own arguments, and parse them."""

    def repeatable(flag: str, purpose: str, *values: str) -> None:
        names = ("CRITERION", *values)
        count, metavar = (len(names), names) if values else (None, names[0])
        parser.add_argument(flag, nargs=count, metavar=metavar, action="append", help=purpose)

    parser.add_argument("out", metavar="OUT", help="the scores file: .csv, .jsonl or .parquet")
    parser.add_argument("--judge", metavar="MODEL", help="the model that judged every criterion")
    repeatable("--judge-of", "the model that judged one criterion", "MODEL")
    repeatable("--pass-fail", "read 1 and 0 as verdicts")
    repeatable("--skip", "leave out")
    if scales:
        purpose = "where no config gives one"
        parser.add_argument("--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help=purpose)
        repeatable("--scale-of", "one criterion's scale", "LOW", "HIGH")
    parser.set_defaults(judge_of=[], pass_fail=[], skip=[], scale=None, scale_of=[])
    args = parser.parse_args()
    args.judge_of = dict(args.judge_of)
    try:
        args.scale_of = {name: (float(low), float(high)) for name, low, high in args.scale_of}
    except ValueError:
        parser.error("--scale-of takes a name and two numbers")
    return args


def wanted(args: argparse.Namespace, criteria: Collection[str]) -> list[str]:
    for name in [*args.scale_of, *args.pass_fail, *args.judge_of]:
        if name not in criteria:
            raise OloproofError(f"an option names {quote(name)}, which the experiment lacks.")
    return sorted(set(criteria) - set(args.skip))


def criterion_rows(
    args: argparse.Namespace,
    name: str,
    tries: Sequence[tuple[str, float | None]],
    *,
    verdicts: bool = False,
    scales: Collection[Scale] = (),
    better: str | None = None,
) -> Iterator[Row]:
    """A row for each case and value. `verdicts` and `scales` are what the tool says of them."""
    values = [value for _, value in tries if value is not None]
    if name in args.pass_fail and not set(values) <= {0, 1}:
        raise OloproofError(f"--pass-fail names {quote(name)}, which has scores besides 0 and 1.")
    verdicts = name in args.pass_fail or (verdicts and name not in args.scale_of)
    column, convert = ("passed", bool) if verdicts else ("score", float)
    low, high = (None, None) if verdicts else _scale(args, name, values, scales)
    repeats = Counter[str]()
    for case, value in tries:
        repeats[case] += 1
        yield {
            "case_id": case,
            "criterion": name,
            "repeat": repeats[case],
            column: None if value is None else convert(value),
            "score_min": low,
            "score_max": high,
            "judge": args.judge_of.get(name, args.judge),
            "better": better,
        }


def _scale(
    args: argparse.Namespace, name: str, values: list[float], configured: Collection[Scale]
) -> Scale:
    remedy = "Add --scale-of CRITERION LOW HIGH, or --skip CRITERION."
    if len(configured) > 1 and name not in args.scale_of:
        raise OloproofError(f"{quote(name)} has score configs with different scales. {remedy}")
    if (scale := args.scale_of.get(name) or next(iter(configured), args.scale)) is None:
        raise OloproofError(
            f"{quote(name)} has no scale. Add --scale LOW HIGH or --scale-of CRITERION LOW HIGH; "
            "or --pass-fail CRITERION if it is a verdict; or --skip CRITERION."
        )
    low, high = scale
    if any(value < low or value > high for value in values):
        raise OloproofError(f"{quote(name)} has scores outside {low:g} to {high:g}. {remedy}")
    return low, high


def note(message: str) -> None:
    print(f"Note: {message}", file=sys.stderr)


def save(rows: Iterable[Row], out: str, service: Service) -> int:
    """Run a generator that downloads; write all its rows or no file; return the exit status."""
    logging.disable()  # An SDK's log lines can quote replies.
    try:
        table = list(rows)
        if all(row.get("score", row.get("passed")) is None for row in table):
            raise OloproofError("the experiment has no scores. Check that it and its scorers ran.")
        if all(row["repeat"] == 1 for row in table):
            table = [row | {"repeat": None} for row in table]
        write_scores(read_run(table, name="experiment"), out)
    except Exception as error:
        print(f"Error: {service.explain(error)}", file=sys.stderr)
        return 2
    print(f"Wrote {len(table):,} rows to {out}")
    return 0
