"""How often the interval of the best of many scores holds that score's true hazard ratio. Simulated."""

import numpy as np
import pandas as pd
from common import report

from exprism.analysis.stats.p_values import ORDINARY_CRITICAL
from exprism.analysis.survival import OutcomeSettings, compare_score, select_patients
from exprism.analysis.survival.screening import cox_z

PATIENTS, SCORES, TRIALS = 200, 30, 400


def errors_off(ratio: float, rng: np.random.Generator) -> tuple[float, float]:
    """Only the first score's upper half has this hazard ratio. Gives the miss and the margin, in errors."""
    scores = rng.normal(size=(PATIENTS, SCORES))
    high = scores > np.median(scores, axis=0)
    death, leaving = rng.exponential(1500 / ratio ** high[:, 0]), rng.uniform(100, 3000, PATIENTS)
    samples = pd.DataFrame({"os_days": np.minimum(death, leaving), "os_event": (death < leaving) * 1.0})
    patients = select_patients(samples, OutcomeSettings())
    best = np.abs(cox_z(high.T.astype(float), patients)).argmax()
    found = compare_score(samples, patients, scores[:, best], family=scores)
    error = np.log(found.groups["upper"].iloc[1] / found.hazard_ratio) / found.critical
    return abs(np.log(found.hazard_ratio / (1 if best else ratio))) / error, found.critical


def main() -> None:
    rng = np.random.default_rng(0)
    for ratio in (1, 1.5, 2.5):
        misses, margins = np.transpose([errors_off(ratio, rng) for _ in range(TRIALS)])
        held = f"{np.mean(misses <= margins):.1%}; {np.mean(misses <= ORDINARY_CRITICAL):.1%}"
        report(f"One true ratio of {ratio}: widened; ordinary", held)


if __name__ == "__main__":
    main()
