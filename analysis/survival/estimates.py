"""Kaplan-Meier curves, Cox models and concordance from lifelines, and a model's Schoenfeld diagnostics."""

import warnings

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.p_values import two_sided_p
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.risk import RiskSets
from exprism.analysis.util.deferred import lifelines

_ROUNDING = 1e-8
_MOST_STEPS = 8


def kaplan_meier(time: Array, event: Array) -> pd.DataFrame:
    """A row per distinct time, from 1 at time 0, with a pointwise 95% log-log band."""
    fitted = lifelines.KaplanMeierFitter().fit(time, event)
    band, table = fitted.confidence_interval_.to_numpy(), fitted.event_table
    curve = pd.DataFrame(
        {
            "time": table.index.to_numpy(float),
            "survival": fitted.survival_function_.to_numpy()[:, 0],
            "lower": band[:, 0],
            "upper": band[:, 1],
            "at_risk": table["at_risk"].to_numpy(int),
            "events": table["observed"].to_numpy(int),
            "censored": table["censored"].to_numpy(int),
        }
    )
    if curve["events"].iloc[0]:
        start = curve.iloc[:1].assign(survival=1.0, lower=1.0, upper=1.0, events=0, censored=0)
        curve = pd.concat([start, curve], ignore_index=True)
    return curve


def medians(curve: pd.DataFrame) -> dict[str, float]:
    """The median time and its interval, NaN where not reached."""
    # A curve that has fallen to zero has no band there.
    band = curve[curve["survival"] > 0]
    return {
        "median": _halfway(curve["time"].to_numpy(), curve["survival"].to_numpy()),
        "median_lower": _halfway(band["time"].to_numpy(), band["lower"].to_numpy()),
        "median_upper": _halfway(band["time"].to_numpy(), band["upper"].to_numpy()),
    }


def _halfway(time: Array, survival: Array) -> float:
    """Where a curve rests on one half exactly, the middle of that step, as in R."""
    reached, passed = time[survival < 0.5 + _ROUNDING], time[survival < 0.5 - _ROUNDING]
    if not len(reached):
        return np.nan
    return float((reached[0] + passed[0]) / 2 if len(passed) else reached[0])


def cox(design: Array, patients: Patients) -> tuple[Array, Array]:
    """The coefficients and standard errors of patients x terms, with Efron's rule for ties."""
    terms = pd.DataFrame(design.astype(float)).add_prefix("x")
    risk, strata = patients.risk_sets(), {"stratum": patients.strata} if patients.strata.any() else {}
    table = terms.assign(time=patients.time, event=patients.event, **strata)
    # lifelines can stop short with only a warning, and warns of sound fits too, so the result is checked.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        # Each of its steps is a loop over the patients.
        start = starting_point(design.astype(float), risk) * design.std(axis=0, ddof=1)
        for step in (0.95, 0.3, 0.02):
            options = {"step_size": step, "precision": 1e-9, "r_precision": 1e-14, "max_steps": 200}
            try:
                fitted = lifelines.CoxPHFitter().fit(
                    table,
                    "time",
                    "event",
                    strata=list(strata) or None,
                    initial_point=start.copy(),
                    fit_options=options,
                )
            except lifelines.exceptions.ConvergenceError:
                continue
            coefficients, errors = fitted.params_.to_numpy(), fitted.standard_errors_.to_numpy()
            if (errors * design.std(axis=0) < 10).all() and converged(design, coefficients, risk):
                return coefficients, errors
    raise Refusal(
        "The Cox model did not converge: some term all but decides who has the event first. "
        "Merge small groups, or leave a variable out."
    )


def single_term_cox(rows: Array, patients: Patients) -> tuple[Array, Array]:
    """As `cox`, of each row of scores x patients alone. NaN where plain Newton steps do not converge."""
    risk, fitted = patients.risk_sets(), np.full((2, len(rows)), np.nan)
    for i in np.flatnonzero(np.ptp(rows, axis=1) > 0):
        design = rows[i, :, None].astype(float)
        with np.errstate(all="ignore"):
            if converged(design, coefficient := starting_point(design, risk), risk):
                information = _schoenfeld(design, coefficient, risk)[1].sum()
                fitted[:, i] = coefficient[0], 1 / np.sqrt(information) / design.std()
    return fitted[0], fitted[1]


def finite_ratios(codes: Array, patients: Patients) -> Array:
    """Which groups have a finite hazard ratio to group 0.

    Each must have an event while the other is followed in its stratum, directly or by way of further groups.
    """
    first_event = np.full((patients.strata.max() + 1, codes.max() + 1), np.inf)
    last_seen = -first_event
    np.minimum.at(first_event, (patients.strata, codes), np.where(patients.event, patients.time, np.inf))
    np.maximum.at(last_seen, (patients.strata, codes), patients.time)
    outlived = (first_event[:, :, None] <= last_seen[:, None]).any(axis=0)
    component = connected_components(outlived, connection="strong")[1]
    return component == component[0]


def concordance(risk: Array, patients: Patients) -> float:
    """Harrell's C: how often, of two patients in a stratum, that with more risk has the event first."""
    sets, agreeing = patients.risk_sets(), 0.0
    pairs = np.bincount(sets.strata[sets.places], sets.survivors - sets.starts)
    for stratum in np.flatnonzero(pairs):
        own = patients.strata == stratum
        share = lifelines.utils.concordance_index(patients.time[own], -risk[own], patients.event[own])
        agreeing += pairs[stratum] * share
    return float(agreeing / pairs.sum()) if pairs.any() else np.nan


def log_rank_p(codes: Array, patients: Patients) -> float:
    """lifelines' test takes no strata."""
    risk = patients.risk_sets()
    statistic, df = risk.log_rank_chi_square(codes[risk.order] == np.unique(codes)[:, None])
    return float(chdtrc(df, statistic)) if df else 1.0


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
