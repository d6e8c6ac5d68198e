"""Which samples the genes are ranked on, and on which patients the rankings are judged."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.outcomes import restating
from exprism.analysis.core.specimens import patient_codes, specimen_variables
from exprism.analysis.core.strata import strata_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.ranking.settings import RankingSettings
from exprism.analysis.stats.two_groups import contrast_masks
from exprism.analysis.survival import Patients, endpoints, outcome_variables, select_patients
from exprism.analysis.util.wording import counted, listed, marked

FEWEST_IN_GROUP = 3
FEWEST_TRAINING = 10
"""Patients in each training group, for a split to be worth making."""
FEWEST_HELD_OUT, FEWEST_HELD_OUT_EVENTS = 50, 20
SHARE_TRAINED = 2 / 3
"""Of the smaller group, where it is one whose survival can be studied."""


@dataclass(frozen=True, eq=False)
class Design:
    contrast: Contrast
    """Of the training samples."""
    patient: Array
    """For each of them, a code that those which are drawn together share."""
    description: str
    """With the groups' names `marked`."""
    validation: Patients | None = None
    seen_groups: Array | None = None
    """Where the validation patients are not held out, each cohort sample's group as the rankings saw it."""

    @property
    def training(self) -> Array:
        return self.contrast.positions

    @property
    def is_case(self) -> Array:
        return np.asarray(self.contrast.is_case[self.contrast.unit])

    @property
    def held_out(self) -> bool:
        return self.validation is not None and self.seen_groups is None


def design_variables(samples: pd.DataFrame, settings: RankingSettings) -> list[str]:
    """Every variable that `make_design` reads."""
    # Refusing here lists all the variables there are, which the fit no longer sees.
    contrast_masks(samples, settings, FEWEST_IN_GROUP, "A ranking")
    read = {settings.by, settings.time, settings.event}
    read.update(specimen_variables(samples), strata_variables(samples))
    read.update(name for endpoint in endpoints(samples) for name in endpoint.variables)
    # An unclear outcome does not stop the fit, which says why there are no signatures.
    with suppress(Refusal):
        read.update(outcome_variables(samples, settings))
    return [name for name in samples.columns if name in read]


def make_design(samples: pd.DataFrame, settings: RankingSettings) -> Design:
    """Holds patients out if enough remain; otherwise cross-validates, unless the groups are an outcome."""
    is_case, is_control = contrast_masks(samples, settings, FEWEST_IN_GROUP, "A ranking")
    contrast, patient = Contrast.of(samples, is_case, is_control, settings.by), patient_codes(samples)
    whole = _on_all_samples(contrast, patient, settings)

    def saying(more: str) -> Design:
        return replace(whole, description=f"{whole.description} {more}")

    if not (settings.time or settings.event or endpoints(samples)):
        return saying("No survival columns were recognised in the sample table, so there are no signatures.")
    try:
        everyone = select_patients(samples, settings)
        everyone.require_events("A fitted signature")
    except Refusal as refusal:
        return saying(f"There are no survival signatures. {refusal}")
    if split := _split(samples, settings, contrast, patient, everyone):
        return split
    too_few = "Too few patients or events would be left to hold any out"
    if any(
        settings.by in restating(samples, endpoint) for endpoint in (everyone.endpoint, *endpoints(samples))
    ):
        return saying(f"{too_few}, and “{settings.by}” is itself an outcome, so there are no signatures.")
    return replace(
        saying(
            f"{too_few}, so the ranking was made without the survival data, and signatures were "
            f"cross-validated over all {_tally(everyone)}."
        ),
        validation=everyone,
        seen_groups=np.select([is_case, is_control], [1, 0], -1),
    )


