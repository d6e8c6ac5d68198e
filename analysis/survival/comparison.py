"""Groups of patients compared: curves, medians, hazard ratios and one test."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Result
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL
from exprism.analysis.survival import estimates
from exprism.analysis.survival.patients import FEWEST_EVENTS, Patients
from exprism.analysis.survival.permutation import PermutationTest
from exprism.analysis.survival.small_groups import small_group_test, small_groups
from exprism.analysis.survival.splits import SPLITS
from exprism.analysis.util.output import without_nan
from exprism.analysis.util.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    patients: Patients
    curves: pd.DataFrame
    """group, time (years), survival, lower, upper, at_risk, events, censored."""
    groups: pd.DataFrame
    """group, patients, events, median, median_lower, median_upper, hazard_ratio, lower, upper.

    The first is the reference: its ratio is 1, with no interval. A median not reached is NaN.
    """
    assignments: pd.DataFrame
    """sample, group, time, event, and score where there is one; in the order of `patients`."""
    p_value: float
    """NaN when there are too few events."""
    test: str
    permuted: bool
    """Whether the p is a permutation p alone, as it must be after a search or a fit."""
    critical: float
    """The standard errors on each side of a hazard ratio's interval: over 1.96 after a search or a fit."""
    concordance: float
    """Of the score, taking higher as worse; of labelled groups, in the order of their hazard ratios."""
    remarks: tuple[str, ...]
    split: str = ""
    """Which of `SPLITS` made the groups from a score."""
    uncorrected_p: float = np.nan
    """Where the p is corrected for a search, that of the same groups had they been chosen beforehand."""
    fdr: float = np.nan
    """Where the score is one gene, among all expressed genes."""
    small_groups: tuple[str, ...] = ()
    """Those with too few events expected for an ordinary p."""

    @property
    def hazard_ratio(self) -> float:
        """Of the last group against the first."""
        return float(self.groups["hazard_ratio"].iloc[-1])

    @property
    def p_values(self) -> dict[str, float]:
        """By label: the p, and whatever stands beside it."""
        if np.isfinite(self.uncorrected_p):
            return {"Corrected p": self.p_value, "Uncorrected p": self.uncorrected_p}
        ordinary = "Stratified log-rank" if self.patients.strata.any() else "Log-rank"
        kind = "Permutation" if self.permuted else ordinary
        return {f"{kind} p": self.p_value} | ({"Genome-wide FDR": self.fdr} if np.isfinite(self.fdr) else {})

    def at_risk(self, times: Sequence[float] | Array) -> pd.DataFrame:
        """Groups x times: the patients still followed."""
        followed = self.assignments["time"].to_numpy()[:, None] >= np.asarray(times, float)
        counts = [followed[self.assignments["group"] == name].sum(axis=0) for name in self.groups["group"]]
        return pd.DataFrame(counts, pd.Index(self.groups["group"]), list(times))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"curves": self.curves, "groups": self.groups, "patients": self.assignments}

    def summary(self) -> dict[str, Any]:
        return {
            "endpoint": self.patients.title,
            "patients": self.patients.n,
            "events": self.patients.events,
            "p_value": without_nan(self.p_value),
            "test": self.test,
            "stratified_by": list(self.patients.adjustment.within),
            "hazard_ratio": without_nan(self.hazard_ratio),
            "concordance": without_nan(self.concordance),
            "accounting": f"{self.patients.accounting} {self.patients.stratification}".strip(),
            "remarks": list(self.remarks),
        }

    def methods_paragraph(self) -> str:
        patients = self.patients
        within = " within each stratum" if patients.strata.any() else ""
        sentences = [
            f"{patients.title} of {counted(patients.n, 'patient')} ({counted(patients.events, 'event')}), "
            "one tumour each, was estimated by the Kaplan-Meier method with pointwise 95% log-log bands.",
            patients.selection,
            self.split
            and f"The score was split{within} at a point fixed beforehand: {SPLITS[self.split].lower()}.",
        ]
        if np.isnan(self.p_value):
            sentences.append("There were too few events for a test or a hazard ratio.")
        else:
            sentences.append(
                "Hazard ratios are from a Cox model of the groups, with Efron's rule for ties and "
                f"intervals of {self.critical:.2f} standard errors on each side. {self.test} was used."
            )
        return " ".join(filter(None, [*sentences, *patients.adjustment.doubts]))


