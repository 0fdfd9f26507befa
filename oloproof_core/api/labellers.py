"""How often the people who labelled a judge's cases agree with each other."""

from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.labels.disagreement import pairs_of_labellers
from oloproof_core.report.label_results import Labellers
from oloproof_core.report.validation import describe_labellers


def labeller_agreement(judges: JudgesFile | None = DEFAULT_JUDGES) -> dict[str, Labellers]:
    """By evaluator id, wherever two people labelled one answer. It shows no judge's verdict."""
    found = {}
    for evaluator, history in Histories.read(judges).by_id.items():
        answers = ((run, case) for run, cases in history.votes.judged.items() for case in cases)
        if labellers := describe_labellers(pairs_of_labellers(history, answers)):
            found[evaluator] = labellers
    return found
