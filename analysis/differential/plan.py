"""From the user's choices to the samples that are used and the model that they are given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis import variables
from exprism.analysis.core.declaring import same_groups
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.settings import FEWEST_IN_GROUP, DifferentialSettings, contrast_masks
from exprism.analysis.errors import Refusal
from exprism.analysis.stored import Array
from exprism.analysis.wording import counted, listed

MOST_COLUMNS = 60
"""Coefficients, not counting those of the covariate with the most groups."""
MOST_INFLATION = 50
"""By which the covariates may multiply the variance of a fold change."""


@dataclass(frozen=True, eq=False)
class Plan:
    used: Array
    """Positions in the cohort, in the design's order."""
    design: Design
    n_case: int
    n_control: int
    accounting: str
    remarks: tuple[str, ...]


def make_plan(samples: pd.DataFrame, settings: DifferentialSettings) -> Plan:
    is_case, is_control = contrast_masks(samples, settings)
    if settings.by in settings.covariates:
        raise Refusal(f"“{settings.by}” holds the groups being compared, so it cannot also be adjusted for.")
    factors, measures = _covariates(samples, settings.covariates)
    kept, reasons = _usable(is_case | is_control, factors, measures)
    n_case, n_control = int((kept & is_case).sum()), int((kept & is_control).sum())
    left_out = f" Left out: {'; '.join(reasons)}." if reasons else ""
    if min(n_case, n_control) < FEWEST_IN_GROUP:
        raise Refusal(
            f"Adjusting for {listed(settings.covariates)} leaves {n_case:,} {settings.case} and "
            f"{n_control:,} {settings.control}, and a comparison needs {FEWEST_IN_GROUP} of each.{left_out} "
            "Adjust for less."
        )
    design, remarks = _design(
        is_case[kept],
        {name: pd.factorize(codes[kept])[0] for name, codes in factors.items()},
        {name: values[kept] for name, values in measures.items()},
    )
    accounting = (
        f"{kept.sum():,} of {counted(len(samples), 'sample')} used: "
        f"{n_case:,} {settings.case} against {n_control:,} {settings.control}.{left_out}"
    )
    remarks += _repeated_patients(samples[kept], is_case[kept], settings)
    return Plan(np.flatnonzero(kept), design, n_case, n_control, accounting, tuple(remarks))


def shuffled(design: Design, seed: int) -> Design | None:
    """The design with the labels shuffled within each block. None if no other labelling turns up."""
    rng = np.random.default_rng(seed)
    true = design.columns[:, -1]
    in_order = np.argsort(design.blocks, kind="stable")
    others = np.hstack([design.membership, design.columns])
    for _ in range(20):
        labels = np.empty_like(true)
        labels[in_order] = true[np.lexsort((rng.random(len(true)), design.blocks))]
        # This rules out the true labels, their mirror image, and a copy of a covariate.
        if _adds_to(others, labels):
            return Design(design.blocks, np.column_stack([design.columns[:, :-1], labels]))
    return None


def _covariates(samples: pd.DataFrame, names: tuple[str, ...]) -> tuple[dict[str, Array], dict[str, Array]]:
    """Groups as codes, -1 where missing, and measurements. Patients are groups even if they are numbered."""
    factors, measures = {}, {}
    for name in names:
        values = variables.variable(samples, name)
        if variables.is_measurement(values) and name != role(samples, "patient"):
            measures[name] = values.to_numpy(float)
        else:
            factors[name] = np.asarray(variables.groups(samples, name).codes, int)
    return factors, measures


def _usable(chosen: Array, factors: dict[str, Array], measures: dict[str, Array]) -> tuple[Array, list[str]]:
    """Which samples can inform the comparison, and how many are left out for each reason."""
    kept = np.ones(len(chosen), bool)
    reasons: dict[str, int] = {}

    def leave_out(which: Array, reason: str) -> None:
        if number := int((kept & which).sum()):
            reasons[reason] = reasons.get(reason, 0) + number
            kept[which] = False

    leave_out(~chosen, "in neither group")
    for name, codes in factors.items():
        leave_out(codes < 0, f"with no value for “{name}”")
    for name, values in measures.items():
        leave_out(~np.isfinite(values), f"with no value for “{name}”")
    before = None
    while kept.sum() != before:  # Losing a sample can leave another alone in a second covariate.
        before = kept.sum()
        for name, codes in factors.items():
            alone = np.isin(codes, np.flatnonzero(np.bincount(codes[kept]) == 1))
            leave_out(alone, f"with no other sample of the same “{name}” to be compared with")
    return kept, [f"{number:,} {reason}" for reason, number in reasons.items()]


