"""The peers, in an environment of their own, each comparing two scores files with its defaults."""

import subprocess
import sys
from pathlib import Path

_READ = """
import sys, pandas as pd
runs = [pd.read_csv(path) for path in sys.argv[1:]]
for run in runs:
    run["value"] = run.score.fillna(run.passed.astype(float))
"""
# These two need no pandas, so they are not made to wait for it.
_READ_PLAINLY = """
import collections, csv, sys
runs = [collections.defaultdict(dict) for _ in sys.argv[1:]]
for path, run in zip(sys.argv[1:], runs):
    for row in csv.DictReader(open(path)):
        run[row["criterion"]][row["case_id"]] = float(row["score"] or row["passed"] == "true")
"""
PEERS = {
    "evalstats": _READ
    + """
import evalstats
table = pd.concat(run.assign(prompt=str(i)) for i, run in enumerate(runs))
for _, rows in table.groupby("criterion"):
    scores = rows[["prompt", "case_id", "value"]].set_axis(["prompt", "item", "score"], axis=1)
    evalstats.compare(evalstats.load_from(scores.reset_index(drop=True)), factors="prompt")
""",
    "evalci": _READ
    + """
import evalci
for _, rows in runs[0].merge(runs[1], on=["case_id", "criterion"]).groupby("criterion"):
    evalci.compare(rows.value_y.to_numpy(), rows.value_x.to_numpy(), paired=True)
""",
    "statgate": _READ_PLAINLY
    + """
import statgate
for name in runs[0]:
    statgate.evaluate_gate(
        *([statgate.EvalRecord(case_id=case, score=value) for case, value in run[name].items()]
          for run in runs),
        statgate.GateSettings(),
    )
""",
    "deltagate": _READ_PLAINLY
    + """
import deltagate
for name, before in runs[0].items():
    deltagate.evaluate_comparison([runs[1][name][case] for case in before], list(before.values()))
""",
}

BARE_POLARS = """
import sys, polars as pl
a, b = (pl.read_csv(path, schema_overrides={"passed": pl.Boolean}) for path in sys.argv[1:])
value = lambda side: pl.col("score" + side).fill_null(pl.col("passed" + side))
pairs = a.join(b, on=["case_id", "criterion"])
print(pairs.group_by("criterion", (value("_right") - value("")).alias("change")).len())
"""


def peers_python(environment: Path) -> Path:
    python = environment / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS], check=True)
    return python
