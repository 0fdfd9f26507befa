"""Simulated runs and labellers, driven through the command line."""

import csv
import json
import re
import shlex
from itertools import count
from pathlib import Path

JUDGES = Path("oloproof-judges.jsonl")


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def alternating(size=200):
    """Whether each case's answer is good: two in three are."""
    return {f"c{number:03}": number % 3 > 0 for number in range(size)}


def flipped(verdicts, cases):
    return verdicts | {case: not verdicts[case] for case in cases}


def verdict_rows(verdicts, criterion="ok", **columns):
    common = {"criterion": criterion, "judge": "simulated-judge", **columns}
    return [{"case_id": case, "passed": passed, **common} for case, passed in verdicts.items()]


def score_rows(scores, criterion="ok", **columns):
    common = {"criterion": criterion, "judge": "simulated-judge", **columns}
    scale = {"score_min": 0, "score_max": 1}
    return [{"case_id": case, "score": score, **scale, **common} for case, score in scores.items()]


def printed_commands(text):
    return re.findall(r"^ +oloproof (.+)$", text, re.MULTILINE)


class Project:
    def __init__(self, oloproof):
        self.oloproof, self._numbers = oloproof, count()

    def ok(self, *arguments):
        result = self.oloproof(*arguments)
        assert result.code == 0, result.err
        return result

    def json(self, *arguments):
        result = self.oloproof(*arguments, "--json")
        assert result.code != 2, result.err
        return json.loads(result.out)

    def add(self, name, rows):
        rows = verdict_rows(rows) if isinstance(rows, dict) else rows
        self.ok("scores", "import", write_rows(f"{name}.csv", rows))

    def export(self, *runs, size=60, criterion="ok"):
        sheet = f"sheet-{next(self._numbers)}.csv"
        self.ok(
            "labels", "export", *runs, "--criterion", criterion, "--sample", size, "--out", sheet
        )
        return read_rows(sheet)

    def order(self, run, size=200, criterion="ok"):
        return [row["case_id"] for row in self.export(run, size=size, criterion=criterion)]

    def submit(self, rows, *options, by="labeller-1"):
        return self.json("labels", "import", write_rows("filled.csv", rows), "--by", by, *options)

    def label(self, run, truth, by="labeller-1", column="passed", **sample):
        """Cases that `truth` lacks stay blank."""
        rows = self.export(run, **sample)
        return self.submit([row | {column: truth.get(row["case_id"])} for row in rows], by=by)

    def own(self, run, labels, criterion="ok"):
        """A team's own file, which says nothing of a sample."""
        rows = [{"case_id": case, "passed": passed} for case, passed in labels.items()]
        return self.submit(rows, "--run", run, "--criterion", criterion)

    def validate(self, criterion="ok", **policy):
        options = ["--policy", self.policy(**policy)] if policy else []
        return self.json("evaluators", "validate", criterion, "--by", "simulation", *options)

    def standing(self, criterion="ok", **policy):
        options = ["--policy", self.policy(**policy)] if policy else []
        listed = self.json("evaluators", "list", *options)
        return next(judge for judge in listed if judge["criterion"] == criterion)

    def policy(self, **settings):
        Path("policy.yaml").write_text(json.dumps(settings))
        return "policy.yaml"

    def decide(self, *runs, rule, **settings):
        policy = self.policy(rules=[{"id": "rule", "metric": "ok", **rule}], **settings)
        files = [f"{run}.csv" for run in runs]
        return self.json("scores", "import", *files, "--policy", policy)["decisions"][0]

    def follow(self, commands, truth):
        """Runs suggested commands as printed, labelling each sheet on the way."""
        assert commands
        for command in commands:
            words = shlex.split(
                command.removeprefix("oloproof ").replace("YOUR_NAME", "labeller-1")
            )
            result = self.oloproof(*words)
            assert result.code in ((0, 3) if "validate" in words else (0,)), result.err
            if "export" in words:
                sheet = words[words.index("--out") + 1]
                rows = read_rows(sheet)
                write_rows(sheet, [row | {"passed": truth[row["case_id"]]} for row in rows])
        return result
