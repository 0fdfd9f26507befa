import json
from pathlib import Path

import pytest

from oloproof_core import ImportOptions, OloproofError, read_run
from oloproof_core.testing import check_importer

EXPORT = Path(__file__).with_name("export.json")


def with_trials(folder, change):
    export = json.loads(EXPORT.read_text())
    export["trials"] = change(export["trials"])
    (folder / "export.json").write_text(json.dumps(export))
    return folder / "export.json"


def test_it_conforms(tmp_path):
    reordered = with_trials(tmp_path, lambda trials: trials[2:] + trials[:2])
    run = check_importer("acme", EXPORT, marker="PRIVATE", reordered=reordered)
    assert set(run.criteria) == {"rudeness", "rudeness_passed", "word_overlap"}


def test_graders_become_judges_or_code():
    criteria = read_run(EXPORT).criteria
    assert criteria["rudeness"].better == "lower"
    assert criteria["rudeness_passed"].judges == (("acme-judge", "r4 threshold=0.3"),)
    assert criteria["word_overlap"].deterministic


def test_a_low_score_passes_where_lower_is_better():
    rows = read_run(EXPORT).to_frame().filter(case_id="refund", criterion="rudeness_passed")
    assert rows["passed"].to_list() == [True, False]


def test_a_crash_is_unscored_and_not_zero():
    rows = read_run(EXPORT).to_frame().filter(case_id="invoice", criterion="word_overlap")
    assert rows["score"].to_list() == [None]


def test_a_label_can_be_the_id():
    run = read_run(EXPORT, options=ImportOptions(case_id="ticket"))
    assert list(run.case_ids) == ["T-1", "T-2", "T-3"]


def test_a_malformed_export_is_refused_without_quoting_it(tmp_path):
    with pytest.raises(OloproofError, match="not an Acme Evals export") as refusal:
        read_run(with_trials(tmp_path, lambda trials: ["PRIVATE"]))
    assert "PRIVATE" not in str(refusal.value)