def _design(
    is_case: Array, factors: dict[str, Array], measures: dict[str, Array]
) -> tuple[Design, list[str]]:
    blocking = max(factors, key=lambda name: factors[name].max(), default="")
    blocks = factors.get(blocking, np.zeros(len(is_case), int))
    terms = {
        name: np.eye(codes.max() + 1)[codes].T[1:] for name, codes in factors.items() if name != blocking
    }
    terms |= {name: (x[None] - x.mean()) / (x.std() or 1) for name, x in measures.items()}
    model = np.eye(blocks.max() + 1)[blocks]
    n_blocks, labels = model.shape[1], is_case.astype(float)
    remarks = []
    if blocking and n_blocks == 1:
        remarks.append(f"“{blocking}” is the same in all these samples, so it changes nothing.")
    for name, columns in terms.items():
        width = model.shape[1]
        for column in columns:
            if _adds_to(model, column):
                model = np.column_stack([model, column])
            if model.shape[1] - n_blocks > MOST_COLUMNS:
                raise Refusal(f"“{name}” has too many groups to fit beside “{blocking}”. Adjust for less.")
        if model.shape[1] == width:
            remarks.append(f"“{name}” is constant here or follows from other covariates: it changes nothing.")
        elif name in measures:
            remarks.append(f"“{name}” was taken as a measurement with a straight-line effect, not as groups.")
    names = listed(f"“{name}”" for name in [*factors, *measures])
    if not _adds_to(model, labels):
        raise Refusal(
            f"The two groups are confounded with {names}: knowing that tells which group a sample is in, so "
            "their effects cannot be told apart. Adjust for less, and read the result with that in mind."
        )
    if (labels - model @ np.linalg.lstsq(model, labels)[0]).var() < labels.var() / MOST_INFLATION:
        raise Refusal(
            f"The two groups are nearly confounded with {names}: knowing that all but tells which group a "
            "sample is in, and fold changes would be extrapolated far beyond the data. Adjust for "
            "less, and read the result with that in mind."
        )
    design = Design(blocks, np.column_stack([model[:, n_blocks:], labels]))
    if design.residual_df < 1:
        raise Refusal(
            f"Adjusting for {names} uses up all {len(labels):,} samples, and leaves none to measure the "
            "noise with. Adjust for less."
        )
    return design, remarks


def _adds_to(model: Array, column: Array) -> bool:
    """Whether a column is more than a combination of the model's."""
    return bool(np.abs(column - model @ np.linalg.lstsq(model, column)[0]).max() > 1e-6)


def _repeated_patients(samples: pd.DataFrame, is_case: Array, settings: DifferentialSettings) -> list[str]:
    name = role(samples, "patient")
    if name == settings.by:
        return []
    taken = pd.DataFrame({"cases": is_case, "controls": ~is_case}).groupby(patient_codes(samples)).sum()
    paired, repeated = int(((taken > 0).sum(axis=1) == 2).sum()), int((taken > 1).any(axis=1).sum())
    remarks = []
    patients = pd.Series(patient_codes(samples))
    if paired and not any(same_groups(patients, samples[each]) for each in settings.covariates):
        remedy = f"Adjust for “{name}”" if name else "Add a patient column and adjust for it"
        remarks.append(
            f"{counted(paired, 'patient')} gave samples to both groups, and these were treated as "
            f"independent. {remedy} to compare within patients."
        )
    if repeated:
        remarks.append(
            f"{counted(repeated, 'patient')} gave several samples to one group. Each counts as a replicate, "
            "which can make p-values too small. Keep one sample per patient in each group."
        )
    return remarks
