"""Regenerates report.png: the top of the example's HTML report, as Chromium draws it."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from oloproof_core import compare

DOCS = Path(__file__).parent
EXAMPLE = DOCS.parent / "examples" / "second-opinion"
WIDTH, MARGIN = 960, 20


def draw(target: Path) -> None:
    runs = (EXAMPLE / "before.csv", EXAMPLE / "after.csv")
    report = compare(*runs, policy=EXAMPLE / "release.yaml", judges=None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"],
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 1000}, device_scale_factor=1.5)
        page.set_content(report.render("html"))
        bottom = page.evaluate("document.querySelector('#forest').getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN}
        page.screenshot(path=target, clip=clip)


if __name__ == "__main__":
    draw(DOCS / "report.png")
