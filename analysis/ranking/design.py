"""Which samples the genes are ranked on, and on which patients the rankings are judged."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from exprism.analysis import variables
from exprism.analysis.core.outcomes import restating
from exprism.analysis.core.specimens import patient_codes, specimen_variables
from exprism.analysis.differential import contrast_masks
from exprism.analysis.errors import Refusal
from exprism.analysis.ranking.settings import RankingSettings
from exprism.analysis.stored import Array
from exprism.analysis.survival import Patients, endpoints, outcome_variables, select_patients
from exprism.analysis.wording import counted, listed

FEWEST_IN_GROUP = 3
FEWEST_TRAINING = 10
"""Patients in each training group, for a split to be worth making."""
FEWEST_HELD_OUT, FEWEST_HELD_OUT_EVENTS = 50, 20
SHARE_TRAINED = 2 / 3
"""Of the smaller group, where it is one whose survival can be studied."""


@dataclass(frozen=True, eq=False)
class Design:
    training: Array
    """Positions in the cohort, ascending."""
    is_case: Array
    patient: Array
    """Like `is_case`, an entry for each training sample: a code that a patient's samples share."""
    description: str
    validation: Patients | None = None
    seen_groups: Array | None = None
    """Where the validation patients are not held out, each cohort sample's group as the rankings saw it."""

    @property
    def held_out(self) -> bool:
        return self.validation is not None and self.seen_groups is None


def design_variables(samples: pd.DataFrame, settings: RankingSettings) -> list[str]:
    """Every variable that `make_design` reads."""
    # Refusing here lists all the variables there are, which the fit no longer sees.
    _sides(samples, settings)
    read = {settings.by, settings.time, settings.event, *specimen_variables(samples)}
    read.update(name for endpoint in endpoints(samples) for name in endpoint.variables)
    # An unclear outcome does not stop the fit, which says why there are no signatures.
    with suppress(Refusal):
        read.update(outcome_variables(samples, settings))
    return [name for name in samples.columns if name in read]


def _sides(samples: pd.DataFrame, settings: RankingSettings) -> tuple[Array, Array]:
    is_case, is_control = contrast_masks(samples, settings)
    for name, members in ((settings.case, is_case), (settings.control, is_control)):
        if members.sum() < FEWEST_IN_GROUP:
            raise Refusal(
                f"“{name}” has {counted(members.sum(), 'sample')}. "
                f"A ranking needs at least {FEWEST_IN_GROUP} in each group."
            )
    return is_case, is_control


def make_design(samples: pd.DataFrame, settings: RankingSettings) -> Design:
    is_case, is_control = _sides(samples, settings)
    patient = patient_codes(samples)
    whole = _on_all_samples(is_case, is_control, patient, settings)

    def saying(more: str) -> Design:
        return replace(whole, description=f"{whole.description} {more}")

    if not (settings.time or settings.event or endpoints(samples)):
        return saying("No survival columns were recognised in the sample table, so there are no signatures.")
    try:
        everyone = select_patients(samples, settings)
        everyone.require_events("A fitted signature")
    except Refusal as refusal:
        return saying(f"There are no signatures against survival. {refusal}")
    if split := _split(samples, settings, is_case, is_control, patient, everyone):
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


def _on_all_samples(is_case: Array, is_control: Array, patient: Array, settings: RankingSettings) -> Design:
    used = np.flatnonzero(is_case | is_control)
    line = f"Genes were ranked on all {_sizes(is_case[used], settings)}."
    if min(len(np.unique(patient[side])) for side in (is_case, is_control)) < FEWEST_IN_GROUP:
        line += (
            f" A group comes from fewer than {FEWEST_IN_GROUP} patients, so samples were taken as "
            "independent, and the ranking may not hold for other people."
        )
        return Design(used, is_case[used], used, line)
    if (people := len(np.unique(patient[used]))) < len(used):
        line += f" They come from {people:,} patients. Only the forest and the subsamples allow for that."
    return Design(used, is_case[used], patient[used], line)


def _split(
    samples: pd.DataFrame,
    settings: RankingSettings,
    is_case: Array,
    is_control: Array,
    patient: Array,
    everyone: Patients,
) -> Design | None:
    """Balanced training groups, and every other patient for validation. None where either is too small."""
    rng = np.random.default_rng(settings.seed)
    smaller, larger = sorted((_one_each(side, patient, rng) for side in (is_case, is_control)), key=len)
    # Normal tissue is no use to validation. A subtype is, so some of its patients are kept back.
    if np.isin(smaller, everyone.positions).mean() > 0.5:
        smaller = smaller[: round(SHARE_TRAINED * len(smaller))]
    # These patients are lost to validation already, so their other samples are drawn first.
    unmatched = ~np.isin(patient[larger], patient[smaller])
    larger = larger[np.argsort(unmatched, kind="stable")[: len(smaller)]]
    training = np.sort(np.concatenate([smaller, larger]))

    free = ~np.isin(patient, patient[training])
    if len(smaller) < FEWEST_TRAINING or free[everyone.positions].sum() < FEWEST_HELD_OUT:
        return None
    validation = select_patients(samples, settings, free, "from a patient used for ranking")
    if validation.events < FEWEST_HELD_OUT_EVENTS:
        return None
    groups = variables.as_text(samples[settings.by]).iloc[validation.positions].fillna("with no group")
    people = np.unique(patient[training])
    all_matched = np.array_equal(people, np.intersect1d(patient[is_case], patient[is_control]))
    drawn = "all those with a sample in both groups" if all_matched else "drawn at random"
    line = (
        f"Genes were ranked on {_sizes(is_case[training], settings)} from "
        f"{len(people):,} patients, {drawn}. "
        f"Signatures were judged on another {_tally(validation)} "
        f"({listed(f'{n:,} {group}' for group, n in groups.value_counts().items())})."
    )
    return Design(training, is_case[training], patient[training], line, validation)


def _one_each(members: Array, patient: Array, rng: np.random.Generator) -> Array:
    """The position of one of these samples for each patient, with every order of patients as likely."""
    shuffled = rng.permutation(np.flatnonzero(members))
    return rng.permutation(shuffled[np.unique(patient[shuffled], return_index=True)[1]])


def _sizes(is_case: Array, settings: RankingSettings) -> str:
    return f"{is_case.sum():,} {settings.case} and {(~is_case).sum():,} {settings.control} samples"


def _tally(patients: Patients) -> str:
    return f"{counted(patients.n, 'patient')} with {counted(patients.events, 'event')}"
