"""From the user's choices and the study's design to the samples that are used and their design matrix."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import MOST_INFLATION, Adjustment, level_codes
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.linear_models import model_matrix
from exprism.analysis.stats.two_groups import FEWEST_IN_GROUP, contrast_masks
from exprism.analysis.util.wording import MARK, counted, listed, marked

AMPLE_PAIRS = 10
"""With fewer, pairing is given up where it would set aside most of the patients."""
MOST_COLUMNS = 60
"""Coefficients, not counting those of the covariate with the most groups."""


@dataclass(frozen=True, eq=False)
class Plan:
    contrast: Contrast
    design: Design
    """A row for each of the contrast's units."""
    adjustment: Adjustment
    accounting: tuple[str, ...]
    remarks: tuple[str, ...]

    @property
    def units(self) -> Contrast:
        return self.contrast


class _Kept:
    """Which units can still inform the comparison, and how many samples are left out for each reason."""

    def __init__(self, contrast: Contrast, reasons: dict[str, int]) -> None:
        self.flags, self.reasons = np.ones(len(contrast.is_case), bool), dict(reasons)
        self._samples = np.bincount(contrast.unit)

    def leave_out(self, which: Array, reason: str) -> None:
        if number := int(self._samples[self.flags & which].sum()):
            self.reasons[reason] = self.reasons.get(reason, 0) + number
            self.flags[which] = False

    def leave_out_the_lone(self, factors: dict[str, Array]) -> None:
        before = None
        while self.flags.sum() != before:  # Losing a sample can leave another alone in a second covariate.
            before = self.flags.sum()
            for name, codes in factors.items():
                alone = np.isin(codes, np.flatnonzero(np.bincount(codes[self.flags]) == 1))
                self.leave_out(alone, f"with no other sample of the same “{name}” to be compared with")


def make_plan(samples: pd.DataFrame, settings: DifferentialSettings) -> Plan:
    """The user's covariates must all be fitted. A declared batch or stratum that cannot be is named."""
    is_case, is_control = contrast_masks(samples, settings)
    if settings.by in settings.covariates:
        raise Refusal(f"“{settings.by}” holds the groups being compared, so it cannot also be adjusted for.")
    usable = is_case | is_control
    reasons = {"in neither group": int((~usable).sum())}
    for name in settings.covariates:
        missing = variables.variable(samples, name).isna().to_numpy()
        reasons[f"with no value for “{name}”"] = int((usable & missing).sum())
        usable &= ~missing
    _require_groups(is_case[usable], settings, reasons)
    contrast = Contrast.of(samples, is_case & usable, is_control & usable, settings.by)
    strata = contrast.design.within
    for count in range(len(strata), 0, -1):
        with suppress(Refusal):
            return _plan(samples, settings, contrast, strata[:count], reasons)
    return _plan(samples, settings, contrast, (), reasons)


def _plan(
    samples: pd.DataFrame,
    settings: DifferentialSettings,
    contrast: Contrast,
    strata: tuple[str, ...],
    reasons: dict[str, int],
) -> Plan:
    factors, measures = _covariates(samples, contrast, (*settings.covariates, *strata), strata)
    kept, people = _Kept(contrast, reasons), role(samples, "patient") or "patient"
    blocks = None if people in factors else _pair(contrast, kept, settings.pairing == "unpaired")
    if blocks is not None:
        factors = {people: blocks} | factors
    kept.leave_out_the_lone(factors)
    used = contrast.select(kept.flags)
    _require_groups(used.is_case, settings, kept.reasons)
    design, remarks = design_matrix(
        used.is_case,
        {name: pd.factorize(codes[kept.flags])[0] for name, codes in factors.items()},
        {name: values[kept.flags] for name, values in measures.items()},
        settings.covariates,
    )
    adjustment = replace(
        used.adjustment,
        within=strata,
        confounded=(*contrast.design.confounded, *contrast.design.within[len(strata) :]),
        pairs=int((np.bincount(used.patient) == 2).sum()),
    )
    n, n_case = len(used.positions), len(used.samples[0])
    accounting = (
        f"{n:,} of {counted(len(samples), 'sample')} used: {n_case:,} {marked(settings.case)} "
        f"against {n - n_case:,} {marked(settings.control)}.{_left_out(kept.reasons)}"
    )
    return Plan(used, design, adjustment, tuple(accounting.split(MARK)), tuple(remarks))


