"""Labelling and validating a judge that chooses between two answers."""

import pytest

import oloproof_core as core
from judges.support import write_rows

GAIN = {"kind": "superiority"}


def choices(pattern, size=600):
    words = {"c": "candidate", "b": "baseline", "t": "tie"}
    return {f"c{n:03}": words[pattern[n % len(pattern)]] for n in range(size)}


def add(project, *orders):
    common = {"criterion": "ok", "judge": "simulated-judge"}
    project.add(
        "run",
        [
            {"case_id": case, "preferred": word, "repeat": number, **common}
            for number, order in enumerate(orders)
            for case, word in order.items()
        ],
    )


def test_a_sound_judge_validates_and_its_gain_passes(project):
    people = choices("cccbt")
    add(project, people, people)
    assert list(project.export("run")[0])[-2:] == ["sample_size", "preferred"]
    project.label("run", people, column="preferred")
    measured = project.validate()["measurement"]
    assert (measured["kappa"], measured["sharpness"]["estimate"]) == (1, 1)
    assert project.decide("run", rule=GAIN)["state"] == "PASS"
    assert project.decide("run", rule=GAIN | {"basis": "people"})["support"] == 60


def test_it_is_measured_on_the_sign_of_its_mean_and_sharpness_on_the_mean(project):
    people = choices("cb")
    add(project, people, choices("t"))
    project.label("run", people, column="preferred")
    measured = project.validate()["measurement"]
    assert (measured["agreement"]["estimate"], measured["sharpness"]["estimate"]) == (1, 0.5)


@pytest.mark.parametrize("orders", [("c", "c"), ("c", "b")])
def test_a_judge_that_goes_by_side_or_position_does_not_validate(project, orders):
    add(project, *map(choices, orders))
    project.label("run", choices("c" * 9 + "b"), column="preferred", size=200)
    assert not project.validate()["validated"]


def test_a_lean_to_the_candidate_is_no_gain(project):
    add(project, choices("cccccbbbcb" * 2, 1000))
    project.label("run", choices("cccccbbbbb", 1000), column="preferred", size=150)
    assert project.validate()["validated"]
    assert project.decide("run", rule=GAIN)["reason"] == "judge_bias_could_change_outcome"
    assert "favours the candidate" in " ".join(
        project.ok("scores", "import", "run.csv").out.split()
    )


def test_three_different_choices_are_a_tie_and_not_their_middle(project):
    add(project, choices("c", 1))
    sample = core.LabelSample("run", "ok", 1)
    for word in ("candidate", "tie", "baseline"):
        sample.label(sample.answers[0], by=f"for-{word}", preferred=word)
    measured = project.validate()["measurement"]
    assert (measured["tied"], measured["agreement"]["estimate"]) == (1, 1)


@pytest.mark.parametrize("label", [{"passed": True}, {"score": 1}, {"preferred": "neither"}])
def test_other_labels_are_refused(project, label):
    add(project, choices("c", 5))
    sample = core.LabelSample("run", "ok", 1)
    with pytest.raises(core.OloproofError, match="candidate, baseline"):
        sample.label(sample.answers[0], by="x", **label)
    sheet = write_rows("l.csv", [{"case_id": "c000", **label}])
    result = project.oloproof("labels", "import", sheet, "--run", "run", "--criterion", "ok")
    assert result.code == 2 and "row 2" in result.err


def test_pandalm(project, real_data):
    folder = real_data / "pandalm"
    files, people = [folder / "gpt-3.5.csv", folder / "pandalm-7b.csv"], folder / "people.csv"
    ranking = core.compare_evaluators(files, labels=people, criterion="better_answer")
    assert [(round(one.estimate * one.scored), one.missing) for one in ranking.systems] == [
        (697, 25),
        (667, 0),
    ]
    project.ok("scores", "import", files[0])
    core.import_labels(people, run="gpt-3.5", criterion="better_answer")
    result = core.validate_evaluator("better_answer", by="simulation")
    assert result.measurement.agreement.estimate == 697 / 974
    assert [pair.agreed for pair in result.labellers.pairs] == [912, 928, 917]
