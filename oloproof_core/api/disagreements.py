"""Lists the cases on which labellers, or a judge and its labellers, disagree."""

import os

from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.labels.disagreement import disputed, pairs_of_labellers
from oloproof_core.labels.sheet import ToLabel, write_sheet
from oloproof_core.labels.subject import Subject
from oloproof_core.report.label_results import Disagreement, Disagreements
from oloproof_core.report.validation import describe_labellers
from oloproof_core.scores.run import Run
from oloproof_core.store.runs import RunStore, StoreLike
from oloproof_core.wording.judges import label_text, value_text


def label_disagreements(
    run: Run | str,
    criterion: str,
    *,
    out: str | os.PathLike[str] | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
) -> Disagreements:
    """Where labellers differ, and where the judge differs from labels that it was measured on.

    `out` names a blind sheet of those cases, for a tie-breaker. None is written if there are none.
    """
    several_names = False
    if isinstance(run, str):
        info = (stored := RunStore.of(store)).find(run)
        run, several_names = stored.load(info), bool(info.other_names)
    subject = Subject.to_label(run, criterion)
    history = Histories.read(judges)[subject.evaluator]
    found, unmeasured = disputed(subject, history)
    tries = subject.tries([one.case_id for one in found])
    if out is not None and found:
        answers = [ToLabel(d.case_id, run.id, run.name, tries[d.case_id].repeat) for d in found]
        write_sheet(out, answers, subject.criterion, named=several_names, is_sample=False)
    labelled = history.votes.judged.get(run.id, {})
    return Disagreements(
        run=run.id,
        criterion=criterion,
        evaluator=subject.evaluator.id,
        labelled=len(labelled),
        unmeasured=unmeasured,
        labellers=describe_labellers(pairs_of_labellers(history, ((run.id, c) for c in labelled))),
        cases=[
            Disagreement(
                case_id=one.case_id,
                repeat=tries[one.case_id].repeat or None,
                labels={name: label_text(label) for name, label in one.said.items()},
                labellers_differ=one.labellers_differ,
                tied=one.tied,
                judge_differs=one.judge_differs,
                judge=None if one.judge is None else value_text(one.judge, subject.criterion.kind),
            )
            for one in found
        ],
    )
