"""Groups of patients compared: curves, medians, hazard ratios and one test."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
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

_NO_RATIO = "No hazard ratio can be estimated"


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
    cut_offs: tuple[float, ...] = ()
    """Low scores are at or under the first, and high ones over the second. None hold across strata."""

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

    @property
    def reference(self) -> str:
        return str(self.groups["group"].iloc[0])

    def relative_to(self, reference: str) -> "Comparison":
        """With hazard ratios against this group. The test does not depend on it."""
        if reference == self.reference:
            return self
        names = [reference, *(name for name in self.groups["group"] if name != reference)]
        groups = self.groups.set_index("group").loc[names].reset_index()
        if np.isnan(self.p_value):
            return replace(self, groups=groups)
        logs, errors = _log_hazard_ratios(self.patients, self._codes(names))
        remarks = [remark for remark in self.remarks if not remark.startswith(_NO_RATIO)]
        return replace(
            self,
            groups=groups.assign(**_ratios(logs, self.critical * errors)),
            remarks=(*remarks, *_without_ratio(names, logs)),
        )

    def among(self, shown: Sequence[str]) -> "Comparison":
        """Of these groups alone, tested afresh. One group by itself has no test."""
        names = [name for name in self.groups["group"] if name in shown]
        if len(names) == len(self.groups):
            return self
        codes = self._codes(names)
        found = compare(self.patients.where(codes >= 0, "in a group not shown"), codes[codes >= 0], names)
        return replace(found, split=self.split, assignments=self.assignments[codes >= 0])

    def picked_from(self, tried: int) -> "Comparison":
        """As the best of so many variables: the p and the intervals get Bonferroni's correction."""
        if tried < 2 or np.isnan(self.p_value):
            return self
        critical, logs = float(-ndtri(LEVEL / 2 / tried)), np.log(self.groups["hazard_ratio"])
        margins = (np.log(self.groups["upper"]) - logs) * critical / self.critical
        return replace(
            self,
            p_value=min(tried * self.p_value, 1.0),
            uncorrected_p=self.p_value,
            test=f"{self.test}, with Bonferroni’s correction for picking from {tried} variables",
            critical=critical,
            groups=self.groups.assign(**_ratios(logs, margins)),
            remarks=(*self.remarks, _widened(critical)),
        )

    def _codes(self, names: Sequence[str]) -> Array:
        return np.asarray(pd.Index(names).get_indexer(self.assignments["group"]), int)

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
            "Low scores were at most {:.15g}, and high ones over {:.15g}.".format(*self.cut_offs)
            if self.cut_offs
            else "",
        ]
        if np.isfinite(self.p_value):
            sentences.append(
                f"Hazard ratios are vs {self.reference}, from a Cox model of the groups, with Efron's rule "
                f"for ties and intervals of {self.critical:.2f} standard errors on each side. "
                f"{self.test} was used."
            )
        elif len(self.groups) > 1:
            sentences.append("There were too few events for a test or a hazard ratio.")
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
    cut_offs: tuple[float, ...] = (),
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
    if patients.events < FEWEST_EVENTS or len(names) < 2:
        logs = errors = np.full(len(names), np.nan)
        p_value, test, concordance = np.nan, "No test", np.nan
        if len(names) > 1:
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
        notes += _without_ratio(names, logs)
        if critical > ORDINARY_CRITICAL:
            notes.append(_widened(critical))

    labels = np.array(names, object)[codes]
    assignments = pd.DataFrame({"sample": patients.names, "group": labels, "time": time, "event": event})
    return Comparison(
        patients=patients,
        curves=pd.concat(curves, ignore_index=True),
        groups=pd.DataFrame(rows).assign(**_ratios(logs, critical * errors)),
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
        cut_offs=() if patients.strata.any() else cut_offs,
    )


def _ratios(logs: Any, margins: Any) -> dict[str, Any]:
    return {"hazard_ratio": np.exp(logs), "lower": np.exp(logs - margins), "upper": np.exp(logs + margins)}


def _without_ratio(names: Sequence[str], logs: Array) -> list[str]:
    if not (absent := np.isnan(logs)).any():
        return []
    why = "there are too few events while both are followed"
    return [f"{_NO_RATIO} for {listed(np.array(names)[absent])} vs {names[0]}: {why}."]


def _widened(critical: float) -> str:
    return (
        f"The hazard ratio's interval spans {critical:.2f} standard errors each way, not 1.96, to "
        "allow for how the groups were found. The bands on the curves make no such allowance."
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
