"""The command line's wording, fitted to the command that is running."""

import os
from collections.abc import Sequence
from itertools import count

import click

from oloproof_core.interface import CommandLine, Step
from oloproof_core.judges.location import DEFAULT_JUDGES


class Terminal(CommandLine):
    """Suggests commands that run as printed: with the same store, judges file and policy."""

    def steps(self, steps: Sequence[Step]) -> list[str]:
        return self._with_options(steps, with_policy=True)

    def commands(self, steps: Sequence[Step]) -> list[str]:
        """Without the policy, so that a JSON report is the same as Python's."""
        return self._with_options(steps, with_policy=False)

    def _with_options(self, steps: Sequence[Step], *, with_policy: bool) -> list[str]:
        context = click.get_current_context(silent=True)
        given = context.params if context else {}
        flags = ""
        if store := given.get("store"):
            # A URL may hold a password.
            flags += " " + self.option("store", "STORE_URL" if "://" in store else store)
        if (judges := given.get("judges", DEFAULT_JUDGES)) != DEFAULT_JUDGES:
            flags += " " + self.option("judges", judges)
        # `evaluators validate` takes one policy, so of several it is given the first.
        lines, policy = [], given.get("policy") or next(iter(given.get("policies", ())), None)
        for step in steps:
            lines += [line + flags for line in super().steps([step])]
            if step.action == "validate" and with_policy and isinstance(policy, str):
                lines[-1] += " " + self.option("policy", policy)
        return lines

    def sheet(self, step: Step) -> str:
        """`labels export` never overwrites, so suggest a name that is free."""
        stem = super().sheet(step).removesuffix(".csv")
        names = (f"{stem}{f'-{number}' * (number > 1)}.csv" for number in count(1))
        return next(name for name in names if not os.path.lexists(name))
