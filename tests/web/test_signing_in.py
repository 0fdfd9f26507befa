import time

import pytest

from oloproof_plugins.web.access import COOKIE, Access
from web.browsers import press, shows
from web.support import AS_BROWSER, TOKEN

DAY = 24 * 3600


def status_with(locked, cookie):
    return locked.client.get("/runs", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code


@pytest.mark.parametrize(("days_old", "status"), [(0, 200), (29.9, 200), (30.1, 401)])
def test_a_cookie_ends_after_thirty_days_even_if_it_is_kept(locked, days_old, status):
    assert status_with(locked, Access(token=TOKEN).cookie(time.time() - days_old * DAY)) == status


def test_a_cookie_holds_only_for_its_own_end_and_token(locked):
    end, _, proof = Access(token=TOKEN).cookie(time.time() - 31 * DAY).partition(".")
    other = Access(token="an-earlier-token-for-tests").cookie(time.time())
    for cookie in (f"{int(end) + 9 * DAY}.{proof}", other, proof, "soon.x", "."):
        assert status_with(locked, cookie) == 401


def test_a_form_sent_while_signed_out_says_that_it_was_not_saved(locked):
    assert "not saved" in locked.client.post("/example", headers=AS_BROWSER).text


def test_without_a_token_there_is_nothing_to_sign_in_to(server):
    assert server.page("/sign-in").headers["Location"] == "/"
    assert "Sign out" not in server.page("/").text


def test_sign_in_with_a_pasted_space_and_out_again(locked, page):
    page.goto(f"{locked.address}/sign-in")
    page.get_by_label("Access token").fill(f" {TOKEN} ")
    press(page, "Sign in")
    shows(page, "Try the example")
    [cookie] = page.context.cookies()
    assert cookie["expires"] == pytest.approx(time.time() + 30 * DAY, abs=3600)
    press(page, "Sign out")
    shows(page, "Access token")
    assert page.goto(f"{locked.address}/runs").status == 401


def test_sign_in_and_out_in_firefox(locked, firefox):
    firefox.goto(f"{locked.address}/sign-in")
    firefox.fill("[name=token]", f"{TOKEN} ")
    firefox.press("Sign in")
    firefox.shows("Try the example")
    firefox.press("Sign out")
    firefox.shows("Access token")
    assert firefox.driver.get_cookie(COOKIE) is None
