"""Many scores against survival at once, corrected for their number."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array, Stored
from exprism.analysis.core.strata import centred_within, shuffles
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.max_t import precision_for
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.permutation import PERMUTATIONS, rejection_threshold

_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Screen(Stored):
    z: Array
    """The Cox score over its standard deviation under shuffling. Positive is worse; NaN lacks a value."""
    p_value: Array
    """Against the largest |z| of any feature in each shuffle."""
    threshold: float
    """Beyond this |z|, p is `LEVEL` or less."""


def screen(scores: Array, patients: Patients, seed: int = 0) -> Screen:
    """Cox's score test of each row of features x cohort samples: its product with martingale residuals."""
    patients.require_events("A prognostic screen")
    risk = patients.risk_sets()
    orders = shuffles(patients.n, PERMUTATIONS, np.random.default_rng(seed), risk.strata)
    residuals = risk.martingale_residuals()
    outcomes = np.vstack([residuals, residuals[orders]], dtype=precision_for(patients.n))

    z, largest = np.empty(len(scores)), np.zeros(PERMUTATIONS)
    for start in range(0, len(scores), _BLOCK):
        block = scores[start : start + _BLOCK].take(patients.positions[risk.order], axis=1).astype(float)
        complete = np.asarray(np.isfinite(block).all(axis=1))
        scaled = _scaled(np.where(complete[:, None], block, 0), residuals, risk.strata)
        products = scaled.astype(outcomes.dtype) @ outcomes.T
        z[start : start + _BLOCK] = np.where(complete, products[:, 0], np.nan)
        largest = np.maximum(largest, np.abs(products[:, 1:]).max(axis=0))
    p_value = np.where(np.isnan(z), np.nan, permutation_p(np.abs(z), largest))
    return Screen(z, p_value, rejection_threshold(largest))


def cox_z(scores: Array, patients: Patients) -> Array:
    """The screen's z of each row of features x patients, without the shuffles that its p needs."""
    risk = patients.risk_sets()
    residuals = risk.martingale_residuals()
    return _scaled(scores[:, risk.order], residuals, risk.strata) @ residuals


def _scaled(scores: Array, residuals: Array, strata: Array) -> Array:
    """Centred, and such that a row's product with the residuals has variance 1 over all shuffles."""
    centred = centred_within(unit_rows(scores), strata)
    variances = np.bincount(strata, residuals**2) / np.maximum(np.bincount(strata) - 1, 1)
    lengths = np.sqrt(centred**2 @ variances[strata])[:, None]
    return np.asarray(np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > 1e-9))
