"""Simulated small suites: mostly steady cases, some hopeless, and some flaky."""

import numpy as np
import polars as pl


def chances(dice: np.random.Generator, cases: int) -> np.ndarray:
    """70% of cases pass with chance 0.99, 10% with 0.02, and the rest one from Beta(2, 1.5)."""
    steady, hopeless = round(0.7 * cases), round(0.1 * cases)
    flaky = dice.beta(2, 1.5, cases - steady - hopeless)
    return np.concatenate([np.full(steady, 0.99), np.full(hopeless, 0.02), flaky])


def spread_drop(before: np.ndarray, drop: float = 0.1) -> np.ndarray:
    return before * (1 - drop / before.mean())


def broken(before: np.ndarray, drop: float = 0.1) -> np.ndarray:
    return np.where(np.arange(len(before)) < round(drop * len(before)), 0, before)


def tried(dice: np.random.Generator, chance: np.ndarray, tries: int, together: int = 1):
    """Verdicts, a row for each case. So many neighbours share their luck in each try."""
    luck = dice.random((-(-len(chance) // together), tries)).repeat(together, axis=0)
    return (luck[: len(chance)] < chance[:, None]).astype(float)


def frame(values: np.ndarray, name: str = "m", scale=None, **of_case: np.ndarray) -> pl.DataFrame:
    """A scores table of verdicts, or of values on a scale. NaN is unscored."""
    case, repeat = np.divmod(np.arange(values.size), values.shape[1])
    columns = {key: np.asarray(column)[case] for key, column in of_case.items()}
    table = pl.DataFrame(
        {"case_id": case, "repeat": repeat, "value": values.ravel(), **columns}, nan_to_null=True
    ).with_columns(pl.format("q{}", "case_id").alias("case_id"), criterion=pl.lit(name))
    if scale is None:
        return table.with_columns(passed=pl.col("value") > 0).drop("value")
    return table.rename({"value": "score"}).with_columns(
        score_min=pl.lit(float(scale[0])), score_max=pl.lit(float(scale[1]))
    )


def policy(rule: dict, **settings: object) -> dict:
    rules = [{"id": "rule", "metric": "m", **rule}]
    return {"require_validated_evaluators": False, "rules": rules, **settings}
