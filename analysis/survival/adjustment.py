"""A Cox model of a comparison's groups together with other variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Stored, variables
from exprism.analysis.core.strata import centred_within
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Result
from exprism.analysis.stats.linear_models import model_matrix
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, two_sided_p
from exprism.analysis.survival import estimates
from exprism.analysis.survival.comparison import Comparison
from exprism.analysis.survival.estimates import proportional_p
from exprism.analysis.survival.grouping import outcome_remarks
from exprism.analysis.survival.patients import Patients
from exprism.analysis.util.wording import counted, listed

FEWEST_EVENTS_PER_TERM = 5
AMPLE_EVENTS_PER_TERM = 10
MOST_TERMS = 50


@dataclass(frozen=True, eq=False)
class Adjusted(Stored):
    terms: pd.DataFrame
    """term, hazard_ratio, lower, upper, p_value, proportional_p. The comparison's groups come first."""
    patients: Patients
    remarks: tuple[str, ...]
    covariates: tuple[str, ...]

    @property
    def description(self) -> str:
        """With its own patients, who are fewer than the curves' where a covariate is missing."""
        patients = self.patients
        beside = f"adjusted for {', '.join(self.covariates)}" if self.covariates else "with no covariates"
        return (
            f"A Cox model of the groups, {beside}, was fitted to the {patients.title.lower()} of "
            f"{counted(patients.n, 'patient')} ({counted(patients.events, 'event')}), with Efron's rule for "
            "ties. Proportional hazards were checked by the score test of Grambsch and Therneau."
        )


@dataclass(frozen=True, eq=False)
class WithAdjusted(Result):
    """A comparison or a signature, reported together with its Cox model."""

    result: Result
    adjusted: Adjusted

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.result.tables() | {"adjusted": self.adjusted.terms}

    def summary(self) -> dict[str, Any]:
        summary, model = self.result.summary(), self.adjusted
        used = {
            "covariates": list(model.covariates),
            "patients": model.patients.n,
            "events": model.patients.events,
        }
        return summary | {"adjusted": used, "remarks": [*summary["remarks"], *model.remarks]}

    def methods_paragraph(self) -> str:
        return f"{self.result.methods_paragraph()} {self.adjusted.description}"


def adjust(samples: pd.DataFrame, comparison: Comparison, covariates: Sequence[str]) -> Adjusted:
    """h(t) = h0(t) exp(Xβ) within strata, where X has the groups and covariates against their references."""
    patients, covariates, remarks = comparison.patients, list(dict.fromkeys(covariates)), []
    for name in covariates:
        remarks += outcome_remarks(samples, patients, name)
        present = variables.variable(samples, name).notna().to_numpy()
        patients = patients.where(present[patients.positions], f"no value of {name}")
    patients.require_events("A Cox model")

    kept = np.isin(comparison.patients.positions, patients.positions)
    groups = pd.Categorical(comparison.assignments["group"][kept], comparison.groups["group"])
    model = {"": groups.remove_unused_categories()}
    for name in covariates:
        if variables.is_measurement(samples[name]):
            model[name] = samples[name].to_numpy(float)[patients.positions]
        else:
            model[name] = variables.reference_first(samples, name, patients.positions)
    factors = {name: values for name, values in model.items() if isinstance(values, pd.Categorical)}
    for name, factor in factors.items():
        if len(factor.categories) < 2:
            raise Refusal(f"Every patient in the model has the same {name or 'group'} ({factor[0]}).")
    matrix, own = model_matrix(model), len(model[""].categories) - 1
    terms, design = [_term(name, group, factors) for name, group in matrix], matrix.to_numpy()
    if set(covariates) & set(within := patients.adjustment.within):
        # A variable that is to have a ratio of its own cannot also be a stratum.
        others = samples[[name for name in within if name not in covariates]]
        patients = patients.stratified(others, design[:, :own])
    _require_estimable(patients, terms, design, factors)

    logs, errors = estimates.cox(design, patients)
    is_own = np.arange(len(terms)) < own
    margin = np.where(is_own, comparison.critical, ORDINARY_CRITICAL) * errors
    p_value = two_sided_p(logs / errors)
    # The ratio per unit of a variable on a minute scale can be too large for a float.
    with np.errstate(over="ignore"):
        ratios = np.exp([logs, logs - margin, logs + margin])
    table = pd.DataFrame({"term": terms, "hazard_ratio": ratios[0], "lower": ratios[1], "upper": ratios[2]})
    # An ordinary p holds neither after a search nor for a small group.
    small = factors[""].categories.isin(comparison.small_groups)
    p_value[:own][small[0] | small[1:] | comparison.permuted | np.isfinite(comparison.uncorrected_p)] = np.nan
    table["p_value"] = p_value
    table["proportional_p"] = proportional_p(design, logs, patients)
    return Adjusted(table, patients, (*remarks, *_remarks(table, patients, comparison)), tuple(covariates))


def _term(name: str, group: str, factors: dict[str, pd.Categorical]) -> str:
    if name not in factors:
        return f"{name}, per unit"
    return f"{name}: {group} vs {factors[name].categories[0]}".removeprefix(": ")


def _require_estimable(
    patients: Patients, terms: list[str], design: Array, factors: dict[str, pd.Categorical]
) -> None:
    if patients.events < FEWEST_EVENTS_PER_TERM * len(terms):
        raise Refusal(
            f"{counted(patients.events, 'event')} are too few for {counted(len(terms), 'term')}: each needs "
            f"{FEWEST_EVENTS_PER_TERM}. Adjust for fewer variables, or merge their groups."
        )
    if len(terms) > MOST_TERMS:
        raise Refusal(f"The model would have {len(terms):,} terms, and can have {MOST_TERMS}. Merge groups.")
    centred = centred_within(design.T, patients.strata).T
    unexplained = np.abs(np.diag(np.linalg.qr(centred, mode="r")))
    collinear = unexplained <= 1e-4 * design.std(axis=0) * np.sqrt(len(design))
    repeats = collinear | (np.ptp(design, axis=0) == 0)
    if repeats.any():
        raise Refusal(
            f"“{terms[repeats.argmax()]}” is constant or follows from the other terms or the strata, so its "
            "effect cannot be told from theirs. Leave that variable out."
        )
    for name, groups in factors.items():
        finite = estimates.finite_ratios(np.asarray(groups.codes, int), patients)
        if not finite.all():
            raise Refusal(
                f"In {name or 'the groups'}, {listed(groups.categories[~finite])} cannot be compared with "
                f"{groups.categories[0]}: one has no events, or none while the other is followed. "
                "Merge small groups, or leave the variable out."
            )


def _remarks(table: pd.DataFrame, patients: Patients, comparison: Comparison) -> list[str]:
    remarks = []
    if table["p_value"].isna().any():
        remarks.append("Small or searched-for groups get no p here, as this model's would not hold.")
    if comparison.critical > ORDINARY_CRITICAL:
        remarks.append(
            f"Their interval spans {comparison.critical:.2f} standard errors each way, as before, "
            "to allow for how they were found."
        )
    if patients.events < AMPLE_EVENTS_PER_TERM * len(table):
        remarks.append(f"With under {AMPLE_EVENTS_PER_TERM} events a term, the estimates are unsteady.")
    drifting = table["term"][table["proportional_p"] < LEVEL]
    if len(drifting):
        remarks.append(f"These ratios seem to change with time, so each is an average: {listed(drifting)}.")
    return remarks
