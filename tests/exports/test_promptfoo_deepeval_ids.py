"""An export that the first release read rightly keeps its run id, and so its labels."""

import pytest

from exports.support import read

RUN_IDS = {
    "deepeval/after.json": "run_be4bea2591a10fca7089",
    "deepeval/before.json": "run_f2cc66eff65334326cec",
    "deepeval/before_old_bias_direction.json": "run_e6dcc3922b36751f9037",
    "deepeval/conversational_after.json": "run_31d5bd0ecf27e77337a2",
    "deepeval/conversational_before.json": "run_acc86085fb21f85dbc5b",
    "deepeval/unnamed_after.json": "run_a3ffb46adf2cbd31605d",
    "deepeval/unnamed_before.json": "run_7c42cdde67322474e414",
    "promptfoo/after.json": "run_cd8e4e4ce9f637133690",
    "promptfoo/after.jsonl": "run_cd8e4e4ce9f637133690",
    "promptfoo/before.json": "run_0505455ce5ab0d99853d",
    "promptfoo/before.jsonl": "run_0505455ce5ab0d99853d",
    "promptfoo/nodesc_after.json": "run_d9370d41c8d68b02703d",
    "promptfoo/nodesc_before.json": "run_cd09e54a8b3d0edfa1d0",
    "promptfoo/old_repeat.json": "run_88fdfd884111abb83f21",
    "misread/promptfoo_derived.json": "run_ed8c9b22299b8563910f",
    "misread/promptfoo_judge_down_after.json": "run_0e7836af6edcb78d1f25",
}


@pytest.mark.parametrize("name", RUN_IDS)
def test_the_run_id_is_the_released_one(name):
    assert read(name).id == RUN_IDS[name]
