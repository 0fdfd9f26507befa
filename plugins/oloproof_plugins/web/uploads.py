"""Reads uploaded files as the form says, and finds what the form can offer to correct that."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import oloproof_core as core
from oloproof_core import OloproofError, Source, kit
from oloproof_plugins.web.forms import Form
from oloproof_plugins.web.policies import tags_of_rule

ROLES = ("baseline", "candidate")
_TEXTS = ("case_id", "system", "repeat", "cluster", "sheet", "judge", "free_text")
_LISTS = ("metrics", "amounts", "tags")
READING_FIELDS = (*_TEXTS, *_LISTS, "from", "scale")
_TABLE_NAME = re.compile(r"\.(csv|tsv|jsonl|ndjson|parquet|xlsx)(\.gz)?$", re.IGNORECASE)
_RUNS_LISTED = re.compile(r" one of: (.*)\.$")


def import_options(form: Form) -> core.ImportOptions:
    """The form's choices on how to read its files."""
    given: dict[str, Any] = {name: form.text(name) for name in _TEXTS}
    given |= {name: form.lines(name) for name in _LISTS}
    try:
        scales = (line.rsplit(maxsplit=2) for line in form.lines("scale"))
        given["scales"] = kit.scales_from((name, float(a), float(b)) for name, a, b in scales)
    except ValueError:
        raise OloproofError("write each scale as CRITERION LOW HIGH, one a line.") from None
    return core.ImportOptions(**given)


def as_read(*options: Mapping[str, Any]) -> dict[str, Any]:
    """Several sets of options as one policy's `read`. Where they disagree, the last stands."""
    read: dict[str, Any] = {}
    for key, value in (item for given in options for item in given.items() if item[1]):
        if key == "scales":
            read[key] = read.get(key, {}) | {name: list(scale) for name, scale in value.items()}
        else:
            read[key] = (
                list(dict.fromkeys([*read.get(key, ()), *value])) if key in _LISTS else value
            )
    return read


def read_sides(form: Form, policies: Sequence[kit.Policy] | None) -> kit.Inputs:
    """The baseline and the candidate, or one of them. Several files on a side are its tries."""
    apart = form.text("baseline_name") != form.text("candidate_name")
    sides = {role: files for role in ROLES if (files := form.files(role, apart=apart))}
    if not sides:
        raise OloproofError("choose a baseline file and a candidate file, or one alone.")
    picks = [form.text(f"{role}_select") for role in ROLES]
    roles = ROLES if all(picks) else tuple(sides)
    for role in ROLES:
        if role not in roles and form.text(f"{role}_name"):
            raise OloproofError(f"the {role} has a name and no file. Choose its file.")
    names = [form.text(f"{role}_name") or "" for role in roles]
    if len(sides) == 2 and not all(picks):
        _refuse_one_file_twice(*sides.values())

    def read(select: Sequence[str | None]) -> kit.Inputs:
        return kit.read_inputs(
            *(files if files[1:] else files[0] for files in sides.values()),
            names=names,
            tool=form.text("tool"),
            importer=form.text("from"),
            options=import_options(form),
            select=select,  # type: ignore[arg-type]
            policy=policies,
            by=[*form.lines("by"), *tags_of_rule(form)],
        )

    try:
        return read([pick for pick in picks if pick])
    except OloproofError:
        if len(sides) == 1 or picks.count(None) != 1:
            raise
    # One run's name serves both files only if both hold such a run.
    return read(picks)


def _refuse_one_file_twice(baseline: Sequence[Source], candidate: Sequence[Source]) -> None:
    # The form gives one source for uploads of one name and content.
    if twice := [file for file in baseline if file in candidate]:
        raise twice[0].error(
            "the same file is given as baseline and as candidate. Replace one of them. If two "
            f"runs did give the same file, tell them apart in {kit.option('names')}."
        )


def read_several(
    form: Form, policy: kit.Policy | None, metrics: Sequence[str], amounts: Sequence[str]
) -> list[core.Run]:
    """A run for each file, or for each system that a file holds, in order."""
    files = form.files("files")
    if twice := [file for file in files if files.count(file) > 1]:
        raise twice[0].error("the same file is given twice. Remove one, or rename it.")
    if not files:
        raise OloproofError("choose a file for each system or run, or one table of them all.")
    return kit.read_many(
        files,
        metrics=metrics,
        amounts=amounts,
        policy=policy or kit.Policy(),
        select=form.lines("select"),
        store=None,
        importer=form.text("from"),
        options=import_options(form),
    )


@dataclass
class Found:
    """What the files hold, to choose from. Only the uploader sees it, and nothing keeps it."""

    columns: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    layout: dict[str, str] = field(default_factory=dict)
    """What was guessed, by the option that corrects it."""

    @classmethod
    def among(cls, form: Form, runs: Sequence[core.Run], error: str | None = None) -> "Found":
        """Without `runs` the files could not be read, so their names must say which are tables."""
        files = []
        with suppress(OloproofError):
            files = list(dict.fromkeys(chain(*map(form.files, (*ROLES, "files")))))
        found = cls(layout={key: value for run in runs for key, value in run.layout.items()})
        if listed := _RUNS_LISTED.search(error or ""):
            found.systems = listed[1].split(", ")
        for file in files:
            if "metrics" in found.layout or (not runs and _TABLE_NAME.search(file.name)):
                with suppress(OloproofError):
                    found._look_in(file, form)
        return found

    def _look_in(self, file: Source, form: Form) -> None:
        if kit.table_format(file) in ("csv", "parquet"):
            columns = kit.table_columns(file)
        else:
            columns = kit.read_table(file, sheet=form.text("sheet")).frame.columns
        if "criterion" not in columns:
            shown = (name.strip() for name in columns if name.strip() and kit.is_showable(name))
            self.columns = list(dict.fromkeys([*self.columns, *shown]))
        if form.text("system"):
            systems = kit.read_systems(file, options=import_options(form))
            self.systems = list(dict.fromkeys([*self.systems, *systems]))
