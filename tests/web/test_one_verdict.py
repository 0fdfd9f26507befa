"""The command, Python and the web page give one verdict, whatever else the store holds."""

import json
import random
import zlib
from base64 import urlsafe_b64encode
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from oloproof_core import Entry, RunStore, compare, hashed_id, read_run, registry, write_scores
from reporters.support import Page
from web.support import EXPORTS, GATED, PAIR

RULES = [
    {"kind": "superiority"},
    {"kind": "non_inferiority", "margin": 0.3},
    {"min": 0.5},
    {"max_failures": 12},
]


def verdict(report):
    decisions = [(d["rule"], d["state"], d["reason"]) for d in report["decisions"]]
    return report["gate"], decisions, report["metrics"], [run["id"] for run in report["runs"]]


def generated(dice, criterion):
    cases, tries, rate = dice.randint(30, 60), dice.randint(1, 2), dice.uniform(0.5, 0.9)
    return [
        [
            {
                "case_id": f"c{case}",
                "criterion": criterion,
                "repeat": attempt,
                "passed": None if dice.random() < 0.02 else dice.random() < rate + gain,
                "cluster": f"g{case // 2}" if case < 10 else "NA",
            }
            for case in range(cases)
            for attempt in range(tries)
        ]
        for gain in (0, dice.choice([-0.4, 0, 0.3]))
    ]


def by_code(run, name):
    criteria = {key: replace(c, deterministic=True) for key, c in run.criteria.items()}
    rubrics = pl.Series([hashed_id(name)] * len(run.rows.value))
    return replace(run, name=name, criteria=criteria, rubrics=rubrics, notes=("Another import.",))


def test_every_interface_gives_one_verdict(server, oloproof):
    outcomes, store = set(), str(server.folder / ".oloproof")
    for seed in range(16):
        dice, criterion = random.Random(seed), f"agreed_{seed}"
        sides = generated(dice, criterion)
        policies = [
            {
                "require_validated_evaluators": dice.random() < 0.3,
                "rules": [{"id": f"rule-{n}", "metric": criterion, **dice.choice(RULES)}],
            }
            for n in range(dice.randint(1, 2))
        ]
        expected = verdict(compare(*sides, policy=policies, judges=None).model_dump(mode="json"))
        outcomes.add(expected[0]["outcome"])

        files = [Path(f"{role}-{seed}.csv") for role in PAIR]
        for file, rows in zip(files, sides, strict=True):
            pl.DataFrame(dice.sample(rows, len(rows))).write_csv(file)
        rule_files = [Path(f"policy-{n}.yaml") for n in range(len(policies))]
        for file, policy in zip(rule_files, policies, strict=True):
            file.write_text(json.dumps(policy))
        others = [by_code(read_run(file), f"other-{file.stem}") for file in files]
        if dice.random() < 0.5:
            RunStore(store).save(*others)
        fields = [*zip(PAIR, files, strict=True), *(("policy", file) for file in rule_files)]
        uploads = [(field, (file.name, file.read_bytes())) for field, file in fields]
        answer = server.client.post("/reports", files=uploads)
        RunStore(store).save(*others)

        flags = ["--json", "--store", store, *(f"--policy={file}" for file in rule_files)]
        stored = oloproof("scores", "compare", *(file.stem for file in files), *flags)
        imported = oloproof("scores", "import", *files, *flags)
        linked = server.client.get(answer.headers["Content-Location"])
        for text in (answer.text, linked.text, stored.out, imported.out):
            assert verdict(json.loads(text)) == expected, seed
        assert stored.code == imported.code == expected[0]["exit_code"]
    assert outcomes == {"ALLOW", "BLOCK"}