def _covariates(
    samples: pd.DataFrame, contrast: Contrast, names: tuple[str, ...], strata: tuple[str, ...]
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each unit's groups as codes, and its measurements. Patients are groups even if they are numbered."""
    factors, measures = {}, {}
    for name in dict.fromkeys(names):
        if name not in samples:
            factors[name] = contrast.levels(patient_codes(samples))
        elif variables.is_measurement(samples[name]) and name not in (role(samples, "patient"), *strata):
            measures[name] = contrast.means(samples[name].to_numpy(float))
        else:
            factors[name] = contrast.levels(level_codes(samples[name]))
    return factors, measures


def _pair(contrast: Contrast, kept: _Kept, unpaired: bool) -> Array | None:
    """A block for each patient in both groups, and one for all the others. None where nothing is paired.

    The others vary more than the two of a pair do, and share its variance. That keeps the test valid but
    weakens it, so they stay only if they bring at least half as much information as the pairs.
    """
    paired, is_case = np.bincount(contrast.patient)[contrast.patient] == 2, contrast.is_case
    if not (pairs := int(paired.sum()) // 2):
        return None
    cases, controls = int((~paired & is_case).sum()), int((~paired & ~is_case).sum())
    others_stay = cases * controls / max(cases + controls, 1) >= pairs / 4
    if unpaired or not (others_stay or pairs >= min(AMPLE_PAIRS, cases + controls)):
        # Each patient then counts once, in the smaller group as far as that evens the two out.
        both = np.unique(contrast.patient[paired])
        as_case = np.isin(contrast.patient, both[: np.clip((pairs + controls - cases) // 2, 0, pairs)])
        kept.leave_out(paired & (is_case != as_case), "whose patient counts in the other group")
        return None
    if not others_stay:
        kept.leave_out(~paired, "whose patient has no sample in the other group")
    return np.where(paired, contrast.patient + 1, 0)


def _require_groups(is_case: Array, settings: DifferentialSettings, reasons: dict[str, int]) -> None:
    n_case, n_control = int(is_case.sum()), int((~is_case).sum())
    if min(n_case, n_control) < FEWEST_IN_GROUP:
        cause = f"Adjusting for {listed(settings.covariates)}" if settings.covariates else "The design"
        raise Refusal(
            f"{cause} leaves {n_case:,} {settings.case} and {n_control:,} {settings.control}, and a "
            f"comparison needs {FEWEST_IN_GROUP} of "
            f"each.{_left_out(reasons)}{' Adjust for less.' * bool(settings.covariates)}"
        )


def _left_out(reasons: dict[str, int]) -> str:
    counts = [f"{number:,} {reason}" for reason, number in reasons.items() if number]
    return f" Left out: {'; '.join(counts)}." if counts else ""


def design_matrix(
    is_case: Array, factors: dict[str, Array], measures: dict[str, Array], asked: tuple[str, ...]
) -> tuple[Design, list[str]]:
    """With remarks on those covariates that the user `asked` for."""
    blocking = max(factors, key=lambda name: factors[name].max(), default="")
    blocks = factors.get(blocking, np.zeros(len(is_case), int))
    terms = {name: pd.Categorical(codes) for name, codes in factors.items() if name != blocking}
    terms |= {name: (x - x.mean()) / (x.std() or 1) for name, x in measures.items()}
    model = np.eye(blocks.max() + 1)[blocks]
    n_blocks, labels = model.shape[1], is_case.astype(float)
    remarks = []
    if blocking in asked and n_blocks == 1:
        remarks.append(f"“{blocking}” is the same in all these samples, so it changes nothing.")
    for name, values in terms.items():
        width = model.shape[1]
        for column in model_matrix({name: values}).to_numpy().T:
            if _adds_to(model, column):
                model = np.column_stack([model, column])
            if model.shape[1] - n_blocks > MOST_COLUMNS:
                raise Refusal(f"“{name}” has too many groups to fit beside “{blocking}”. Adjust for less.")
        if model.shape[1] == width and name in asked:
            remarks.append(f"“{name}” is constant here or follows from other covariates: it changes nothing.")
        elif name in measures:
            remarks.append(f"“{name}” was taken as a continuous covariate, not as groups.")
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


def shuffled(design: Design, seed: int) -> Design | None:
    """The design with the labels permuted within each block. None if no other labelling turns up."""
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


def _adds_to(model: Array, column: Array) -> bool:
    """Whether a column is more than a combination of the model's."""
    return bool(np.abs(column - model @ np.linalg.lstsq(model, column)[0]).max() > 1e-6)
