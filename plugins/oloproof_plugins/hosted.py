"""What recipes for hosted tools share: options, retries, rows and how a download ends."""

import argparse
import logging
import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal, NamedTuple, ParamSpec, TypeAlias, TypeVar

from oloproof_core import OloproofError, hashed_id, quote, read_run, write_scores
from oloproof_core.kit import counted, suggest, tag_text

Row: TypeAlias = dict[str, object]
Scale: TypeAlias = tuple[float, float]
Value: TypeAlias = float | Literal["does not apply"] | None
"""None is a try that went unscored."""
DOES_NOT_APPLY: Value = "does not apply"

_P = ParamSpec("_P")
_T = TypeVar("_T")

_RATE_LIMIT_SECONDS = 300
_OUTAGE_SECONDS = 15
_LONGEST_BACKOFF = 60
_TRANSIENT = (408, 429, 500, 502, 503, 504)


def http_status(error: Exception) -> int | None:
    """The status of the reply behind an SDK's error."""
    return getattr(_reply(error), "status_code", None)


def _reply(outcome: object) -> Any:
    """SDKs keep the reply on the error, or on the error that it replaced."""
    while outcome is not None:
        for holder in getattr(outcome, "response", None), outcome:
            if getattr(holder, "status_code", None):
                return holder
        outcome = getattr(outcome, "__cause__", None) or getattr(outcome, "__context__", None)
    return None


def _retry_after(reply: object) -> float:
    """The seconds that a reply asks us to wait, given as a number or a date; otherwise 0."""
    headers = getattr(reply, "headers", None) or {}
    text = next((value for name, value in headers.items() if name.lower() == "retry-after"), "")
    try:
        return max(0, float(text))
    except ValueError:
        return max(0, mktime_tz(date) - time.time()) if (date := parsedate_tz(text)) else 0


