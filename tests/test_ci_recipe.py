"""The steps of docs/ci.md, run in real git clones."""

import json
import os
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from test_docs import blocks

GITHUB, COMMENT, GITLAB = blocks("docs/ci.md", "yaml")
CASES = 1000


def step(workflow, name):
    (job,) = yaml.safe_load(workflow)["jobs"].values()
    return next(one["run"] for one in job["steps"] if one.get("name") == name)


def run(script, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", script]
    environment = os.environ | {"PATH": path} | variables
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def scores(passing, cases=range(CASES)):
    rows = (f"q{case},correct,{case < passing}\n" for case in cases)
    return "case_id,criterion,passed\n" + "".join(rows)


def policy(margin="5%", **settings):
    rule = {"id": "holds", "metric": "correct", "kind": "non_inferiority", "margin": margin}
    return json.dumps({"metrics": {"correct": {"deterministic": True}}, "rules": [rule]} | settings)


class Project:
    """A repository whose release passes 90% of its cases, and a contributor's fork of it."""

    def __init__(self, folder):
        self.folder, self.jobs = folder, 0
        self.git("init -b main upstream.git")
        files = {"evals/baseline.csv": scores(900), "evals/released.csv": scores(900)}
        files |= {"release.yaml": policy(), "oloproof-judges.jsonl": ""}
        self.commit("upstream.git", files | {"evals/gate.sh": blocks("docs/ci.md", "sh")[0]})
        self.git("clone upstream.git fork.git")

    def git(self, arguments):
        who = "-c user.name=ci -c user.email=ci@example.com -c commit.gpgsign=false"
        done = run(f"git {who} {arguments}", self.folder)
        assert done.returncode == 0, done.stderr

    def commit(self, repository, files):
        for name, text in files.items():
            (self.folder / repository / name).parent.mkdir(exist_ok=True)
            (self.folder / repository / name).write_text(text)
        self.git(f"-C {repository} add .")
        self.git(f"-C {repository} commit --allow-empty -m change")

    def gate(self, candidate, change=None, service="github"):
        """The exit status of a fork's pull request, checked out as that service does it."""
        self.commit("fork.git", change or {})
        self.jobs += 1
        self.runner = self.folder / f"runner{self.jobs}"
        if service == "github":
            self.git("-C upstream.git fetch ../fork.git +main:refs/pull/1/merge")
            self.git(f"init {self.runner.name}")
            inside = f"-C {self.runner.name}"
            self.git(f"{inside} remote add origin ../upstream.git")
            self.git(f"{inside} fetch --depth 1 origin refs/pull/1/merge")
            self.git(f"{inside} checkout FETCH_HEAD")
            script, variables = step(GITHUB, "Gate"), {"GITHUB_BASE_REF": "main"}
        else:
            self.git(f"clone --no-local --depth 1 fork.git {self.runner.name}")
            script = "\n".join(yaml.safe_load(GITLAB)["evaluation-gate"]["script"])
            variables = {
                "CI_SERVER_URL": "http://127.0.0.1",
                "CI_MERGE_REQUEST_PROJECT_URL": str(self.folder / "upstream"),
                "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            }
        (self.runner / "candidate.csv").write_text(candidate)
        return run(script, self.runner, **variables).returncode


@pytest.fixture
def project(folder, need_program):
    need_program("git")
    return Project(folder)


@pytest.mark.parametrize("workflow", [GITHUB, COMMENT], ids=["gate", "comment"])
def test_the_workflows_pass_actionlint(need_program, workflow):
    command = [need_program("actionlint"), "-"]
    done = subprocess.run(command, input=workflow, text=True, capture_output=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert "vars." not in workflow


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_a_fork_is_measured_against_the_target(project, service):
    assert project.gate(scores(900), service=service) == 0
    assert run(step(GITHUB, "Summary"), project.runner, GITHUB_STEP_SUMMARY="s.md").returncode == 0
    assert (project.runner / "s.md").read_text(encoding="utf-8").count("# Against") == 2
    lowered = dict.fromkeys(["evals/baseline.csv", "evals/released.csv"], scores(800))
    assert project.gate(scores(800), lowered, service) == 1


@pytest.mark.parametrize(
    "own", [policy("20%"), policy(exclude=[f"q{case}" for case in range(800, 900)])], ids=len
)
def test_a_change_cannot_loosen_its_own_gate(project, own):
    assert project.gate(scores(800), {"release.yaml": own}) == 1
    project.commit("upstream.git", {"release.yaml": own})
    assert project.gate(scores(800)) == 0


def test_a_change_can_tighten_its_own_gate(project):
    assert project.gate(scores(880), {"release.yaml": policy("1%")}) == 1


def test_eight_small_losses_add_up(project):
    merged = 900
    for _ in range(8):
        if project.gate(scores(merged - 20)) != 0:
            break
        merged -= 20
        project.commit("upstream.git", {"evals/baseline.csv": scores(merged)})
    assert merged == 880


def test_a_case_is_retired_in_two_changes(project):
    retired = {"release.yaml": policy(exclude=[f"q{case}" for case in range(80)])}
    without = scores(900, range(80, CASES))
    assert project.gate(without, retired) == 3
    assert project.gate(scores(900)) == 0
    project.commit("upstream.git", retired)
    assert project.gate(without) == 0


def test_a_change_cannot_validate_its_own_judge(example, project, oloproof):
    for line in "".join(blocks(example / "README.md", "sh")).splitlines():
        oloproof(*shlex.split(line)[1:])
    judged = Path("before.csv").read_text()
    files = dict.fromkeys(["evals/baseline.csv", "evals/released.csv"], judged)
    files["release.yaml"] = oloproof("policy", "suggest", "before.csv").out
    validated = {"oloproof-judges.jsonl": Path("oloproof-judges.jsonl").read_text()}
    project.commit("upstream.git", files)
    assert project.gate(judged, files | validated) == 3
    project.commit("upstream.git", validated)
    assert project.gate(judged) == 0


class GitHub(BaseHTTPRequestHandler):
    """The four calls of the REST API that the comment step makes."""

    def do_GET(self):
        url = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        if url.path == "/repos/team/app/pulls":
            pull = {"number": 7, "head": {"sha": self.server.head}}
            return self.answer([pull] * (query["head"] == "contributor:fix/a&b"))
        assert url.path == "/repos/team/app/issues/7/comments"
        size, page = int(query["per_page"]), int(query["page"])
        return self.answer(self.server.comments[size * (page - 1) : size * page])

    def do_POST(self):
        assert self.path == "/repos/team/app/issues/7/comments"
        comment = {"id": len(self.server.comments), "user": {"login": "github-actions[bot]"}}
        self.server.comments.append(comment | self.sent())
        self.answer(comment)

    def do_PATCH(self):
        number = int(self.path.removeprefix("/repos/team/app/issues/comments/"))
        self.server.comments[number] |= self.sent()
        self.answer({})

    def sent(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, body):
        self.send_response(200 if self.headers["Authorization"] == "Bearer made-up" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def test_one_comment_is_updated_in_place(folder, need_program):
    need_program("curl"), need_program("jq")
    people = [
        {"id": n, "user": {"login": "someone"}, "body": "<!-- oloproof -->"} for n in range(130)
    ]
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.comments = [dict(comment) for comment in people]
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def comment(sha, summary, head=None):
            job, server.head = folder / sha, head or sha
            job.mkdir()
            if summary:
                (job / "gate").mkdir()
                (job / "gate/summary.md").write_text(summary)
            done = run(
                step(COMMENT, "Comment"),
                job,
                GITHUB_API_URL=f"http://127.0.0.1:{server.server_port}",
                GITHUB_REPOSITORY="team/app",
                no_proxy="127.0.0.1",
                TOKEN="made-up",
                HEAD="contributor:fix/a&b",
                SHA=sha,
                RESULT="success" if summary else "failure",
            )
            assert (done.returncode, server.comments[:-1]) == (0, people), done.stderr
            return server.comments[-1]["body"]

        try:
            assert 'first "$(text)"' in comment("a1", 'first "$(text)"')
            assert len(comment("b2", "second " * 20_000)) < 65_536
            assert "second" in comment("c3", "overtaken", head="d4")
            assert comment("d4", None).endswith("d4: **failure**\n")
        finally:
            server.shutdown()
