"""Runs each hosted recipe with its real SDK against a mock service on loopback."""

import csv
import importlib
import json
import logging
import os
import runpy
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from oloproof_core.cli import main

from .loopback import CONTENT, KEY, Server

RECIPES = Path(__file__).parents[2] / "recipes"
SETTINGS = ("BRAINTRUST_", "LANGSMITH_", "LANGCHAIN_", "LANGFUSE_", "OTEL_")
ENDPOINTS = """
    BRAINTRUST_APP_URL BRAINTRUST_APP_PUBLIC_URL BRAINTRUST_API_URL BRAINTRUST_PROXY_URL
    LANGSMITH_ENDPOINT LANGCHAIN_ENDPOINT LANGFUSE_BASE_URL LANGFUSE_HOST
    OTEL_EXPORTER_OTLP_ENDPOINT
"""
KEYS = "BRAINTRUST_API_KEY LANGSMITH_API_KEY LANGFUSE_PUBLIC_KEY LANGFUSE_SECRET_KEY"
TRACING = "LANGSMITH_TRACING LANGCHAIN_TRACING_V2 LANGFUSE_TRACING_ENABLED"


@pytest.fixture(scope="session")
def loopback_server(tmp_path_factory):
    """One address for the whole run, because the SDKs cache their settings."""
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(SETTINGS):
                patch.delenv(name)
        for names, value in [(ENDPOINTS, server.url), (KEYS, KEY), (TRACING, "false")]:
            for name in names.split():
                patch.setenv(name, value)
        patch.setenv("OTEL_SDK_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("LANGSMITH_CONFIG_FILE", str(tmp_path_factory.mktemp("profiles") / "none"))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def service(tool, loopback_server):
    pytest.importorskip(tool, reason=f"the {tool} SDK is not installed")
    loopback_server.service = importlib.import_module(f".mock_{tool}", __package__).Mock()
    yield loopback_server.service
    assert loopback_server.service.violations == []


@pytest.fixture
def waits(monkeypatch):
    """The seconds that a recipe asked to sleep for, which are skipped."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@dataclass
class Recipe:
    """Every run is checked for leaks, and every failure for what it leaves behind."""

    script: Path
    arguments: list
    out: Path
    capture: pytest.CaptureFixture
    own_process: bool = False
    messages: str = ""

    def run(self, *flags):
        command = [str(self.script), *self.arguments, str(self.out), *flags]
        if self.own_process:
            status = subprocess.run([sys.executable, *command], timeout=120).returncode
        else:
            with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
                patch.setattr(sys, "argv", command)
                runpy.run_path(command[0], run_name="__main__")
            status = stop.value.code
        output, self.messages = self.capture.readouterr()
        for text in [output.encode(), self.messages.encode(), *self.files().values()]:
            assert CONTENT.encode() not in text.upper()
            assert KEY[:5].encode() not in text
        return status

    def files(self):
        return {path: path.read_bytes() for path in self.out.parent.rglob("*") if path.is_file()}

    def rows(self, *flags):
        assert self.run(*flags) == 0, self.messages
        self.imported(self.out)
        with self.out.open(newline="") as file:
            return list(csv.DictReader(file))

    def imported(self, *arguments):
        """The exit status and report of `oloproof scores import`, which must take the files."""
        status = main(["scores", "import", *map(str, arguments), "--json"])
        output, errors = self.capture.readouterr()
        assert status != 2, errors
        return status, json.loads(output)

    def values(self, *flags):
        """Criterion → case → each repeat's score, 'pass', 'fail' or None."""
        found = {}
        for row in sorted(self.rows(*flags), key=lambda row: row.get("repeat", "")):
            verdict = {"true": "pass", "false": "fail"}.get(row.get("passed"))
            value = float(row["score"]) if row.get("score") else verdict
            found.setdefault(row["criterion"], {}).setdefault(row["case_id"], []).append(value)
        return found

    def column(self, name, *flags):
        return {row["criterion"]: row.get(name) or None for row in self.rows(*flags)}

    def scales(self, *flags):
        return {
            row["criterion"]: (float(row["score_min"]), float(row["score_max"]))
            for row in self.rows(*flags)
            if row.get("score_min")
        }

    def refusal(self, *flags):
        before = self.files()
        assert self.run(*flags) == 2
        assert self.files() == before
        (message,) = [line for line in self.messages.splitlines() if line.startswith("Error:")]
        assert all(line.startswith(("Note:", "Error:")) for line in self.messages.splitlines())
        return message


@pytest.fixture
def recipe(tool, service, tmp_path, capfd, monkeypatch, waits):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OLOPROOF_STORE", raising=False)
    script = RECIPES / f"{tool}_experiment.py"
    yield Recipe(script, list(service.arguments), tmp_path / "scores.csv", capfd)
    logging.disable(logging.NOTSET)