class Service(NamedTuple):
    """What to say when a download fails, since an SDK's own message can quote a reply or a key."""

    name: str
    status: Callable[[Exception], int | None]
    """Finds the HTTP status in one of the SDK's errors."""
    if_refused: str
    if_unreachable: str
    newest_call: str = ""
    """The attribute that an SDK lacks when it is too old."""

    def patient(self, request: Callable[_P, _T]) -> Callable[_P, _T]:
        """Wrap one request, with the SDK's own retries off, to outlast a rate limit or a blip.

        It may raise on a bad status or return the reply. The last failure is passed on as it is.
        """

        def retrying(*args: _P.args, **kwargs: _P.kwargs) -> _T:
            waits: list[float] = []
            while True:
                try:
                    result = request(*args, **kwargs)
                except Exception as error:
                    if not self._waited(_reply(error), waits):
                        raise
                else:
                    if (reply := _reply(result)) is None or not self._waited(reply, waits):
                        return result

        return retrying

    def _waited(self, reply: Any, waits: list[float]) -> bool:
        """Sleep and return True if this reply, or the lack of one, is worth another try."""
        status = None if reply is None else reply.status_code
        if status not in (None, *_TRANSIENT):
            return False
        asked = _retry_after(reply)
        seconds = max(asked, min(2 ** len(waits), _LONGEST_BACKOFF))
        limit = _RATE_LIMIT_SECONDS if status == 429 or asked else _OUTAGE_SECONDS
        event = f"{self.name} answered HTTP {status}" if status else f"{self.name} did not answer"
        if sum(waits) + seconds > limit:
            if asked > limit:
                note(f"{event} and asks for a wait of {asked:,.0f} s, over the limit of {limit} s.")
            return False
        note(f"{event}. Trying again in {seconds:.0f} s (waited {sum(waits):.0f} of {limit} s).")
        time.sleep(seconds)
        waits.append(seconds)
        return True

    def pages(self, fetch: Callable[[Any], tuple[Iterable[_T], str | None]]) -> Iterator[_T]:
        """The records on all pages. `fetch` takes a cursor, at first None, and gives the next."""
        cursors: list[str | None] = [None]
        while True:
            records, cursor = self.patient(fetch)(cursors[-1])
            yield from records
            if not cursor:
                return
            if cursor in cursors:
                raise OloproofError(f"{self.name} sent the same page twice. Try again later.")
            cursors.append(cursor)

    def check_count(self, received: int, stated: int | None, noun: str) -> None:
        """Refuse a download that is shorter than the service says the experiment is."""
        if received < (stated or 0):
            problem = f"{self.name} sent {received:,} of {stated:,} {noun}"
            raise OloproofError(f"{problem}. Try again later.")

    def explain(self, error: Exception) -> str:
        """The cause of a failed download and what to do about it."""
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

    def agreed(option: str, values: list[_T]) -> _T:
        if any(value != values[0] for value in values):
            parser.error(f"{option} is given twice, with different values")
        return values[0]

    def by_criterion(flag: str, pairs: list[tuple[str, _T]]) -> dict[str, _T]:
        return {
            name: agreed(f"{flag} {quote(name)}", [value for key, value in pairs if key == name])
            for name, _ in pairs
        }

    def repeatable(flag: str, purpose: str, *values: str) -> None:
        names = ("CRITERION", *values)
        count, metavar = (len(names), names) if values else (None, names[0])
        parser.add_argument(flag, nargs=count, metavar=metavar, action="append", help=purpose)

    parser.add_argument("out", metavar="OUT", help="the scores file: .csv, .jsonl or .parquet")
    parser.add_argument(
        "--judge", metavar="MODEL", action="append", help="the model that judged every criterion"
    )
    repeatable("--judge-of", "the model that judged one criterion", "MODEL")
    repeatable("--pass-fail", "read 1 and 0 as verdicts")
    repeatable("--skip", "leave out")
    parser.add_argument(
        "--amount",
        choices=("latency", "cost", "tokens"),
        action="append",
        default=[],
        help="add this measure of the app",
    )
    parser.add_argument(
        "--tag", metavar="KEY", action="append", default=[], help="group cases by a metadata key"
    )
    if scales:
        purpose = "where no config gives one"
        parser.add_argument(
            "--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), action="append", help=purpose
        )
        repeatable("--scale-of", "one criterion's scale", "LOW", "HIGH")
    parser.set_defaults(judge_of=[], pass_fail=[], skip=[], scale=None, scale_of=[])
    args = parser.parse_args()
    try:
        scale_of = [(name, (float(low), float(high))) for name, low, high in args.scale_of]
    except ValueError:
        parser.error("--scale-of takes a name and two numbers")
    args.judge = args.judge and agreed("--judge", args.judge)
    args.scale = args.scale and agreed("--scale", args.scale)
    args.judge_of = by_criterion("--judge-of", args.judge_of)
    args.scale_of = by_criterion("--scale-of", scale_of)
    for name in args.scale_of.keys() & args.pass_fail:
        parser.error(f"--pass-fail and --scale-of both name {quote(name)}. Give one")
    return args


def wanted(args: argparse.Namespace, criteria: Collection[str]) -> list[str]:
    """The experiment's criteria that are not skipped, once the options' names are checked."""
    for name in [*args.scale_of, *args.pass_fail, *args.judge_of]:
        if name not in criteria:
            problem = f"an option names {quote(name)}, which the experiment lacks."
            raise OloproofError(f"{problem} {suggest(name, criteria)}")
    for name in args.skip:
        # Not an error, since one command line often serves two experiments.
        if name not in criteria:
            note(f"--skip {quote(name)} names no criterion here. {suggest(name, criteria)}")
    names = set(criteria) - set(args.skip)
    for name in names.intersection(args.amount):
        raise OloproofError(f"a score is called {name} too. Add --skip {name} to read the amount.")
    return sorted(names)