def test_a_raw_export_does_not_change_the_verdict_on_its_converted_file(server, folder):
    raw = {
        role: next(EXPORTS.glob(f"lm_eval/{name}/samples_support_gen_*"))
        for role, name in zip(PAIR, ("before", "after"), strict=True)
    }
    for role, export in raw.items():
        write_scores(read_run(export), f"{role}.csv")
    rule = {"rule": "non_inferiority", "amount": "0.95"}
    converted = server.upload({role: Path(f"{role}.csv") for role in PAIR}, **rule)
    fresh = server.upload(raw, **rule)
    assert [answer.json()["gate"]["outcome"] for answer in (converted, fresh)] == ["BLOCK", "ALLOW"]
    for answer in (converted, fresh):
        assert server.client.get(answer.headers["Content-Location"]).json() == answer.json()
    choices = {role: RunStore.reference(read_run(f"{role}.csv")) for role in PAIR}
    assert server.client.post("/runs", data=choices | rule).json()["gate"]["outcome"] == "BLOCK"


def test_comparing_from_runs_keeps_each_imports_notes(server):
    plain = read_run([{"case_id": "a", "criterion": "noted", "passed": True}])
    noted = replace(plain, notes=("Left out bleu.",))
    for run in (plain, noted):
        RunStore(server.folder / ".oloproof").save(run)
    page = Page(server.page("/runs").text)
    for choice, run in ((plain.id, plain), (RunStore.reference(noted), noted)):
        assert page.find("input", name="run", value=choice)
        answer = server.client.post("/runs", data={"candidate": choice})
        assert answer.json()["notes"] == list(run.notes)


def test_a_link_of_the_first_release_keeps_its_verdict(server):
    run = read_run([{"case_id": "a", "criterion": "early", "passed": True}], name="early")
    memory = RunStore("memory")
    memory.save(run)
    # The first release stored what `runs list --json` shows, and no more.
    entry = Entry(run.id, "0", memory.find("early").model_dump_json())
    location = server.folder / ".oloproof"
    backend = registry.load("store", "sqlite").hooks.oloproof_store(url=f"sqlite:///{location}")
    backend.save([(entry, memory._backend.load(run.id))])
    RunStore(location).save(by_code(run, "early"))
    packed = zlib.compress(json.dumps([[[run.id, "early", ["A note."]]], None]).encode())
    report = server.client.get(f"/reports/{urlsafe_b64encode(packed).decode().rstrip('=')}").json()
    assert (report["notes"], report["judges"][0]["status"]) == (["A note."], "unchecked")


def test_a_downloaded_report_names_pages_and_its_json_keeps_the_commands(server):
    answer = server.upload(GATED)
    for file in ("report.html", "report.md"):
        text = server.client.get(f"{answer.headers['Content-Location']}/{file}").text
        assert "On the Label page" in text
        assert "oloproof labels" not in text
    assert answer.json()["judges"][0]["commands"][0].startswith("oloproof labels export")


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        (PAIR, {"rule": "superiority", "amount": "5%"}, "takes no amount"),
        (PAIR, {"rule": "min", "amount": "0.5", "rule_options": "min: 0.1"}, "once"),
        (PAIR, {"judge": "gpt"}, "(judge) has no effect"),
        (PAIR, {"scale": "faithfulness 0 1\nfaithfulness 0 5"}, "two scales"),
        (PAIR, {"free_text": "drop"}, "hash or keep"),
        ({"candidate": PAIR["candidate"]}, {"baseline_name": "v1"}, "a name and no file"),
    ],
)
def test_a_field_that_cannot_apply_is_refused(server, files, fields, message):
    assert message in server.upload(files, **fields).json()["error"]


def test_a_query_field_given_twice_is_refused(server):
    answer = server.client.get("/policy?rule=min&metric=m&amount=0.9&amount=0.1")
    assert (answer.status_code, "given twice" in answer.json()["error"]) == (400, True)


def test_the_form_says_what_to_do_with_a_question(server):
    file = {"candidate": ("q.csv", b"case_id,criterion,passed\nWhy zebras?,asked,true\n")}
    assert "'hash' in the field" in server.upload(file).json()["error"]
    hashed = server.upload(file, free_text="hash")
    assert (hashed.status_code, "zebras" in hashed.text) == (200, False)
