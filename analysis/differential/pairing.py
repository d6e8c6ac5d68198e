"""Which units inform a contrast, where patients are in several groups or samples stand alone."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.replicates import Replicates
from exprism.analysis.differential.hypothesis import Hypothesis
from exprism.analysis.differential.matrix import beside, information_kept

AMPLE_PAIRS = 10
"""With fewer, pairing is given up where it would set aside most of the patients."""
LEAST_WITHIN_PATIENTS = 0.1
"""The share of what is tested that must vary within patients. Age, between two biopsies, hardly does."""


class Kept:
    """Which units can still inform the contrast, and how many samples are left out for each reason."""

    def __init__(self, units: Replicates, reasons: dict[str, int]) -> None:
        self.flags, self.reasons = np.ones(len(units.patient), bool), dict(reasons)
        self._samples = np.bincount(units.unit)

    def leave_out(self, which: Array, reason: str) -> None:
        if number := int(self._samples[self.flags & which].sum()):
            self.reasons[reason] = self.reasons.get(reason, 0) + number
            self.flags[which] = False

    def leave_out_the_lone(self, factors: dict[str, Array]) -> None:
        """Given each factor's codes, by the reason for leaving out a unit that is alone in its level."""
        before = None
        while self.flags.sum() != before:  # Losing a sample can leave another alone in a second factor.
            before = self.flags.sum()
            for reason, codes in factors.items():
                self.leave_out(np.isin(codes, np.flatnonzero(np.bincount(codes[self.flags]) == 1)), reason)

    def __str__(self) -> str:
        counts = [f"{number:,} {reason}" for reason, number in self.reasons.items() if number]
        return f" Left out: {'; '.join(counts)}." if counts else ""


def pair(hypothesis: Hypothesis, units: Replicates, kept: Kept) -> Array | None:
    """Flags the units whose patient gets a level; the rest share one. None where nothing is paired.

    The rest vary more than one patient's samples do, and share their variance. Between two groups that keeps
    the test valid but weakens it, so they stay if they bring at least half as much information as the pairs.
    """
    first, patient = units.first_samples, units.patient
    inside = hypothesis.compared[first] & kept.flags
    own = np.bincount(patient, inside)[patient]
    paired, single = own > 1, own == 1
    pairs = len(np.unique(patient[paired]))
    if (
        pairs
        and hypothesis.settings.pairing == "paired"
        and _varies_within(hypothesis, units, paired & inside)
    ):
        rest_stay = False
        if hypothesis.question(first[inside]).of_two_groups:
            sizes = np.unique(hypothesis.kinds[first[single & inside]], return_counts=True)[1]
            rest_stay = len(sizes) == 2 and sizes.prod() / sizes.sum() >= pairs / 4
        if rest_stay or pairs >= min(AMPLE_PAIRS, (single & inside).sum()):
            kept.leave_out(single & ~(inside & rest_stay), "whose patient has no sample in the other group")
            return np.asarray(~single)
    kept.leave_out(
        ~_one_each(patient, hypothesis.kinds[first], inside), "whose patient counts in another group"
    )
    return None


def _varies_within(hypothesis: Hypothesis, units: Replicates, paired: Array) -> bool:
    """Whether the paired patients can answer the whole question among themselves."""
    first = units.first_samples
    fixed, tested = hypothesis.columns(first)
    plain = beside(np.ones(len(first)), fixed)[paired]
    patients = units.patient[paired, None] == np.unique(units.patient[paired])
    values = np.column_stack([each.values for each in tested])[paired]
    return information_kept(values, plain, np.hstack([plain, patients])) >= LEAST_WITHIN_PATIENTS


def _one_each(patient: Array, kinds: Array, inside: Array) -> Array:
    """Flags a unit of each patient: a compared one if there is any, and of the kind that has the fewest."""
    eligible = inside | (np.bincount(patient, inside)[patient] == 0)
    choices = np.bincount(patient, eligible)
    chosen = eligible & (choices[patient] == 1)
    sizes = np.bincount(kinds, chosen)
    for person in np.flatnonzero(choices > 1):
        own = np.flatnonzero(eligible & (patient == person))
        unit = own[sizes[kinds[own]].argmin()]
        chosen[unit] = True
        sizes[kinds[unit]] += 1
    return np.asarray(chosen)
