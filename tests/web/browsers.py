"""Chromium through Playwright, and Firefox through Selenium. Neither reaches past loopback."""

from contextlib import contextmanager

from playwright.sync_api import expect
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PHONE = {"width": 340, "height": 700}
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}
_PATIENCE = 30
expect.set_options(timeout=1000 * _PATIENCE)


def shows(page, text):
    """The page has this text, and nothing on it makes it scroll sideways."""
    expect(page.locator("main")).to_contain_text(text, use_inner_text=True)
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


class Firefox:
    """The few things that tests do in Firefox. Each waits for its element."""

    def __init__(self, driver):
        self.driver = driver
        # An element that is found while the page changes is gone when it is read.
        self._wait = WebDriverWait(driver, _PATIENCE, 0.05, [WebDriverException])

    def goto(self, address):
        self.driver.get(address)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector, by=By.CSS_SELECTOR):
        """From the middle of the window, where no bar lies over it."""
        found = self.driver.find_element(by, selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        found.click()

    def fill(self, selector, *values):
        """Types text, or gives files to a file input."""
        self.find(selector).send_keys("\n".join(map(str, values)))

    def select(self, selector, value):
        Select(self.find(selector)).select_by_value(value)

    def press(self, name):
        """Clicks the button, link or summary whose text starts so."""
        path = f'(//button|//a|//summary)[starts-with(normalize-space(), "{name}")]'
        self.click(path, By.XPATH)

    def key(self, keys):
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    def shows(self, text):
        script = "return document.readyState == 'complete' && document.body.innerText || ''"
        self._wait.until(
            lambda driver: text in (driver.execute_script(script) or ""), f"no {text!r}"
        )


@contextmanager
def started_firefox(program, geckodriver):
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    for name, value in _FIREFOX_OFFLINE.items():
        options.set_preference(name, value)
    # Given both programs, Selenium downloads nothing and sends no statistics.
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        driver.implicitly_wait(_PATIENCE)
        yield Firefox(driver)
