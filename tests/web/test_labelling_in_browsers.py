"""Labelling as people do it. Each test runs in Chromium at a phone's width, and in Firefox."""

import json
import time
from urllib.parse import urlencode

import polars as pl
import pytest
from playwright.sync_api import expect
from selenium import webdriver

from oloproof_core import LabelSample
from oloproof_plugins.web.access import COOKIE, Access
from web.browsers import shows
from web.support import TOKEN, scores

SETTLE = "document.getAnimations().forEach((settling) => settling.finish())"


def cookie(token):
    return {"name": COOKIE, "value": Access(token=token).cookie(time.time())}


class InChromium:
    """What these tests ask of the Firefox fixture, done by Playwright."""

    def __init__(self, page):
        self._page = page
        self.goto, self.click, self.js = page.goto, page.click, page.evaluate
        self.fill, self.reload, self.go_back = page.fill, page.reload, page.go_back
        self.select, self.key = page.select_option, page.keyboard.type

    def shows(self, text):
        shows(self._page, text)

    def press(self, name):
        self._page.locator("a, button").filter(has_text=name).first.click()

    def click_at(self, selector):
        """Where the element is, whatever takes the click."""
        self._page.click(selector, force=True)

    def sign_in_with(self, token):
        self._page.context.add_cookies([cookie(token) | {"domain": "127.0.0.1", "path": "/"}])


