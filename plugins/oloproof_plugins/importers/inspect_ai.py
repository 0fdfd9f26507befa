"""Inspect AI's logs, `.eval` and `.json`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, field

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hashed_id, hookimpl
from oloproof_plugins.importers._typed_json import decode, opening_keys, read_json

T = TypeVar("T")

_ZIP_SIGNATURE = b"PK\x03\x04"
_FIRST_MEMBER_NAME_AT = 30
_MEMBERS = (b"_journal/", b"samples/", b"header.json", b"summaries.json", b"reductions.json")
_JOURNAL_PAGE = re.compile(r"_journal/summaries/\d{1,9}\.json")

_CODE_ONLY_VERDICTS = {"answer", "choice", "exact", "includes", "match", "math", "pattern"}
_CODE_ONLY_SCORES = {"f1"}
_MODEL_GRADED = {"model_graded_fact", "model_graded_qa"}
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": True, "true": True, "no": False, "false": False}
# A `.eval` summary keeps only this much of a text, and the same case in a `.json` log must match.
_SUMMARY_TEXT_LENGTH = 5120


class _Score(Struct):
    value: Any = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    role: str
    content: str | list[_Part]


class _Sample(Struct):
    id: int | str
    epoch: int
    input: str | list[_Message]
    choices: list[str] | None = None
    target: Any = None
    metadata: dict[str, Any] | None = None
    scores: dict[str, _Score] | None = None


class _ScorerSpec(Struct):
    name: str
    options: dict[str, Any] | None = None
    metrics: Any = None


class _Dataset(Struct):
    sample_ids: list[int | str] | None = None


class _Eval(Struct):
    model: str
    model_roles: dict[str, Any] | None = None
    scorers: list[_ScorerSpec] | None = None
    dataset: _Dataset = field(default_factory=_Dataset)


class _Log(Struct):
    eval: _Eval
    status: str = "started"
    samples: list[_Sample] | None = None


class _Scorer(NamedTuple):
    judge: str | None = None
    deterministic: bool = False
    is_verdict: bool | None = None
    """None for a custom scorer, where the type of its values has to tell."""
    declared_keys: frozenset[str] = frozenset()


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if source.head.startswith(_ZIP_SIGNATURE):
        first_member = source.head[_FIRST_MEMBER_NAME_AT:]
        return source.path.suffix == ".eval" or first_member.startswith(_MEMBERS)
    keys = opening_keys(source)
    return "eval" in keys and bool(keys & {"version", "plan"})


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    if source.head.startswith(_ZIP_SIGNATURE):
        log, listed = _read_archive(source)
    else:
        log = read_json(source, _Log)
        listed = list(_placed("samples", log.samples or []))
    if not listed:
        raise source.error("the log holds no samples. Run the task again with log_samples on.")
    # A retried sample is listed again, and its last entry stands.
    samples = {(sample.id, sample.epoch): (place, sample) for place, sample in listed}.values()
    samples_by_epoch = sorted(samples, key=lambda placed: placed[1].epoch)

    rows = ExportRows(source, options, tool="inspect")
    scorers = _scorers(log.eval)
    inputs = _inputs_by_id([sample for _, sample in samples_by_epoch], rows, options)
    for place, sample in samples_by_epoch:
        case = rows.add_case(
            place,
            name=sample.id,
            inputs=inputs[sample.id],
            fields={"id": sample.id, "input": inputs[sample.id], "metadata": sample.metadata},
            expects_all=True,
        )
        for name, score in (sample.scores or {}).items():
            _add_score(rows, case, name, score.value, scorers.get(name, _Scorer()))
    if log.status != "success":
        rows.note("The run did not finish. Samples that it never reached count as unscored.")
        for index, planned in enumerate(log.eval.dataset.sample_ids or []):
            if planned not in inputs:
                # Its input was never logged, so a stand-in keeps it in the count of missing cases.
                stand_in = ["never run", planned]
                rows.add_case(
                    f"eval.dataset.sample_ids[{index}]",
                    name=planned,
                    inputs=stand_in,
                    fields={options.case_id or "id": stand_in, "id": planned},
                    expects_all=True,
                )
    return rows.imported()


def _read_archive(source: Source) -> tuple[_Log, list[tuple[str, _Sample]]]:
    """The header and the samples' summaries. A killed run has them only in its journal."""
    from oloproof_plugins.importers._zstandard_zip import open_archive

    def read(name: str, shape: type[T]) -> T:
        def parse_slowly() -> object:
            try:
                return json.loads(archive.read(name))
            except (ValueError, RecursionError):
                raise source.error("it is not valid JSON. Copy the log again.", name) from None

        return decode(source, shape, lambda: archive.read(name), parse_slowly, name)

    with open_archive(source) as archive:
        header = "header.json" if "header.json" in archive.names else "_journal/start.json"
        if header not in archive.names:
            raise source.error("the archive has no header.json, so it is not an Inspect log.")
        pages = ["summaries.json"]
        if "summaries.json" not in archive.names:
            journal = filter(_JOURNAL_PAGE.fullmatch, archive.names)
            pages = sorted(journal, key=lambda name: (len(name), name))
        listed = [placed for page in pages for placed in _placed(page, read(page, list[_Sample]))]
        return read(header, _Log), listed


