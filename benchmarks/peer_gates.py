"""Other gates, with their defaults, on the same values. `pip install statgate deltagate` first."""

import deltagate
import numpy as np
import statgate
from statgate.sequential_runner import run_replay


def _records(values: np.ndarray) -> list[statgate.EvalRecord]:
    return [
        statgate.EvalRecord(case_id=f"q{case}", score=value, run_index=repeat)
        for (case, repeat), value in np.ndenumerate(values)
    ]


def statgate_verdict(before: np.ndarray, after: np.ndarray) -> str:
    """SHIP, BLOCK or INCONCLUSIVE. The permutations feed a p-value that the verdict ignores."""
    settings = statgate.GateSettings(seed=0, permutations=100)
    return str(statgate.evaluate_gate(_records(before), _records(after), settings).verdict)


def deltagate_finds_drop(before: np.ndarray, after: np.ndarray) -> bool:
    """The bootstrap is cut short, as the verdict ignores it."""
    means = [side.mean(axis=1).tolist() for side in (after, before)]
    report = deltagate.evaluate_comparison(*means, n_boot=100)
    return bool(report.significant and report.delta < 0)


def statgate_sequential(before: np.ndarray, after: np.ndarray, margin: float) -> tuple[str, int]:
    """The verdict and the cases that it used, taking them in the order given."""
    outcome = run_replay(
        _records(before),
        _records(after),
        statgate.GateSettings(margin=margin),
        statgate.SequentialSettings(max_cases=len(before)),
    )
    return str(outcome.verdict), outcome.pairs_used
