"""From a Cox model's Schoenfeld residuals: where to start, whether it converged, and whether ratios hold."""

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.stats.p_values import two_sided_p
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.risk import RiskSets

_MOST_STEPS = 8


def converged(design: Array, coefficients: Array, risk: RiskSets) -> bool:
    """Whether one more Newton step would leave the coefficients be. Towards infinity, the steps stay long."""
    return bool((np.abs(_newton_step(design, coefficients, risk)) < 1e-4).all())


def starting_point(design: Array, risk: RiskSets) -> Array:
    """The coefficients, where plain Newton steps soon reach them, and otherwise zeros."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        step = _newton_step(design, coefficients, risk)
        coefficients += step / design.std(axis=0)
        if (np.abs(step) < 1e-6).all():
            return coefficients
    return np.zeros_like(coefficients)


def _newton_step(design: Array, coefficients: Array, risk: RiskSets) -> Array:
    """For standardised terms. NaN where there is none."""
    residuals, variances = _schoenfeld(design, coefficients, risk)
    try:
        return np.asarray(np.linalg.solve(variances.sum(axis=-1), residuals.sum(axis=-1)))
    except np.linalg.LinAlgError:
        return np.full(len(coefficients), np.nan)


def proportional_p(design: Array, coefficients: Array, patients: Patients) -> Array:
    """Grambsch and Therneau's score test of a trend in each coefficient, on the Kaplan-Meier time scale.

    lifelines takes the information to be the same at every event. This does not, and so equals `cox.zph`.
    """
    risk = patients.risk_sets()
    residuals, variances = _schoenfeld(design, coefficients, risk)
    trend = _share_failed(patients, risk)
    trend -= trend.mean()

    score = residuals @ trend
    cross = variances @ trend
    information = np.diag(variances @ trend**2 - cross @ np.linalg.solve(variances.sum(axis=-1), cross))
    return two_sided_p(score / np.sqrt(np.where(information > 1e-12, information, np.nan)))


def _schoenfeld(design: Array, coefficients: Array, risk: RiskSets) -> tuple[Array, Array]:
    """Each event's residuals and their variance, for standardised terms."""
    spread = design.std(axis=0)
    x = ((design - design.mean(axis=0)) / spread)[risk.order]
    weights = np.exp(x @ (coefficients * spread))

    def sums(values: Array) -> Array:
        """Weighted, over each event's risk set. Patients and events run along the last axis."""
        running = np.insert(np.cumsum(values * weights, axis=-1), 0, 0, axis=-1)
        share = risk.tie_share
        ends = (1 - share) * running[..., risk.at_risk] + share * running[..., risk.survivors]
        return np.asarray(ends - running[..., risk.starts])

    total = sums(np.ones(len(x)))
    means = sums(x.T) / total
    return x[risk.places].T - means, sums(x.T[:, None] * x.T) / total - means[:, None] * means


def _share_failed(patients: Patients, risk: RiskSets) -> Array:
    """One less the Kaplan-Meier estimate of all strata together, just before each event."""
    times, deaths = np.unique(patients.time[patients.event], return_counts=True)
    at_risk = patients.n - np.searchsorted(np.sort(patients.time), times)
    before = np.cumprod(np.r_[1, 1 - deaths / at_risk])
    return np.asarray(1 - before[np.searchsorted(times, patients.time[risk.order[risk.places]])])
