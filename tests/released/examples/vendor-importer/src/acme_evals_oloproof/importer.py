"""The importer. Its models name only the fields that it needs, so replies are never held."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hookimpl


class Grader(BaseModel):
    model: str | None = None
    revision: str | None = None
    better: Literal["higher", "lower"] = "higher"
    pass_mark: float | None = None

    def passes(self, value: float | None) -> bool | None:
        if value is None or self.pass_mark is None:
            return None
        return value >= self.pass_mark if self.better == "higher" else value <= self.pass_mark


class Grade(BaseModel):
    value: float | None = None


class Trial(BaseModel):
    key: str | None = None
    prompt: str
    labels: dict[str, str] = {}
    crashed: bool = False
    grades: dict[str, Grade] = {}


class Export(BaseModel):
    acme_evals: Literal[1]
    graders: dict[str, Grader]
    trials: list[Trial]


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return source.opening.removeprefix("{").lstrip().startswith('"acme_evals"')


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    try:
        export = Export.model_validate(source.json())
    except ValidationError:
        # pydantic's own message quotes the values, which may be content.
        raise source.error("it is not an Acme Evals export of version 1.") from None
    rows = ExportRows(source, options, tool="acme-evals")
    for index, trial in enumerate(export.trials):
        place = f"trials[{index}]"
        case = rows.add_case(place, name=trial.key, inputs=trial.prompt, fields=trial.labels)
        for metric, grader in export.graders.items():
            value = None if trial.crashed else trial.grades.get(metric, Grade()).value
            _add_grade(rows, case, metric, grader, value)
    return rows.imported()


def _add_grade(
    rows: ExportRows, case: int, metric: str, grader: Grader, value: float | None
) -> None:
    judge, version, by_code = grader.model, grader.revision, grader.model is None
    rows.add_score(
        case,
        metric,
        value,
        judge=judge,
        version=version,
        better=grader.better,
        deterministic=by_code,
    )
    if grader.pass_mark is not None:
        rows.add_verdict(
            case,
            f"{metric} passed",
            grader.passes(value),
            judge=judge,
            version=version,
            threshold=grader.pass_mark,
            deterministic=by_code,
        )