def _placed(section: str, samples: list[_Sample]) -> Iterator[tuple[str, _Sample]]:
    return ((f"{section}[{index}]", sample) for index, sample in enumerate(samples))


def _inputs_by_id(
    samples: list[_Sample], rows: ExportRows, options: ImportOptions
) -> dict[int | str, str]:
    """A hash of what was asked of each sample.

    Solvers can write to the metadata and shuffling moves the target, so these two count only
    where samples cannot be told apart without them.
    """
    first_tries = {sample.id: sample for sample in reversed(samples)}
    inputs = {
        key: hashed_id([_text(sample.input), sorted(sample.choices or [])])
        for key, sample in first_tries.items()
    }
    uses = Counter(inputs.values())
    for key, sample in first_tries.items():
        if uses[inputs[key]] > 1:
            inputs[key] = hashed_id([inputs[key], sample.target, sample.metadata or {}])
    numbered = [digest for key, digest in inputs.items() if isinstance(key, int)]
    if options.case_id is None and len(set(numbered)) < len(numbered):
        rows.note(
            "Some numbered samples have the same input, and count as repeats of one case. "
            "If the numbers are your own ids, use --case-id id."
        )
    return inputs


def _text(content: str | list[_Message] | list[_Part]) -> object:
    """An input as its summary has it, without the message ids that change with every run."""
    if isinstance(content, str):
        return content[:_SUMMARY_TEXT_LENGTH]
    return [
        [item.role, _text(item.content)]
        if isinstance(item, _Message)
        else _text(item.text if item.type == "text" else f"({item.type.capitalize()})")
        for item in content
    ]


def _scorers(task: _Eval) -> dict[str, _Scorer]:
    """The task's scorers by their key in a sample's scores."""
    roles, specs = task.model_roles or {}, task.scorers or []
    # A grader that no built-in scorer calls on can only be there for a custom one.
    spare_grader = (
        None if any(spec.name in _MODEL_GRADED for spec in specs) else roles.get("grader")
    )
    scorers: dict[str, _Scorer] = {}
    uses: Counter[str] = Counter()
    for spec in specs:
        name, options = spec.name.rpartition("/")[2], spec.options or {}
        judge = _model(options.get("model"))
        if name in _MODEL_GRADED:
            role = options.get("model_role", "grader")
            role = role.get("name") if isinstance(role, dict) else role
            # A pattern or instructions of the user's own can ask for partial credit too.
            partial = any(map(options.get, ["partial_credit", "instructions", "grade_pattern"]))
            judge = judge or _model(roles.get(str(role))) or task.model
            scorer = _Scorer(judge, is_verdict=not partial)
        elif spec.name in _CODE_ONLY_VERDICTS | _CODE_ONLY_SCORES and not judge:
            scorer = _Scorer(deterministic=True, is_verdict=name in _CODE_ONLY_VERDICTS)
        else:
            keys = frozenset(spec.metrics if isinstance(spec.metrics, dict) else ())
            scorer = _Scorer(judge or _model(spare_grader), declared_keys=keys)
        scorers[f"{name}{uses[name] or ''}"] = scorer
        uses[name] += 1
    return scorers


def _model(setting: object) -> str | None:
    """The model in a name or an object, or the models in a panel of graders."""
    if isinstance(setting, dict):
        return _model(setting.get("model"))
    if isinstance(setting, list):
        return ", ".join(sorted(filter(None, map(_model, setting))))
    return setting if isinstance(setting, str) else None


def _add_score(rows: ExportRows, case: int, name: str, value: object, scorer: _Scorer) -> None:
    values = {name: value}
    if isinstance(value, dict):
        values = {
            f"{name} {key}": item
            for key, item in value.items()
            if key in scorer.declared_keys or rows.is_name(key)
        }
        if len(values) < len(value):
            rows.note("Left out parts of a score whose keys are free text.")
    for metric, raw in values.items():
        number = _number(raw)
        # With no value, a custom scorer shows neither its kind nor whether it has parts.
        if scorer.is_verdict is None and (number is None or number != number):
            continue
        is_verdict = isinstance(number, bool) if scorer.is_verdict is None else scorer.is_verdict
        add = rows.add_verdict if is_verdict else rows.add_score
        add(case, metric, number, judge=scorer.judge, deterministic=scorer.deterministic)


def _number(value: object) -> object:
    """A grade, word or numeral as the number it stands for; anything else as it is."""
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        return _GRADES.get(value, _WORDS.get(value.lower(), value))
