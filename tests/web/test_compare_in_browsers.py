"""From dropped files to a verdict, in Chromium at a phone's width, and in Firefox."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from oloproof_plugins.web.samples import sample_tables
from web.browsers import press, shows
from web.support import BAD_FILE, EXPORTS, GATED, PAIR, scores, table


def give(page, field, *files):
    """Each file is a path, or a name and its bytes."""
    files = [(f.name, f.read_bytes()) if isinstance(f, Path) else f for f in files]
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files]
    page.locator(f"[name={field}]").last.set_input_files(chosen)


def drop(page, zone, *paths):
    """The first is the newest."""
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            files.forEach(([name, text], age) =>
                transfer.items.add(new File([text], name, { lastModified: 1000 - age })));
            return transfer;
        }""",
        [[path.name, path.read_text()] for path in paths],
    )
    page.locator(".dropzone").nth(zone).dispatch_event("drop", {"dataTransfer": transfer})


def compared(server, page, **files):
    page.goto(server.address)
    for field, file in files.items():
        give(page, field, file)
    press(page, "Compare")


def unfold(page, text):
    page.locator("summary", has_text=text).first.click()


def opened_rule(page, name):
    unfold(page, "Add a rule")
    page.click(f"#rule-{name} summary")
    return page.locator(f"#rule-{name}")


def downloaded(page, name):
    with page.expect_download() as download:
        page.locator(".share").get_by_text(name, exact=True).click()
    return download.value.path().read_text()


def test_a_bad_file_is_replaced_without_choosing_the_rest_again(server, page):
    compared(server, page, **GATED | {"candidate": ("bad.csv", BAD_FILE)})
    shows(page, "bad.csv, row 3")
    drop(page, 1, PAIR["candidate"])
    press(page, "Compare")
    shows(page, "Gate: BLOCK")
    assert "+0.022 [-0.013, +0.057]" in server.page(page.url).text
    assert "exit" not in page.inner_text("main")


def test_two_files_on_one_zone_are_shared_out_swapped_and_removed(server, page):
    page.goto(server.address)
    drop(page, 1, PAIR["candidate"], PAIR["baseline"])
    expect(page.locator(".items span")).to_have_text(["before.csv", "after.csv"])
    press(page, "Swap")
    press(page, "Compare")
    shows(page, "after → before")
    unfold(page, "Change the files")
    press(page, "Remove after.csv")
    press(page, "Compare")
    shows(page, "How it scored")
    expect(page.locator("h1")).to_have_text("before")


def test_a_file_that_is_mended_on_disk_is_chosen_again(server, page, tmp_path):
    page.goto(server.address)
    for content, text in ((BAD_FILE, "row 3"), (scores("mended", [True])[1], "How it scored")):
        (tmp_path / "scores.csv").write_bytes(content)
        with page.expect_file_chooser() as chooser:
            page.click("[name=baseline]")
        chooser.value.set_files(tmp_path / "scores.csv")
        press(page, "Compare")
        shows(page, text)


def test_a_chosen_policy_is_removed(server, page):
    page.goto(server.address)
    unfold(page, "A policy file")
    for field, file in GATED.items():
        give(page, field, file)
    press(page, "Remove release.yaml")
    press(page, "Compare")
    shows(page, "nothing is decided")


def test_a_rule_has_only_its_own_fields_and_the_real_criteria(server, page):
    compared(server, page, **PAIR)
    shows(page, "nothing is decided")
    assert "oloproof policy" not in page.inner_text("main")
    expect(opened_rule(page, "superiority").get_by_role("textbox")).to_have_count(0)
    expect(page.locator("#rule-superiority [name=lower_is_better]")).to_be_hidden()
    page.click("#rule-non_inferiority summary")
    rule = page.locator("#rule-non_inferiority")
    rule.get_by_label("Criterion").first.select_option("faithfulness")
    rule.get_by_label("Margin").fill("much")
    rule.get_by_role("button").click()
    shows(page, "The rule's 'margin': it must be a number")
    assert ", line" not in page.inner_text("main")
    rule.get_by_label("Margin").fill("5%")
    rule.get_by_role("button").click()
    shows(page, "Gate: BLOCK")
    page.get_by_label("Take the judge at its word").check()
    shows(page, "Gate: ALLOW")
    assert "margin: 5%" in downloaded(page, "policy.yaml")
    page.get_by_role("button", name="Remove the rule").click()
    shows(page, "nothing is decided")
    page.go_back()
    shows(page, "Gate: ALLOW")


