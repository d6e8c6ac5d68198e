"""Programme scores against the sample table as it is today: groups, measurements, survival and nuisances."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.contrast import Contrast, group_masks
from exprism.analysis.core.design import StudyDesign, declared
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import Adjustment, centred_within, crossed, strata_of
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.nuisances import DETECTED, suspects
from exprism.analysis.stats.association import association_table
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, adjusted_p, two_sided_p
from exprism.analysis.stats.ranks import average_ranks
from exprism.analysis.survival import OutcomeSettings, Patients, endpoints, select_patients
from exprism.analysis.survival.estimates import single_term_cox

GROUP, MEASUREMENT, SURVIVAL = "group", "measurement", "survival"
COLUMNS = ["position", "kind", "variable", "level", "n", "effect", "lower", "upper", "r", "p_value", "fdr"]
COLUMNS += ["verdict", "adjustment"]
"""`effect` is a difference from the other groups in standard deviations, a correlation or a hazard ratio."""
FEWEST_RANKED = 20
MOST_VARIABLES, MOST_LEVELS = 30, 24
LEAST_STRENGTH = 0.25
"""The share of a score's rank variance that a nuisance must explain for it to follow that."""
METHODS = (
    "Scores were regressed on each group (vs all others) and on each measurement, with a patient’s samples "
    f"combined or paired and within any declared batch and stratum. From {FEWEST_RANKED} patients on, the "
    "test was of rank-normalised scores. Hazard ratios are per standard deviation of the rank-normalised "
    "score, from a Cox model of each programme alone. The FDR (Benjamini-Hochberg) was taken within each "
    "variable."
)


def traits(cohort: Cohort) -> list[str]:
    """The variables worth testing, the likeliest to be of interest first."""
    samples, design = cohort.samples, declared(cohort.samples) or StudyDesign()
    passed_over = {*design.copies, role(samples, "patient"), role(samples, "family")}
    passed_over.update(name for endpoint in endpoints(samples) for name in endpoint.variables)
    few = [name for name in cohort.groupings if samples[name].nunique() <= MOST_LEVELS]
    kinds = few, cohort.measurements
    return [name for names in kinds for name in [n for n in names if n not in passed_over][:MOST_VARIABLES]]


def usual_patients(samples: pd.DataFrame) -> list[Patients]:
    """For each endpoint that can be tested."""
    found = []
    for endpoint in endpoints(samples):
        with suppress(Refusal):
            patients = select_patients(samples, OutcomeSettings(time=endpoint.time, event=endpoint.event))
            patients.require_events("A hazard ratio")
            found.append(patients)
    return found


def associations(scores: Array, cohort: Cohort) -> pd.DataFrame:
    """`COLUMNS` for each row of programmes x samples, with every trait and endpoint."""
    tables = [with_variable(scores, cohort.samples, name) for name in traits(cohort)]
    return stacked([*tables, *(with_survival(scores, each) for each in usual_patients(cohort.samples))])


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([each for each in tables if len(each)] or [_NONE], ignore_index=True)[COLUMNS]


def with_variable(scores: Array, samples: pd.DataFrame, name: str) -> pd.DataFrame:
    if variables.is_measurement(samples[name]):
        parts = [_with_measurement(scores, samples, name)]
    else:
        groups = variables.groups(samples, name)
        levels = groups.categories if len(groups.categories) > 1 else []
        parts = [_with_group(scores, samples, name, groups, level) for level in levels]
    return _judged([part for part in parts if part], name, variables.from_expression(name))


def with_survival(scores: Array, patients: Patients) -> pd.DataFrame:
    patients.require_events("A hazard ratio")
    coefficients, errors = single_term_cox(normal_scores(scores[:, patients.positions]), patients)
    margin = ORDINARY_CRITICAL * errors
    ratios = np.exp([coefficients, coefficients - margin, coefficients + margin])
    table = pd.DataFrame(dict(zip(("effect", "lower", "upper"), ratios, strict=True)))
    table = table.assign(r=np.nan, p_value=two_sided_p(coefficients / errors), n=patients.n)
    return _judged([(table.assign(kind=SURVIVAL, level=""), patients.adjustment)], patients.title, False)