class InFirefox:
    def __init__(self, firefox):
        self._firefox = firefox
        self.reload, self.go_back = firefox.driver.refresh, firefox.driver.back

    def __getattr__(self, name):
        return getattr(self._firefox, name)

    def js(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def click_at(self, selector):
        webdriver.ActionChains(self.driver, 0).click(self.find(selector)).perform()

    def key(self, keys):
        self._firefox.key(keys.replace("\n", webdriver.Keys.ENTER))

    def sign_in_with(self, token):
        self.driver.add_cookie(cookie(token))


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        return InChromium(request.getfixturevalue("page"))
    return InFirefox(request.getfixturevalue("firefox"))


class Task:
    """A criterion of one test's own on a server, and simulated colleagues to label it."""

    def __init__(self, server, criterion):
        self.server, self.criterion = server, criterion
        self.judges = server.folder / "oloproof-judges.jsonl"

    def upload(self, passed=(True, False) * 3, **columns):
        file = scores(self.criterion, passed, **{"judge": "simulated"} | columns)
        report = self.server.upload({"baseline": file}, {"Authorization": f"Bearer {TOKEN}"})
        self.run = report.json()["runs"][0]["id"]
        return self.run

    def sample(self, size):
        store = self.server.folder / ".oloproof"
        return LabelSample(self.run, self.criterion, size, store=store, judges=self.judges)

    def label(self, size, by, verdicts):
        sample = self.sample(size)
        for answer, passed in zip(sample.answers, verdicts, strict=False):
            sample.label(answer, by=by, passed=passed)

    def said(self, size, by="a"):
        return {a.case_id: label for a, label in self.sample(size).progress(by).own.items()}

    def address(self, size, **choices):
        sitting = {"run": self.run, "criterion": self.criterion, "size": size, "by": "a"}
        return f"{self.server.address}/label/cases?{urlencode(sitting | choices)}"

    def attempts(self):
        evaluator, lines = self.sample(1).evaluator, self.judges.read_text().splitlines()
        return sum(e["evaluator"] == evaluator and "validated" in e for e in map(json.loads, lines))


@pytest.fixture
def task(server, request):
    return Task(server, f"{request.node.originalname[5:30]}_{request.node.callspec.id}")


def case(tab):
    return tab.js("document.querySelector('h1').textContent")


def chosen(tab):
    return tab.js("Object.fromEntries(new FormData(document.querySelector('#sitting')))")


def answer(tab, keys, then):
    tab.js(SETTLE)
    tab.key(keys)
    tab.shows(then)


def follow(tab, name, then):
    tab.js(SETTLE)
    tab.press(name)
    tab.shows(then)


def test_back_corrects_ones_own_case_and_never_a_colleagues(tab, task):
    task.upload()
    task.label(6, "colleague", [True])
    tab.goto(task.address(6))
    assert not tab.js("document.querySelector('[aria-keyshortcuts=b]')")
    mine = case(tab)
    answer(tab, "p", f"Saved pass for {mine}.")
    answer(tab, "b", "You said pass.")
    assert case(tab) == mine
    answer(tab, "f", f"Saved fail for {mine}.")
    tab.shows("2 of 6 labelled, 1 by you")
    assert {key: label.passed for key, label in task.said(6).items()} == {mine: False}
    assert mine not in task.said(6, "colleague")
    tab.go_back()
    tab.shows("You said fail.")


def test_ties_and_second_opinions_are_offered_at_the_end(tab, task):
    task.upload()
    task.label(3, "first", [True, True, True])
    task.label(3, "second", [True, False])
    tab.goto(task.address(3))
    follow(tab, "Settle the ties", "1 tie to settle")
    assert case(tab) == task.sample(3).case_ids[1]
    answer(tab, "f", "All 3 are labelled")
    follow(tab, "Give a second opinion on 2", "1 of 3 labelled by you")
    answer(tab, "p", "2 of 3 labelled by you")
    answer(tab, "p", "All 3 are labelled")
    follow(tab, "Validate the judge", "Labellers agree with each other")


def test_a_second_click_a_quarter_second_later_labels_nothing(tab, task):
    task.upload()
    tab.goto(task.address(6))
    follow(tab, "✓ Pass", "1 of 6 labelled")
    tab.js("document.getAnimations().forEach((a) => { a.pause(); a.currentTime = 250; })")
    tab.click_at("[value=pass]")
    tab.key("p")
    unseen = case(tab)
    answer(tab, "s", f"Skipped {unseen}.")
    assert len(task.said(6)) == 1


def test_a_score_with_a_comma_is_saved_and_shown_again(tab, task):
    task.upload([None] * 3, score=[1, 5, 9], score_min=0, score_max=10)
    tab.goto(task.address(3))
    answer(tab, "0,5\n", "Saved 0.5 for")
    answer(tab, "b", "You said 0.5.")
    answer(tab, "11\n", "Not saved")
    assert [label.score for label in task.said(3).values()] == [0.5]


def test_preferences_have_their_own_keys_and_table(tab, task):
    rows = {"case_id": list("xyz"), "preferred": ["candidate", "tie", "baseline"]}
    file = pl.DataFrame(rows | {"criterion": task.criterion, "judge": "simulated"}).write_csv()
    task.run = task.server.upload({"baseline": ("p.csv", file.encode())}).json()["runs"][0]["id"]
    tab.goto(task.address(3))
    answer(tab, "c", "Saved candidate")
    answer(tab, "u", "You said candidate.")
    answer(tab, "b", "Saved baseline")
    answer(tab, "t", "Saved tie")
    follow(tab, "Candidate", "All 3 are labelled")
    assert [label.preferred for label in task.said(3).values()] == ["baseline", "tie", "candidate"]
    follow(tab, "Validate the judge", "People: baseline")


def test_label_more_cases_keeps_the_run_and_the_size(tab, task):
    task.upload([number % 2 == 0 for number in range(200)])
    task.label(8, "a", [int(case[5:]) % 2 == 0 for case in task.sample(8).case_ids])
    address, run, evaluator = task.address(8), task.run, task.sample(8).evaluator
    task.upload(judge="a later version")
    tab.goto(address)
    follow(tab, "Validate the judge", "extend the sample")
    advice = tab.js("document.body.innerText")
    follow(tab, "Label more cases", "Number of cases")
    wanted = chosen(tab)
    assert (wanted["run"], wanted["criterion"]) == (run, task.criterion)
    assert f"about {wanted['size']} cases" in advice
    tab.goto(f"{task.server.address}/judges")
    tab.click(f"#{evaluator} small a")
    tab.shows("Number of cases")
    assert chosen(tab) == wanted


def test_only_the_chosen_runs_criteria_are_offered(tab, task):
    other = Task(task.server, f"not_{task.criterion}")
    task.upload()
    other.upload()
    tab.goto(f"{task.server.address}/label")
    assert chosen(tab)["criterion"] == other.criterion
    tab.select("[name=run]", task.run)
    assert chosen(tab)["criterion"] == task.criterion


def test_a_larger_open_sample_is_named_before_and_after(tab, task):
    task.upload()
    tab.goto(task.address(6))
    tab.shows("Your first label opens a sample of 6 cases")
    answer(tab, "p", "1 of 6 labelled")
    tab.goto(task.address(2))
    tab.shows("A sample of 6 is open too. Its 5 blanks")
    answer(tab, "p", "These 2 are labelled, but a larger sample is not")
    follow(tab, "Go to that sample", "Number of cases")
    assert chosen(tab)["size"] == "6"


def test_two_runs_of_one_name_are_told_apart(tab, task):
    first, second = task.upload(), task.upload([False] * 6)
    tab.goto(task.address(2, run=first, other_run=second))
    tab.shows("in the first run scores")
    tab.shows(first[:12])
    answer(tab, "p", "in the second run scores")
    tab.shows(second[:12])


def test_validating_warns_in_mid_sample_and_a_reload_records_nothing(tab, task):
    task.upload()
    task.label(3, "a", [True, True])
    tab.goto(task.address(3, at=3))
    follow(tab, "Validate the judge", "no longer labelling blind")
    assert task.attempts() == 0
    tab.click("[name=unfinished]")
    follow(tab, "Validate the judge", "The judge is not validated")
    tab.reload()
    tab.shows("Kappa")
    assert task.attempts() == 1
    follow(tab, "Download the judges file", "holds the judge's verdict on each case")
    task.label(3, "a", [False, True, True])
    tab.goto(task.address(3))
    follow(tab, "Validate the judge", "1 label changed after the judge was measured")


def test_a_label_after_the_token_changes_is_not_lost_in_silence(tab, task, locked):
    task = Task(locked, task.criterion)
    task.upload()
    tab.goto(f"{locked.address}/sign-in")
    tab.sign_in_with(TOKEN)
    tab.goto(task.address(6))
    waiting = case(tab)
    tab.sign_in_with("the-token-before-it-changed")
    answer(tab, "p", "Not saved: you were signed out")
    follow(tab, "Sign in and come back", "Access token")
    tab.fill("[name=token]", TOKEN)
    follow(tab, "Sign in", "0 of 6 labelled")
    answer(tab, "p", f"Saved pass for {waiting}.")
    tab.sign_in_with("the-token-before-it-changed")


def test_a_label_that_never_arrives_can_be_given_again(page, server):
    tab, task = InChromium(page), Task(server, "unsent")
    task.upload()
    tab.goto(task.address(6))
    waiting = case(tab)
    page.route("**/label/cases?*", lambda route: route.abort(), times=1)
    answer(tab, "p", "The server did not answer")
    answer(tab, "p", f"Saved pass for {waiting}.")


def test_labelling_needs_no_javascript(browser, server):
    (task := Task(server, "unscripted")).upload()
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(task.address(1))
        page.click("[value=fail]")
        expect(page.locator("main")).to_contain_text("Saved fail")