def test_a_direction_is_asked_once_and_only_for_the_chosen_criterion(server, page):
    compared(server, page, baseline=table("a", toxic=True), candidate=table("b", toxic=False))
    rule = opened_rule(page, "superiority")
    for metric, questions, ticks in (("*", 1, 0), ("right", 0, 1), ("toxic", 1, 0)):
        rule.locator("[name=metric]").select_option(metric)
        expect(rule.locator("[name='better:toxic']:visible")).to_have_count(questions)
        expect(rule.locator("[name=lower_is_better]:visible")).to_have_count(ticks)
    press(page, "Add this rule")
    shows(page, 'Say which in the field "Which is better".')
    press(page, "Use the suggested rules")
    shows(page, "That is a guess from its name")


def test_a_table_is_corrected_and_its_rules_decide_alike_in_the_command(server, page, oloproof):
    name, content = table("old", "new")
    compared(server, page, baseline=(name, content))
    shows(page, "That is now filled in below")
    expect(page.locator("[name=system]")).to_have_value("model")
    press(page, "Compare")
    shows(page, "old → new")
    press(page, "Use the suggested rules")
    shows(page, "Gate: BLOCK")
    unfold(page, "Change the files")
    page.check("[name=tags][value=topic]")
    press(page, "Compare")
    shows(page, "Group by group")
    Path(name).write_bytes(content)
    Path("your-rules.yaml").write_text(downloaded(page, "policy.yaml"))
    flags = ["--select=old", "--select=new", "--by=topic", "--policy=your-rules.yaml", "--json"]
    command = json.loads(oloproof("scores", "import", name, *flags).out)
    shown = json.loads(downloaded(page, "report.json"))
    for part in ("gate", "decisions", "metrics"):
        assert shown[part] == command[part]
    page.locator("[name=by]").uncheck()
    expect(page.locator("#groups")).to_have_count(0)


def test_a_policy_added_on_the_report_reads_the_files_again(server, page):
    compared(server, page, baseline=table("only", stars=4))
    shows(page, "nothing is decided")
    unfold(page, "Add a policy file")
    policy = b"read: {scales: {stars: [1, 5]}}\nrules: [{id: r, metric: stars, min: 2}]"
    give(page, "policy", ("stars.yaml", policy))
    press(page, "Add this policy")
    shows(page, "stars (1 to 5)")
    shows(page, "The rules in stars.yaml")


def test_only_the_candidates_run_is_picked(server, page):
    exports = [EXPORTS / "promptfoo" / name for name in ("before.json", "two_prompts.json")]
    compared(server, page, **dict(zip(PAIR, exports, strict=True)))
    shows(page, "it holds several runs")
    page.fill(
        "[name=candidate_select]", page.locator("#systems option").last.get_attribute("value")
    )
    press(page, "Compare")
    shows(page, "How much changed")


def test_a_policy_too_long_for_a_link_keeps_its_downloads_and_forms(server, page):
    text = GATED["policy"].read_text() + f"\n# {os.urandom(8000).hex()}"
    compared(server, page, **PAIR, policy=("long.yaml", text.encode()))
    shows(page, "too long to travel in a link")
    assert downloaded(page, "policy.yaml") == text
    assert "BLOCK" in downloaded(page, "report.md")
    press(page, "Remove the policy long.yaml")
    shows(page, "can be shared")


