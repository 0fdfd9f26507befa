"""A third party's rule gets a form of its own on a report's page."""

from reporters.support import Page
from web.support import PAIR, started

RULE = """
import enum
from pydantic import Field

class Mood(enum.Enum):
    strict = "strict"
    lenient = "lenient"

class Acme(Rule):
    '''It suits Acme.

    Does what
    Acme wants.
    '''

    mood: Mood
    code: str = Field(description="The ticket's number.")
    loud: bool = False
    sizes: list[int] = []

    def decide(self, evidence):
        return Ruling.failed("heard", f"{self.mood.value} {self.code} {self.loud} {self.sizes}")

@hookimpl
def oloproof_rule():
    return Acme
"""


def test_each_kind_of_option_is_asked_for_and_arrives(tmp_path, site, install, monkeypatch):
    install("rule", "acme", RULE)
    monkeypatch.setenv("PYTHONPATH", str(site))
    given = {"mood": "lenient", "code": "007", "loud": "true", "sizes": "1, 2"}
    fields = {f"option:{key}": value for key, value in given.items()}
    with started(tmp_path) as server:
        link = server.upload(PAIR).headers["Content-Location"]
        page = server.page(link).text
        form = Page(page.partition('id="rule-acme"')[2].split("</details>")[0])
        rule = {"rule": "acme", "metric": "faithfulness", "trust_judge": "true"}
        answer = server.client.post(f"{link}/add-rule", data=rule | fields).json()
    names = [control["name"] for tag in ("input", "select") for control in form.find(tag)]
    assert {name for name in names if name.startswith("option:")} == fields.keys()
    assert form.find("option", value="lenient")
    assert "<summary>It suits Acme</summary>" in page
    assert "Does what Acme wants." in form.text
    assert "The ticket's number." in form.text
    assert answer["decisions"][0]["explanation"] == "lenient 007 True [1, 2]"
