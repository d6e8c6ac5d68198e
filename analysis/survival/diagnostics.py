"""Checks of a fitted Cox model: that it converged, and that each ratio holds through time."""

import math

import numpy as np

from exprism.analysis.stored import Array
from exprism.analysis.survival.risk import RiskSets


def converged(design: Array, coefficients: Array, time: Array, event: Array) -> bool:
    """Whether one more Newton step would leave the coefficients be. Towards infinity, the steps stay long."""
    residuals, variances = _schoenfeld(design, coefficients, RiskSets.of(time, event))
    try:
        step = np.linalg.solve(variances.sum(axis=-1), residuals.sum(axis=-1))
    except np.linalg.LinAlgError:
        return False
    return bool((np.abs(step) < 1e-4).all())


def proportional_p(design: Array, coefficients: Array, time: Array, event: Array) -> Array:
    """Grambsch and Therneau's score test of a trend in each coefficient, on the Kaplan-Meier time scale.

    lifelines takes the information to be the same at every event. This does not, and so equals `cox.zph`.
    """
    risk = RiskSets.of(time, event)
    residuals, variances = _schoenfeld(design, coefficients, risk)
    trend = _share_failed(risk)
    trend -= trend.mean()

    score = residuals @ trend
    cross = variances @ trend
    information = np.diag(variances @ trend**2 - cross @ np.linalg.solve(variances.sum(axis=-1), cross))
    return np.array(
        [
            math.erfc(abs(u) / math.sqrt(2 * v)) if v > 1e-12 else np.nan
            for u, v in zip(score, information, strict=True)
        ]
    )


def _schoenfeld(design: Array, coefficients: Array, risk: RiskSets) -> tuple[Array, Array]:
    """Each event's residuals and their variance, for standardised terms."""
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
    return x[risk.places].T - means, sums(x.T[:, None] * x.T) / total - means[:, None] * means


def _share_failed(risk: RiskSets) -> Array:
    """One less the Kaplan-Meier estimate, just before each event."""
    at_risk, first, which = np.unique(risk.at_risk, return_index=True, return_inverse=True)
    surviving = np.cumprod((risk.survivors[first] / at_risk)[::-1])[::-1]
    return np.asarray(1 - np.append(surviving[1:], 1)[which])