def test_runs_are_searched_sorted_and_named_while_ticked(server, page):
    for count, name in enumerate(("sought-b", "sought-a", "sought-c"), 1):
        server.upload(
            {"baseline": scores("sought", [True] * count + [False] * 9)}, baseline_name=name
        )
    page.goto(f"{server.address}/runs")
    page.fill("#search", "SOUGHT")
    names = page.locator(".stored label:visible b")
    expect(names).to_have_text(["sought-c", "sought-a", "sought-b"])
    page.select_option("#order", "name")
    expect(names).to_have_text(["sought-a", "sought-b", "sought-c"])
    for name in ("sought-a", "sought-b"):
        page.get_by_label(name).check()
    page.fill("#search", "nothing like it")
    shows(page, "Baseline sought-b → candidate sought-a")
    page.get_by_label("Swap").check()
    press(page, "Compare")
    expect(page.locator("h1")).to_have_text("sought-a → sought-b")


@pytest.mark.parametrize(
    ("button", "text"), [("Rank them", "3 systems"), ("Show the trend", "3 runs")]
)
def test_one_table_of_systems_is_ranked_or_followed(server, page, button, text):
    page.goto(f"{server.address}/several")
    give(page, "files", table("small", "medium", "large"))
    press(page, button)
    shows(page, "Give 'model' in the field \"System\".")
    press(page, button)
    shows(page, text)
    page.select_option("[name=metric]", "latency_ms")
    page.wait_for_url("**?metric=latency_ms")
    page.reload()
    shows(page, text)
    assert "latency" in downloaded(page, "report.md")


def test_a_policy_added_to_a_trend_reads_the_files_again_and_keeps_the_criterion(server, page):
    page.goto(f"{server.address}/several")
    give(page, "files", *((f"{name}.csv", table(name, stars=4)[1]) for name in "abc"))
    press(page, "Show the trend")
    page.select_option("[name=metric]", "right")
    page.wait_for_url("**?metric=right")
    unfold(page, "Add a policy file")
    give(page, "policy", ("stars.yaml", b"read: {scales: {stars: [1, 5]}}"))
    press(page, "Add this policy")
    shows(page, "The settings in stars.yaml")
    expect(page.locator("select[name=metric]")).to_have_value("right")
    page.select_option("select[name=metric]", "stars")
    page.wait_for_url("**/trend/*?metric=stars")
    page.get_by_label("Remove the policy").click()
    shows(page, "Add a policy file")


def test_files_to_verdict_in_firefox(server, firefox, tmp_path):
    firefox.goto(server.address)
    for role, (name, text) in zip(PAIR, sample_tables().items(), strict=True):
        (tmp_path / name).write_text(text)
        firefox.fill(f"[name={role}]", tmp_path / name)
    firefox.click("#file-form .primary")
    firefox.shows("latency_ms (an amount)")
    firefox.press("Add a rule")
    firefox.press("It got better")
    firefox.select("#rule-superiority [name=metric]", "correct")
    firefox.click("#rule-superiority button")
    firefox.shows("Gate: BLOCK")
    firefox.click("[name=trust_judge]")
    firefox.shows("Gate: ALLOW")
    firefox.press("Change the files")
    firefox.click("[name=tags][value=topic]")
    firefox.press("Swap")
    firefox.click("#file-form .primary")
    firefox.shows("Group by group")
    firefox.shows("Gate: BLOCK")


def test_stored_runs_are_ranked_in_firefox(server, firefox):
    for name, passed in (("fox-old", False), ("fox-new", True)):
        server.upload({"baseline": scores("fox", [passed] * 30)}, baseline_name=name)
    firefox.goto(f"{server.address}/runs")
    firefox.fill("#search", "fox-")
    for name in ("fox-old", "fox-new"):
        firefox.click(f"[data-name={name}]")
    firefox.shows("Baseline fox-old → candidate fox-new")
    firefox.click("[value=ranking]")
    firefox.shows("2 systems on fox")
