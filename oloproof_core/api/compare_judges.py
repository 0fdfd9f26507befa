"""`compare_evaluators`: ranks judges of the same answers by their agreement with people."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from oloproof_core.api.many import Many, criterion_named, read_many, settings, told_apart
from oloproof_core.errors import OloproofError, counted, quote_name
from oloproof_core.interface import option
from oloproof_core.judges.concordance import concordant, good_and_bad
from oloproof_core.judges.label import Label, choice_of
from oloproof_core.labels.reading import read_labels
from oloproof_core.labels.subject import Subject
from oloproof_core.labels.table import file_error, open_labels
from oloproof_core.pairing.clusters import cluster_codes, cluster_names
from oloproof_core.policy.direction import direction
from oloproof_core.policy.metrics import under_policy
from oloproof_core.policy.settings import Policy, PolicyLike
from oloproof_core.report.ranking import Entrant, Ranking, rank_entrants
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.reading import Scores
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.tries import Sample, Tries
from oloproof_core.store.runs import RunStore, StoreLike
from oloproof_core.wording.overview import input_notes


def compare_evaluators(
    judged: Many,
    *,
    labels: Scores,
    criterion: str,
    policy: PolicyLike | None = None,
    store: StoreLike | None = None,
    importer: str | None = None,
    options: ImportOptions | None = None,
    select: Sequence[str] = (),
) -> Ranking:
    """Rank judges by agreement with people, or by concordance if they give scores.

    `judged` has one input for each judge. Nothing is recorded or validated.
    """
    rules = settings(policy)
    runs = told_apart(
        read_many(
            judged,
            metrics=[criterion],
            policy=rules,
            select=select,
            store=store,
            importer=importer,
            options=options,
        )
    )
    if len({run.name for run in runs}) < max(len(runs), 2):
        raise OloproofError("give two judges or more, each in a file with a name of its own.")
    name = criterion_named(criterion, runs)
    subjects = [Subject.to_label(run, name) for run in runs]
    if len({subject.criterion.kind for subject in subjects}) > 1:
        raise OloproofError(
            f"the judges give {quote_name(name)} different kinds of value. Compare verdicts with "
            "verdicts, scores with scores, or preferences with preferences."
        )
    fullest = max(subjects, key=lambda subject: len(subject.case_ids))
    said = _labels(labels, fullest, rules)
    is_score = fullest.criterion.kind == "score"
    samples = (_concordances if is_score else _agreements)(subjects, said, fullest, rules)
    measure = (
        Criterion("concordance", "score", 0, 1, "higher")
        if is_score
        else Criterion("agreement", "pass_fail", 0, 1, "higher")
    )
    pairs = ", each good answer paired with a bad one" * is_score
    return rank_entrants(
        measure,
        [Entrant(run.name, run.id, sample) for run, sample in zip(runs, samples, strict=True)],
        rules,
        notes=[
            f"This is {measure.name} with people on {counted(len(said), 'labelled case')} "
            f"of {name}{pairs}.",
            "Nothing is validated or recorded. Labels that chose a judge flatter it, so validate "
            "your choice on fresh ones.",
            *input_notes(runs, rules, fullest.run.case_ids),
        ],
    )


def _labels(labels: Scores, subject: Subject, policy: Policy) -> dict[str, Label]:
    """For pairing scores, they are in an order that neither a judge nor the file has a say in."""
    cells = open_labels(labels)
    # A sheet names the one judge's run that it was drawn from, but it labels the answers.
    if "run_id" in cells.frame and cells.frame["run_id"].drop_nulls().n_unique() > 1:
        raise file_error(cells, "it labels several runs. Keep the rows for one run's answers.")
    cells.frame = cells.frame.drop("run_id", "run_name", strict=False)
    (part,) = read_labels(cells, RunStore("memory"), subject.run, subject.name)
    kept = part.labels.keys() - set(policy.exclude)
    if not kept:
        raise file_error(cells, f"{option('policy')} excludes every labelled case.")
    order = [case for case in part.labels if case in kept]
    if subject.criterion.kind == "score":
        order.sort(key=lambda case: hashlib.sha256(case.encode()).digest())
    return {case: part.labels[case] for case in order}


def _agreements(
    subjects: Sequence[Subject], said: Mapping[str, Label], fullest: Subject, policy: Policy
) -> list[Sample]:
    names, people = _clusters(fullest, list(said), policy), [one.choice for one in said.values()]
    clusters = None if names is None else cluster_codes(names)
    samples = []
    for subject in subjects:
        agreed = [
            np.nan if judge is None else choice_of(judge) == choice
            for judge, choice in zip(_values(subject, list(said)), people, strict=True)
        ]
        tries = Tries.single(np.array(agreed, float))
        samples.append(Sample(np.arange(len(said)), 0, 1, tries, clusters=clusters))
    return samples


def _concordances(
    subjects: Sequence[Subject], said: Mapping[str, Label], fullest: Subject, policy: Policy
) -> list[Sample]:
    """Every judge gets the same pairs, from one case of each cluster."""
    cases = list(said)
    if (names := _clusters(fullest, cases, policy)) is not None:
        cases = pl.Series(cases).filter(names.is_null() | names.is_first_distinct()).to_list()
    pairs = good_and_bad([said[case] for case in cases], _sign(fullest, policy))
    if not pairs:
        raise OloproofError("the labels lack either a good answer or a bad one. Label more cases.")
    samples = []
    for subject in subjects:
        values, sign = _values(subject, cases), _sign(subject, policy)
        outcomes = [
            np.nan if good is None or bad is None else concordant(good, bad, sign)
            for good, bad in ((values[first], values[second]) for first, second in pairs)
        ]
        samples.append(Sample(np.arange(len(pairs)), 0, 1, Tries.single(np.array(outcomes))))
    return samples


def _values(subject: Subject, cases: list[str]) -> list[float | None]:
    tries = subject.tries(cases)
    return [tries[case].judge if case in tries else None for case in cases]


def _sign(subject: Subject, policy: Policy) -> int:
    criterion = under_policy({subject.name: subject.criterion}, policy)[subject.name]
    return -1 if direction(criterion) == "lower" else 1


def _clusters(subject: Subject, cases: list[str], policy: Policy) -> pl.Series | None:
    ids = subject.run.case_ids
    names = cluster_names([subject.run], ids, [np.arange(len(ids))], policy)
    return None if names is None else names.gather(ids.search_sorted(pl.Series(cases)))
