"""Whether a new sample's portrait can be read like those of the reference, and why."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.som.batch import LEAST_LEVEL_R, LEAST_OVERLAP
from exprism.analysis.som.variation import Variation

COMPARABLE, UNUSUAL, NOT_COMPARABLE = VERDICTS = ("comparable", "unusual", "not comparable")
FEWEST_TO_JUDGE = 10
MOST_MISFIT = 1.5


def judge(checks: pd.DataFrame, variation: Variation, centred: bool, unit_problem: str) -> pd.DataFrame:
    rows = [_judge(row, variation, centred, unit_problem) for row in checks.itertuples()]
    return pd.DataFrame(rows, columns=["verdict", "reason"])


def _judge(sample: Any, variation: Variation, centred: bool, unit_problem: str) -> tuple[str, str]:
    if sample.genes_measured < LEAST_OVERLAP:
        return NOT_COMPARABLE, f"Only {sample.genes_measured:.0%} of the map's genes were measured."
    if sample.level_r < LEAST_LEVEL_R:
        return NOT_COMPARABLE, f"Its values look scrambled (ρ = {sample.level_r:.2f})."
    if unit_problem:
        return NOT_COMPARABLE, unit_problem
    if len(variation.misfits) < FEWEST_TO_JUDGE:
        return UNUSUAL, "The reference is too small to tell whether this sample is like it."
    if sample.misfit > MOST_MISFIT and not centred:
        return NOT_COMPARABLE, f"It misfits {sample.misfit:.1f} times as much as a reference sample."
    if np.mean(variation.extremities >= sample.extremity) < 0.05:
        return UNUSUAL, "It is more extreme than 95% of the reference."
    return COMPARABLE, f"It fits the reference (misfit {sample.misfit:.1f})."
