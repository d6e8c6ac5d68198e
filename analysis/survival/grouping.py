"""Comparing patients by a sample variable or by a score, with the test that suits each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.outcomes import endpoints, restating
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL
from exprism.analysis.survival import estimates
from exprism.analysis.survival.comparison import Comparison, compare
from exprism.analysis.survival.patients import FEWEST_EVENTS, Patients
from exprism.analysis.survival.permutation import PERMUTATIONS, PermutationTest
from exprism.analysis.survival.screening import screen
from exprism.analysis.survival.small_groups import small_groups
from exprism.analysis.survival.splits import HIGH, LOW, NEITHER, SMALLEST_ARM, cut_offs, intended_sizes, sides
from exprism.analysis.util.wording import counted

MOST_GROUPS = 12


def compare_variable(
    samples: pd.DataFrame, patients: Patients, name: str, split: str = "median"
) -> Comparison:
    """Groups as they are; a measurement by its split."""
    values, remarks = variables.variable(samples, name), outcome_remarks(samples, patients, name)
    patients = patients.where(values.notna().to_numpy()[patients.positions], f"no value of {name}")
    if variables.is_measurement(values):
        score = values.to_numpy(float)
        patients = patients.stratified(samples, score[patients.positions], name)
        found = compare_score(samples, patients, score, split)
        return replace(found, remarks=(*remarks, *found.remarks))

    groups = variables.reference_first(samples, name, patients.positions)
    names, codes = list(groups.categories), np.asarray(groups.codes, int)
    if len(names) < 2:
        raise Refusal(f"Every patient has the same {name} ({names[0]}), so there is nothing to compare.")
    if len(names) > MOST_GROUPS:
        raise Refusal(f"“{name}” has {len(names):,} groups. Merge them into {MOST_GROUPS} or fewer.")
    patients = patients.stratified(samples, np.eye(len(names))[codes], name)
    if patients.strata.any():
        remarks.append("The curves pool the strata, so they can differ where the p and the ratios do not.")
    return compare(patients, codes, names, remarks=remarks)


def most_prognostic(samples: pd.DataFrame, patients: Patients, names: Sequence[str]) -> str:
    """That with the least log-rank p, or else the first. Its comparison must be `picked_from` them all."""
    if patients.events < FEWEST_EVENTS:
        return names[0]
    return min(names, key=lambda name: _quick_p(samples, patients, name))


def _quick_p(samples: pd.DataFrame, patients: Patients, name: str) -> float:
    """Of the halves or the groups. Small groups are left out, as theirs would need shuffles."""
    if variables.is_measurement(samples[name]):
        codes = sides(samples[name].to_numpy(float)[patients.positions], "median").astype(int)
    else:
        codes = np.asarray(variables.groups(samples, name).codes[patients.positions], int)
    if patients.event[codes >= 0].sum() < FEWEST_EVENTS:
        return 1.0
    patients, codes = patients.where(codes >= 0, f"no value of {name}"), codes[codes >= 0]
    patients = patients.stratified(samples, codes[:, None] == np.unique(codes), name)
    large = ~small_groups(patients, codes)[codes]
    if len(np.unique(codes[large])) < 2:
        return 1.0
    return estimates.log_rank_p(codes[large], patients.where(large, "in a small group"))


def compare_score(
    samples: pd.DataFrame,
    patients: Patients,
    score: Array,
    split: str = "median",
    family: Array | None = None,
    seed: int = 0,
) -> Comparison:
    """High against low, given a score per sample. `family` is samples x the scores it was picked from."""
    score = np.asarray(score, float)
    if score.shape != (len(samples),) or (family is not None and len(family) != len(samples)):
        raise ValueError("score and family must have a row per sample of the cohort")
    scored = patients.where(np.isfinite(score[patients.positions]), "no score")
    values = score[scored.positions]
    side = sides(scored.stratum_quantiles(values), split)
    if (side == NEITHER).all():
        tied = np.unique(values, return_counts=True)[1].max()
        raise Refusal(
            f"The patients cannot be split: {tied:,} of {scored.n:,} have the same value, and each group "
            f"needs at least {SMALLEST_ARM:.0%} of them."
        )
    remarks, sizes = [], (int((side == LOW).sum()), int((side == HIGH).sum()))
    if sizes != intended_sizes(scored.n, split) and len(np.unique(values)) < scored.n:
        remarks.append(f"Tied values were kept together, which makes {sizes[0]:,} low and {sizes[1]:,} high.")

    compared = side != NEITHER
    patients, codes = scored.where(compared, "between the two groups"), side[compared].astype(int)
    shuffled = None
    if family is not None and patients.events >= FEWEST_EVENTS:
        shuffled = _family_test(scored, np.vstack([score, np.asarray(family, float).T]), split, seed)
        remarks.append("A score picked from many for its survival has a hazard ratio that flatters it.")
    return compare(
        patients,
        codes,
        ["Low", "High"],
        score=values[compared],
        shuffled=shuffled,
        # Over all patients, as the extremes alone would raise it.
        concordance=estimates.concordance(values, scored),
        remarks=remarks,
        split=split,
        cut_offs=cut_offs(values, side),
    )


def outcome_remarks(samples: pd.DataFrame, patients: Patients, name: str) -> list[str]:
    """Refuses the outcome as its own predictor, and warns of any other outcome."""
    if name in restating(samples, patients.endpoint):
        raise Refusal(f"“{name}” is the outcome itself. Choose another variable.")
    if any(name in endpoint.variables for endpoint in endpoints(samples)):
        return [f"“{name}” is an outcome too, not known when follow-up began, so it is no fair predictor."]
    return []


def _family_test(patients: Patients, scores: Array, split: str, seed: int) -> PermutationTest:
    """The first row's split against the largest |z| that the split of any row gives in each shuffle."""
    contrasts = np.zeros(scores.shape, np.float32)
    for contrast, score in zip(contrasts, scores, strict=True):
        side = sides(patients.stratum_quantiles(score[patients.positions]), split)
        contrast[patients.positions] = (side == HIGH).astype(int) - (side == LOW)
    found = screen(contrasts, patients, seed)
    return PermutationTest(
        float(found.p_value[0]),
        f"A permutation log-rank test corrected for picking from {counted(len(scores) - 1, 'score')} "
        f"({PERMUTATIONS} shuffles)",
        max(found.threshold, ORDINARY_CRITICAL),
        searched=True,
    )