def _on_all_samples(contrast: Contrast, patient: Array, settings: RankingSettings) -> Design:
    """Where batches hold the groups in unequal shares, only on as many of each group from each batch."""
    everyone, strata = len(contrast.positions), contrast.stratum
    shares = np.bincount(strata, contrast.is_case) / np.bincount(strata)
    if np.ptp(shares) > 1e-9:
        pairs = contrast.matched(np.random.default_rng(settings.seed))
        if len(pairs) >= FEWEST_IN_GROUP:
            contrast = contrast.select(np.isin(np.arange(len(strata)), pairs))
        else:
            known = contrast.design
            unadjusted = replace(known, within=(), confounded=known.confounded + known.within)
            contrast = replace(contrast, stratum=np.zeros_like(strata), design=unadjusted)
    used, is_case = contrast.positions, contrast.is_case[contrast.unit]
    line = f"Genes were ranked on {'all ' * (len(used) == everyone)}{_sizes(is_case, settings)}."
    line += _balance(contrast)
    if min(len(np.unique(patient[used][side])) for side in (is_case, ~is_case)) < FEWEST_IN_GROUP:
        line += (
            f" A group comes from fewer than {FEWEST_IN_GROUP} patients, so samples were taken as "
            "independent, and the ranking may not hold for other people."
        )
        return Design(contrast, used, line)
    if (people := len(np.unique(patient[used]))) < len(used):
        line += (
            f" They come from {people:,} patients, whose samples the forest and the subsamples draw together."
        )
    return Design(contrast, patient[used], line)


def _balance(contrast: Contrast) -> str:
    names = " and ".join(contrast.design.within)
    balanced = [f"Each {names} gave the two groups in the same shares."] if names else []
    doubts = replace(contrast.design, by_sample=False).doubts
    return "".join(f" {sentence}" for sentence in balanced + doubts)


def _split(
    samples: pd.DataFrame, settings: RankingSettings, contrast: Contrast, patient: Array, everyone: Patients
) -> Design | None:
    """Balanced training groups, and every other patient for validation. None where either is too small."""
    pairs = contrast.matched(np.random.default_rng(settings.seed))
    # A patient in both groups costs validation only one, so these are drawn first.
    pairs = pairs[np.argsort(np.ptp(contrast.patient[pairs], axis=1) > 0, kind="stable")]
    smaller = contrast.first_samples[contrast.is_case == (contrast.sizes[0] <= contrast.sizes[1])]
    # Normal tissue is no use to validation. A subtype is, so some of its patients are kept back.
    if np.isin(smaller, everyone.positions).mean() > 0.5:
        pairs = pairs[: round(SHARE_TRAINED * len(smaller))]
    drawn = contrast.select(np.isin(np.arange(len(contrast.is_case)), pairs))
    training, is_case = drawn.first_samples, drawn.is_case
    drawn = replace(drawn, positions=training, unit=np.arange(len(training)))

    free = ~np.isin(patient, patient[training])
    if (
        contrast.design.by_sample
        or len(pairs) < FEWEST_TRAINING
        or free[everyone.positions].sum() < FEWEST_HELD_OUT
    ):
        return None
    validation = select_patients(samples, settings, free, "from a patient used for ranking")
    if validation.events < FEWEST_HELD_OUT_EVENTS:
        return None
    groups = variables.as_text(samples[settings.by]).iloc[validation.positions].fillna("with no group")
    people = np.unique(patient[training])
    all_matched = np.array_equal(people, np.flatnonzero(np.bincount(contrast.patient) == 2))
    how = "all those with a sample in both groups" if all_matched else "drawn at random"
    line = (
        f"Genes were ranked on {_sizes(is_case, settings)} from {len(people):,} patients, "
        f"{how}.{_balance(drawn)} Signatures were tested in another {_tally(validation)} "
        f"({listed((f'{n:,} {marked(group)}' for group, n in groups.value_counts().items()))})."
    )
    return Design(drawn, patient[training], line, validation)


def _sizes(is_case: Array, settings: RankingSettings) -> str:
    case, control = map(marked, settings.side_names)
    return f"{is_case.sum():,} {case} and {(~is_case).sum():,} {control} samples"


def _tally(patients: Patients) -> str:
    return f"{counted(patients.n, 'patient')} with {counted(patients.events, 'event')}"