def compare(
    patients: Patients,
    codes: Array,
    names: Sequence[str],
    *,
    score: Array | None = None,
    shuffled: PermutationTest | None = None,
    concordance: float | None = None,
    remarks: Sequence[str] = (),
    split: str = "",
) -> Comparison:
    """`codes` are each patient's place among `names`. The test is `shuffled`, or else the log-rank."""
    time, event, notes = patients.time, patients.event, [*patients.adjustment.doubts, *remarks]
    curves, rows = [], []
    for code, name in enumerate(names):
        members = codes == code
        curve = estimates.kaplan_meier(time[members], event[members])
        sizes = {"group": name, "patients": int(members.sum()), "events": int(event[members].sum())}
        rows.append(sizes | estimates.medians(curve))
        curve.insert(0, "group", name)
        curves.append(curve)

    critical = shuffled.critical if shuffled else ORDINARY_CRITICAL
    small, uncorrected_p = small_groups(patients, codes), np.nan
    if patients.events < FEWEST_EVENTS:
        logs = errors = np.full(len(names), np.nan)
        p_value, test, concordance = np.nan, "No test", np.nan
        notes.append(
            f"With {counted(patients.events, 'event')} there is no p and no hazard ratio: "
            f"they need at least {FEWEST_EVENTS}."
        )
    else:
        logs, errors = _log_hazard_ratios(patients, codes)
        p_value, test = (shuffled.p_value, shuffled.test) if shuffled else _ordinary(patients, codes, small)
        if shuffled and shuffled.searched:
            uncorrected_p = _ordinary(patients, codes, small)[0]
        if concordance is None:
            concordance = np.nan if np.isnan(logs).any() else estimates.concordance(logs[codes], patients)
        if np.isnan(logs).any():
            notes.append(
                f"No hazard ratio can be estimated for {listed(np.array(names)[np.isnan(logs)])} against "
                f"{names[0]}: there are too few events while both are followed."
            )
        if critical > ORDINARY_CRITICAL:
            notes.append(
                f"The hazard ratio's interval spans {critical:.2f} standard errors each way, not 1.96, to "
                "allow for how the groups were found. The bands on the curves make no such allowance."
            )

    margin = critical * errors
    labels = np.array(names, object)[codes]
    assignments = pd.DataFrame({"sample": patients.names, "group": labels, "time": time, "event": event})
    return Comparison(
        patients=patients,
        curves=pd.concat(curves, ignore_index=True),
        groups=pd.DataFrame(rows).assign(
            hazard_ratio=np.exp(logs), lower=np.exp(logs - margin), upper=np.exp(logs + margin)
        ),
        assignments=assignments if score is None else assignments.assign(score=score),
        p_value=p_value,
        test=test,
        permuted=shuffled is not None or int((~small).sum()) < 2,
        critical=critical,
        concordance=concordance,
        remarks=tuple(notes),
        split=split,
        uncorrected_p=uncorrected_p,
        small_groups=tuple(np.array(names, object)[small]),
    )


def _ordinary(patients: Patients, codes: Array, small: Array) -> tuple[float, str]:
    """The p of groups that were chosen beforehand, and the test's name."""
    if small.any():
        return small_group_test(patients, codes, small)
    test = "The stratified log-rank test" if patients.strata.any() else "The log-rank test"
    return estimates.log_rank_p(codes, patients), test


def _log_hazard_ratios(patients: Patients, codes: Array) -> tuple[Array, Array]:
    """With their standard errors. Groups whose ratio is zero or infinite say nothing of the others'."""
    finite = estimates.finite_ratios(codes, patients)
    logs, errors = np.full((2, len(finite)), np.nan)
    logs[0] = 0
    others, kept = np.flatnonzero(finite)[1:], finite[codes]
    if len(others):
        with suppress(Refusal):
            design = codes[kept, None] == others
            logs[others], errors[others] = estimates.cox(design, patients.where(kept, "no finite ratio"))
    return logs, errors
