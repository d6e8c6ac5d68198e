"""Whether each term of a Cox model keeps one hazard ratio through time."""

import math

import numpy as np

from exprism.analysis.stored import Array
from exprism.analysis.survival.risk import RiskSets


def proportional_p(design: Array, coefficients: Array, time: Array, event: Array) -> Array:
    """Grambsch and Therneau's score test of a trend in each coefficient, on the Kaplan-Meier time scale.

    lifelines takes the information to be the same at every event. This does not, and so equals `cox.zph`.
    """
    risk = RiskSets.of(time, event)
    spread = design.std(axis=0)
    x = ((design - design.mean(axis=0)) / spread)[risk.order]
    weights = np.exp(x @ (coefficients * spread))

    def sums(values: Array) -> Array:
        """Weighted, over each event's risk set. Patients and events run along the last axis."""
        running = np.insert(np.cumsum(values * weights, axis=-1), 0, 0, axis=-1)
        share = risk.tie_share
        return np.asarray((1 - share) * running[..., risk.at_risk] + share * running[..., risk.survivors])

    total = sums(np.ones(len(x)))
    means = sums(x.T) / total
    variances = sums(x.T[:, None] * x.T) / total - means[:, None] * means
    trend = _share_failed(risk)
    trend -= trend.mean()

    score = (x[risk.places].T - means) @ trend
    cross = variances @ trend
    information = np.diag(variances @ trend**2 - cross @ np.linalg.solve(variances.sum(axis=-1), cross))
    return np.array(
        [
            math.erfc(abs(u) / math.sqrt(2 * v)) if v > 1e-12 else np.nan
            for u, v in zip(score, information, strict=True)
        ]
    )


def _share_failed(risk: RiskSets) -> Array:
    """One less the Kaplan-Meier estimate, just before each event."""
    at_risk, first, which = np.unique(risk.at_risk, return_index=True, return_inverse=True)
    surviving = np.cumprod((risk.survivors[first] / at_risk)[::-1])[::-1]
    return np.asarray(1 - np.append(surviving[1:], 1)[which])
