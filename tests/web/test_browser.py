import csv

from playwright.sync_api import expect

from web.browsers import press, shows
from web.support import BAD_FILE, EXAMPLE, EXPORTS, GATED, PAIR, TOKEN, started


def test_a_bad_file_is_replaced_without_choosing_the_rest_again(server, page):
    page.goto(server.address)
    for field, path in GATED.items():
        page.set_input_files(f"[name={field}]", path)
    bad = {"name": "bad.csv", "mimeType": "text/csv", "buffer": BAD_FILE}
    page.set_input_files("[name=candidate]", bad)
    press(page, "Compare")
    shows(page, "bad.csv, row 3")
    dropped = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "after.csv"));
            return transfer;
        }""",
        PAIR["candidate"].read_text(),
    )
    page.locator(".drop").last.dispatch_event("drop", {"dataTransfer": dropped})
    press(page, "Compare")
    shows(page, "Gate: BLOCK")
    assert "+0.022 [-0.013, +0.057]" in server.page(page.url).text


def test_an_option_that_a_refusal_names_is_unfolded(server, page):
    page.goto(server.address)
    page.set_input_files("[name=baseline]", EXPORTS / "promptfoo/two_prompts.json")
    press(page, "Compare")
    shows(page, "it holds several runs")
    expect(page.locator("[name=baseline_select]")).to_be_visible()


def test_a_rule_is_picked_downloaded_and_applied_to_stored_runs(server, page):
    runs = server.upload(PAIR).json()["runs"]
    page.goto(f"{server.address}/runs")
    for run in runs:
        page.check(f"[name={run['role']}][value={run['id']}]")
    page.select_option("[name=rule]", "non_inferiority")
    page.fill("[name=metric]", "faithfulness")
    page.fill("[name=amount]", "0.05")
    page.check("[name=trust_judge]")
    with page.expect_download() as download:
        press(page, "Download the rule as a policy")
    assert "margin: 0.05" in download.value.path().read_text()
    shows(page, "Stored runs")
    press(page, "Compare")
    shows(page, "Gate: ALLOW")


def test_upload_and_the_downloaded_report_need_no_javascript_or_network(server, browser, tmp_path):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(server.address)
        for field, path in GATED.items():
            page.set_input_files(f"[name={field}]", path)
        press(page, "Compare")
        with page.expect_download() as download:
            page.get_by_role("link", name="report.html").click()
        download.value.save_as(file := tmp_path / "report.html")
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        expect(page.locator(".interval").first).to_be_visible()
        assert requests == [file.as_uri()]
        dark, light = "rgb(17, 21, 28)", "rgb(255, 255, 255)"
        for media, background in (("screen", dark), ("print", light)):
            page.emulate_media(media=media, color_scheme="dark")
            expect(page.locator("body")).to_have_css("background-color", background)


def test_sign_in_label_by_keyboard_resume_validate_and_commit(page, folder, oloproof):
    with EXAMPLE["after.simulated-people.csv"].open() as file:
        keys = {row["case_id"]: "pf"[row["passed"] != "true"] for row in csv.DictReader(file)}

    def key_at(at, key=None):
        case = page.inner_text(f"[data-at='{at}'] h1")
        page.wait_for_load_state()
        page.keyboard.press(key or keys[case])

    (folder / "server").mkdir()
    with started(folder / "server", "--token", TOKEN) as server:
        page.goto(server.address)
        page.get_by_label("Access token").fill(TOKEN)
        press(page, "Sign in")
        press(page, "Try the example")
        shows(page, "Not yet known")
        report = page.url
        page.get_by_role("link", name="Label a blind sample").first.click()
        page.get_by_label("Your name").fill("simulation")
        press(page, "Start labelling")
        for at, key in ((0, "s"), (1, "b"), (0, None), (1, None)):
            key_at(at, key)
        shows(page, "2 of 60 labelled")

    with started(folder / "server", "--token", TOKEN) as restarted:
        page.goto(f"{restarted.address}/label")
        page.get_by_role("link", name="Resume").click()
        for at in range(2, 60):
            key_at(at)
        press(page, "Validate the judge")
        shows(page, "The judge is validated")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the judges file").click()
        download.value.save_as(folder / download.value.suggested_filename)
        page.goto(report.replace(server.address, restarted.address))
        shows(page, "Yes: it was validated")

    result = oloproof("scores", "import", *PAIR.values(), "--policy", GATED["policy"])
    assert "Yes: it was validated" in result.out
