"""The web page's wording: fields in place of flags, and sentences in place of commands."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from oloproof_core.kit import CommandLine, Interface, Step, counted

FIELD_TITLES = {
    "names": "Name",
    "tool": "Tool that made the scores",
    "select": "System or run to pick",
    "importer": "Importer",
    "case_id": "Case id",
    "system": "System",
    "repeat": "Try",
    "cluster": "Related cases",
    "sheet": "Sheet",
    "metrics": "Scores",
    "amounts": "Amounts",
    "tags": "Tags",
    "by": "Group by",
    "attempt": "Attempt",
    "better": "Which is better",
    "metric": "Criterion",
    "margin": "Close enough",
    "cost": "Cheapest by",
    "baseline": "Compare each with",
    "judge": "Judge, if the export names none",
    "scales": "Scales",
    "free_text": "Ids that read as sentences",
}
"""Each option that the form has a field for, by its Python keyword."""

_FIELD_NAMES = {
    "names": "baseline_name, candidate_name",
    "select": "baseline_select, candidate_select",
    "importer": "from",
    "better": "better:CRITERION",
    "scales": "scale",
}
_PAGES = {
    "scores import": "the Compare page",
    "runs list": "the Runs page",
    "labels export": "the Label page",
    "labels import": "the Label page",
    "evaluators list": "the Judges page",
    "evaluators validate": "the Judges page",
}


class Browser(Interface):
    """A visitor has no shell on the server, and nor has the reader of a downloaded report."""

    def __init__(self, *, names_fields: bool = True, takes_every_run: bool = False) -> None:
        self._names_fields, self._takes_every_run = names_fields, takes_every_run
        self._retries: dict[str, Sequence[tuple[Any, ...]]] = {}

    def option(self, name: str, *values: object) -> str:
        if name == "policy":
            return "policy file"
        if name not in FIELD_TITLES:
            return f"the command's {CommandLine().option(name, *values)}"
        field = f'the field "{FIELD_TITLES[name]}"'
        if self._names_fields:
            is_one_field = self._takes_every_run and name == "select"
            field += f" ({name if is_one_field else _FIELD_NAMES.get(name, name)})"
        return f"'{' '.join(map(str, values))}' in {field}" if values else field

    def retry(self, options: Sequence[tuple[Any, ...]]) -> str:
        options = [
            given for given in options if not (self._takes_every_run and given[0] == "select")
        ]
        said = []
        for name, alike in groupby(options, itemgetter(0)):
            values = " and ".join(f"'{' '.join(map(str, given[1:]))}'" for given in alike)
            said.append(f"{values} in {self.option(name)}")
        sentence = f"Give {', and '.join(said)}." if said else ""
        self._retries[sentence] = options
        return sentence

    def proposed_in(self, message: str) -> list[tuple[Any, ...]]:
        """The options with which a refusal says to try again, for the form to fill in."""
        said = [options for sentence, options in self._retries.items() if sentence in message]
        return list(dict.fromkeys(given for options in said for given in options))

    def command(self, name: str) -> str:
        return _PAGES.get(name) or CommandLine().command(name)

    def steps(self, steps: Sequence[Step]) -> list[str]:
        return [_sentence(step) for step in steps]


def _sentence(step: Step) -> str:
    if step.action == "validate":
        return f"On the Judges page, validate the judge of {step.criterion}."
    cases = counted(step.size, "case") if step.size else "a sample"
    return f"On the Label page, label {cases} of {step.criterion} in {' and '.join(step.runs)}."