def followed(scores: Array, cohort: Cohort) -> list[str]:
    """For each programme, the nuisances that it follows, or "".

    The number of genes detected is not among them, as any change of tissue moves it.
    """
    own = [
        pd.Series(row, cohort.samples.index, name=variables.derived_name(str(i)))
        for i, row in enumerate(scores)
    ]
    follows = {}
    for name, values in suspects(cohort).drop(columns=DETECTED, errors="ignore").items():
        tested = association_table([(score, values) for score in own])
        follows[name] = (tested["strength"] >= LEAST_STRENGTH) & (tested["fdr"] < LEVEL)
    return [", ".join(name for name, marked in follows.items() if marked[i]) for i in range(len(scores))]


def high_in(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of groups in which a programme is high, the largest difference first.

    Circular groups have no test, so there half a standard deviation is enough.
    """
    untested = (table["verdict"] == Verdict.CIRCULAR) & (table["effect"] >= 0.5)
    high = (table["kind"] == GROUP) & (table["effect"] > 0) & (table["r"] > 0)
    return table[high & (untested | (table["fdr"] <= LEVEL))].sort_values("effect", ascending=False)


_Part = tuple[pd.DataFrame, Adjustment]
_NONE = pd.DataFrame({name: np.empty(0) for name in COLUMNS}).astype({"position": int})


def _with_group(
    scores: Array, samples: pd.DataFrame, name: str, groups: pd.Categorical, level: str
) -> _Part | None:
    contrast = Contrast.of(samples, *group_masks(groups, level, None), about=name)
    if min(contrast.sizes) < 2:
        return None
    means = contrast.means(scores)
    if (table := _regressed(means, contrast.is_case, contrast.blocks)) is None:
        return None
    return table.assign(kind=GROUP, level=level, n=contrast.sizes[0]), contrast.adjustment


def _with_measurement(scores: Array, samples: pd.DataFrame, name: str) -> _Part | None:
    """A unit is a patient's samples with one value. A patient with several units is a block of their own."""
    if len(known := np.flatnonzero(samples[name].notna())) < 4:
        return None
    values, patients = samples[name].to_numpy(float)[known], patient_codes(samples)[known]
    if len(set(patients)) == 1:
        patients = np.arange(len(known))
    unit = crossed(patients, values)
    first = np.unique(unit, return_index=True)[1]
    strata, adjustment = strata_of(samples, known[first], values[first], about=name)
    own = crossed(patients[first])
    blocks = crossed(np.where(np.bincount(own)[own] > 1, own, -1), strata)
    means = pd.DataFrame(scores.T[known]).groupby(unit).mean().to_numpy().T
    if (table := _regressed(means, normal_scores(values[None, first])[0], blocks)) is None:
        return None
    table = table.assign(effect=table["r"], lower=np.nan, upper=np.nan)
    return table.assign(kind=MEASUREMENT, level="", n=len(first)), adjustment


def _regressed(scores: Array, x: Array, blocks: Array) -> pd.DataFrame | None:
    """Least squares with a mean for each block: the slope with its interval, and the partial r with its p."""
    df, x = len(x) - len(np.unique(blocks)) - 1, centred_within(x, blocks)
    if df < 1 or x @ x < 1e-9:
        return None
    y = centred_within(scores, blocks)
    slope = y @ x / (x @ x)
    margin = stdtrit(df, 1 - LEVEL / 2) * np.sqrt(
        np.square(y - np.outer(slope, x)).sum(axis=1) / df / (x @ x)
    )
    # A programme that is on in a few samples would otherwise be tied to any small group that holds one.
    tested = centred_within(normal_scores(scores), blocks) if len(x) >= FEWEST_RANKED else y
    r = unit_rows(tested) @ unit_rows(x)
    p_value = two_sided_p(r * np.sqrt(df / np.maximum(1 - r**2, 1e-12)), df)
    return pd.DataFrame(
        {"effect": slope, "lower": slope - margin, "upper": slope + margin, "r": r, "p_value": p_value}
    )


def normal_scores(rows: Array) -> Array:
    normal = ndtri((average_ranks(rows) + 0.5) / rows.shape[1])
    return np.asarray(unit_rows(normal) * np.sqrt(rows.shape[1] - 1))


def _judged(parts: list[_Part], variable: str, circular: bool) -> pd.DataFrame:
    if not parts:
        return _NONE
    table = pd.concat([part.assign(position=part.index, adjustment=each) for part, each in parts])
    p_values = np.full(len(table), np.nan) if circular else table["p_value"].to_numpy()
    table = table.assign(variable=variable, p_value=p_values, fdr=adjusted_p(p_values))
    verdicts = [
        Verdict.of(fdr, each, circular) for fdr, each in zip(table["fdr"], table["adjustment"], strict=True)
    ]
    return table.assign(verdict=verdicts).reset_index(drop=True)[COLUMNS]
