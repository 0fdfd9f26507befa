"""The check of an importer: valid rows, the tool's totals, stable ids and no content."""

import os
import pickle
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from oloproof_core.errors import OloproofError
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.reading import locate, read_run
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import Source
from oloproof_core.testing.verdicts import checking, require

_PRINT_RUN_ID = """
import pickle, sys
sys.path[:], job = pickle.load(sys.stdin.buffer)
from oloproof_core import read_run
path, importer, options = pickle.loads(job)
print(read_run(path, importer=importer, options=options).id)
"""


def check_importer(
    name: str,
    export: str | os.PathLike[str],
    *,
    marker: str | None,
    reordered: str | os.PathLike[str] | None = None,
    options: ImportOptions | None = None,
    totals: Collection[str] = (),
) -> Run:
    """Check an importer on a sample export, and return the run for your own assertions.

    Put `marker` in each prompt, answer and reason of the sample; give None for a format that has
    none. `reordered` holds the same results in another order, which exposes ids made of positions.
    Each total that the importer states must be reproduced, and it must state those of `totals`.
    """
    path = Path(export)
    with checking("importer", name) as plugin:
        run = read_run(path, importer=name, options=options)
        for criterion, reproduced in run.totals.items():
            why = run.left_out.get(criterion, criterion)
            require(reproduced, f"its rows do not give the tool's own total. {why}")
        for criterion in totals:
            require(
                criterion in run.totals,
                f"it does not check {criterion} against the tool's total. Call state_total.",
            )
        if plugin.implements("oloproof_recognise"):
            recognised = plugin.call("oloproof_recognise", bool, source=Source(path))
            require(recognised, "it does not recognise the sample.")
            # This fails if another importer claims the sample too.
            read_run(path, options=options)
        require(
            _id_in_another_process(path, name, options) == run.id,
            "its rows differ in another process. Make ids with hashed_id, never hash or uuid.",
        )
        if reordered is not None:
            require(
                read_run(reordered, importer=name, options=options).id == run.id,
                "its rows depend on the order of the cases. A position is no id.",
            )
        if marker is not None:
            places = locate(path, run.case_ids[:100], importer=name, options=options)
            for what, text in {
                "rows": run.to_frame().write_csv(),
                "run's name or tool": f"{run.name} {run.tool}",
                "notes": " ".join([*run.notes, *run.left_out.values(), *run.id_fields]),
                "places": str(places),
                "error messages": " ".join(_refusals_when_cut_short(path, name, options)),
            }.items():
                leaked = marker.casefold() in text.casefold()
                require(not leaked, f"marked content reached its {what}.")
    return run


def _id_in_another_process(path: Path, name: str, options: ImportOptions | None) -> str:
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    child = subprocess.run(
        [sys.executable, "-c", _PRINT_RUN_ID],
        input=pickle.dumps((sys.path, pickle.dumps((path, name, options)))),
        env=os.environ | {"PYTHONHASHSEED": seed},
        capture_output=True,
    )
    error = child.stderr.decode(errors="replace")
    require(child.returncode == 0, f"it fails in a fresh process:\n{error}")
    return child.stdout.split()[-1].decode()


def _refusals_when_cut_short(path: Path, name: str, options: ImportOptions | None) -> list[str]:
    whole, refusals = path.read_bytes() if path.is_file() else b"", []
    with TemporaryDirectory() as folder:
        for tenths in range(1, 10):
            (cut := Path(folder, path.name)).write_bytes(whole[: len(whole) * tenths // 10])
            try:
                read_run(Source(cut, path.name), importer=name, options=options)
            except OloproofError as error:
                refusals.append(str(error))
    return refusals
