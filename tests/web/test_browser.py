import csv

from playwright.sync_api import expect

from web.browsers import press, shows
from web.support import EXAMPLE, GATED, PAIR, TOKEN, started


def test_upload_and_the_downloaded_report_need_no_javascript_or_network(server, browser, tmp_path):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(server.address)
        for field, path in PAIR.items():
            page.set_input_files(f"[name={field}]", path)
        press(page, "Compare")
        press(page, "Use the suggested rules")
        page.get_by_label("Take the judge at its word").check()
        press(page, "Apply")
        expect(page.locator("main")).to_contain_text("Gate: ALLOW")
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
        page.evaluate("document.getAnimations().forEach((settling) => settling.finish())")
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
