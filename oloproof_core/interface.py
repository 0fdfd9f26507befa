"""How each interface names an option, a command or a next step.

The core says `option("case_id")`, and the user reads `--case-id` in a terminal, `case_id=` in
Python and the name of a field in the browser.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Given: TypeAlias = tuple[Any, ...]
"""An option's Python keyword, followed by its values."""

_FLAGS = {
    "tags": "tag",
    "amounts": "amount",
    "metrics": "metric",
    "importer": "from",
    "scales": "scale",
    "names": "name",
}
_FUNCTIONS = {
    "scores import": "RunStore.save",
    "scores next": "next_cases",
    "scores convert": "write_scores",
    "scores locate": "locate",
    "evaluators list": "list_evaluators",
    "evaluators validate": "validate_evaluator",
    "labels import": "import_labels",
    "labels disagreements": "label_disagreements",
    "plugins list": "installed_plugins",
}


@dataclass(frozen=True)
class Step:
    """Something to do next: label a sample of some runs, or validate an evaluator."""

    action: Literal["label", "validate"]
    criterion: str
    runs: tuple[str, ...] = ()
    size: int | None = None
    evaluator: str | None = None


class Interface:
    """Python's wording. The command line and the web page override it."""

    def option(self, name: str, *values: object) -> str:
        """An option by its Python keyword, with the values to give it."""
        if len(values) > 1:
            return f"{name}={{{values[0]!r}: ({', '.join(map(str, values[1:]))})}}"
        return f"{name}={values[0]!r}" if values else f"{name}="

    def retry(self, options: Sequence[Given]) -> str:
        """How to do the same again with these options as well."""
        values: dict[str, Any] = {}
        for name, first, *rest in options:
            if rest:
                values.setdefault(name, {})[first] = tuple(rest)
            elif name in ("metrics", "amounts", "tags", "select"):
                values.setdefault(name, []).append(first)
            else:
                values[name] = first
        picked = [f"select={values.pop('select')!r}"] if "select" in values else []
        keywords = ", ".join(f"{name}={value!r}" for name, value in values.items())
        return f"Add: {', '.join([f'options=ImportOptions({keywords})'] * bool(values) + picked)}"

    def command(self, name: str) -> str:
        """What does the job of a command, such as `evaluators list`."""
        return f"`{_FUNCTIONS.get(name, name.replace(' ', '_'))}()`"

    def steps(self, steps: Sequence[Step]) -> list[str]:
        """The steps as lines for this interface's user to follow."""
        return [line for step in steps for line in self._lines(step)]

    def commands(self, steps: Sequence[Step]) -> list[str]:
        """The steps as shell commands, which a JSON report holds whichever interface made it."""
        return CommandLine().steps(steps)

    def sheet(self, step: Step) -> str:
        """A name for the sheet to label. One report may suggest several sheets."""
        stem = re.sub(r"\W+", "-", step.criterion, flags=re.ASCII)[-40:].strip("-")
        run = f"-{step.runs[0][:8]}" if len(step.runs) == 1 else ""
        return f"labels-{stem}{run}-{step.size}.csv"

    def _lines(self, step: Step) -> list[str]:
        if step.action == "validate":
            return [f"validate_evaluator({step.evaluator!r}, by='YOUR_NAME')"]
        sheet = self.sheet(step)
        return [
            "# If these runs are not stored, give what `read_run` returns in place of each id.",
            f"LabelSample({list(step.runs)}, {step.criterion!r}, {step.size}).write({sheet!r})",
            f"import_labels({sheet!r}, by='YOUR_NAME')",
        ]


class CommandLine(Interface):
    """The wording of the `oloproof` command, which was run with these arguments."""

    def __init__(self, arguments: Sequence[str] = ()) -> None:
        self._arguments = arguments

    def retry(self, options: Sequence[Given]) -> str:
        # Not every command takes two runs from a file.
        words = set(self._arguments[:2])
        picked = 0 if "rank" in words else 1 if words & {"convert", "locate"} else 2
        selects = [given for given in options if given[0] == "select"]
        options = [given for given in options if given not in selects[picked:]]
        added = " ".join(self.option(*given) for given in options)
        # The address of a store may hold a password.
        if not self._arguments or any(
            re.search(r"://|^--$|[\0-\x1f]", word) for word in self._arguments
        ):
            return f"Add: {added}"
        return f"Run:\n  {shlex.join(['oloproof', *self._arguments])} {added}"

    def option(self, name: str, *values: object) -> str:
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        return shlex.join([flag, *map(str, values)])

    def command(self, name: str) -> str:
        return f"`oloproof {name}`"

    def commands(self, steps: Sequence[Step]) -> list[str]:
        return self.steps(steps)

    def _lines(self, step: Step) -> list[str]:
        if step.action == "validate":
            return [f"oloproof evaluators validate {step.evaluator} --by YOUR_NAME"]
        sheet = self.sheet(step)
        return [
            f"oloproof labels export {' '.join(step.runs)} --criterion "
            f"{shlex.quote(step.criterion)} --sample {step.size} --out {sheet}",
            f"oloproof labels import {sheet} --by YOUR_NAME",
        ]


_current = ContextVar("interface", default=Interface())  # noqa: B039 (It holds no state.)


def current() -> Interface:
    """The interface that the user is using."""
    return _current.get()


@contextmanager
def speaking(interface: Interface) -> Iterator[None]:
    """Within the block, messages and next steps are worded for this interface."""
    token = _current.set(interface)
    try:
        yield
    finally:
        _current.reset(token)


def option(name: str, *values: object) -> str:
    """An option as the user would give it. `name` is its Python keyword."""
    return current().option(name, *values)


def retry(*options: Given) -> str:
    """The user's command or call with these options as well, to end a message with."""
    return current().retry(options)


def command(name: str) -> str:
    """A command, such as `evaluators list`, or what does its job in the user's interface."""
    return current().command(name)