def told_apart(tries: Sequence[tuple[str, object]]) -> list[str]:
    """An id for each try, given its id and what defines its case. Only a clash changes an id."""
    hashed = [(case, hashed_id([case, details])) for case, details in tries]
    kinds = Counter(case for case, _ in set(hashed))
    if clashes := sum(count for count in kinds.values() if count > 1):
        note(f"{clashes:,} different cases share ids, so a hash of what differs identifies them.")
    return [case if kinds[case] == 1 else own for case, own in hashed]


def criterion_rows(
    args: argparse.Namespace,
    name: str,
    tries: Sequence[tuple[str, Value]],
    *,
    verdicts: bool = False,
    scales: Collection[Scale] = (),
    better: str | None = None,
    rubrics: Mapping[int, object] | None = None,
) -> Iterator[Row]:
    """A row for each case and value. `verdicts` and `scales` are what the tool says of them.

    `rubrics` holds, by position in `tries`, whatever changes with the judge's prompt. A case that
    the criterion does not apply to gets no row, so it is missing only if the other run scores it.
    """
    applies = {case for case, value in tries if value != DOES_NOT_APPLY}
    if declined := {case for case, _ in tries} - applies:
        note(f"{quote(name)} does not apply to {counted(len(declined), 'case')}.")
    if not applies:
        return
    values = [value for _, value in tries if isinstance(value, int | float)]
    if name in args.pass_fail and not set(values) <= {0, 1}:
        raise OloproofError(f"--pass-fail names {quote(name)}, which has scores besides 0 and 1.")
    verdicts = name in args.pass_fail or (verdicts and name not in args.scale_of)
    column, convert = ("passed", bool) if verdicts else ("score", float)
    low, high = (None, None) if verdicts else _scale(args, name, values, scales)
    repeats = Counter[str]()
    for index, (case, value) in enumerate(tries):
        if case in declined:
            continue
        repeats[case] += 1
        rubric = (rubrics or {}).get(index)
        yield {
            "case_id": case,
            "criterion": name,
            "repeat": repeats[case],
            column: convert(value) if isinstance(value, int | float) else None,
            "score_min": low,
            "score_max": high,
            "judge": args.judge_of.get(name, args.judge),
            "better": better,
            "rubric": hashed_id(rubric) if rubric else None,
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


def amount_rows(
    args: argparse.Namespace, tries: Sequence[tuple[str, Mapping[str, float | None]]]
) -> Iterator[Row]:
    """A row for each case and amount that was asked for. A 0 is one that nobody reported."""
    for name in dict.fromkeys(args.amount):
        if not any(amounts.get(name) for _, amounts in tries):
            raise OloproofError(f"the experiment records no {name}. Leave out --amount {name}.")
        repeats = Counter[str]()
        for case, amounts in tries:
            repeats[case] += 1
            yield {
                "case_id": case,
                "criterion": name,
                "repeat": repeats[case],
                "score": amounts.get(name) or None,
                "score_min": 0,
                "score_max": math.inf,
            }


def tagged(
    args: argparse.Namespace,
    rows: Iterable[Row],
    tries: Sequence[tuple[str, Mapping[str, object] | None]],
) -> Iterator[Row]:
    """The rows, with the tags that were asked for from each case's metadata."""
    tags: dict[object, Row] = defaultdict(dict)
    for key in args.tag:
        found = [
            (case, text) for case, given in tries if (text := tag_text((given or {}).get(key)))
        ]
        if not found:
            raise OloproofError(f"no case has {quote(key)} in its metadata for --tag.")
        for case, text in found:
            if tags[case].setdefault(f"tag_{key}", text) != text:
                raise OloproofError(f"tries at one case differ in {quote(key)}, so it is no tag.")
    return (row | tags[row["case_id"]] for row in rows)


def left_out(names: Iterable[str], reason: str) -> None:
    """Note each of these scores. `reason` follows its name."""
    for name in sorted(names):
        note(f"left out {quote(name)}, {reason}.")


def note(message: str) -> None:
    """Tell the user something that holds no content."""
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
