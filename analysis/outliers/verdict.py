"""Whether a sample as a whole is sound, and for a new one whether it is like the reference at all."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import COMPARABLE, NOT_COMPARABLE, UNUSUAL
from exprism.analysis.util.wording import counted

NOISY, UNLIKE = 2.5, 5.0
"""Multiples of the median reference sample's variance."""
MANY, FAR_TOO_MANY = 0.005, 0.02
"""Shares of the genes called. No single defect changes so many."""
LEAST_MEASURED = 0.5
LEAST_DEPTH = 0.1
_ALWAYS_PLAUSIBLE = 2000
"""In a table of fewer genes, the shares are taken of this many."""

Finding = tuple[str, str]
"""A verdict and its reason."""


def of_input(measured: float, size: float, reference_sizes: Array) -> Finding | None:
    """What keeps a new sample from being scored at all."""
    depth = size / np.median(reference_sizes)
    if measured < LEAST_MEASURED:
        return NOT_COMPARABLE, (
            f"It has a count for only {measured:.0%} of the reference’s genes, and {LEAST_MEASURED:.0%} are "
            "needed. Check that it was counted against the same annotation."
        )
    if size == 0:
        return NOT_COMPARABLE, "Most genes that the reference expresses have no reads in it."
    if depth < LEAST_DEPTH:
        return NOT_COMPARABLE, (
            f"The reference’s genes have only {depth:.1%} of their usual reads in it, and {LEAST_DEPTH:.0%} "
            "are needed. Check its depth, its strandedness, and that each count is beside the right gene."
        )
    return None


def of_repeat(finding: Finding, lookalikes: int) -> Finding:
    name, reason = finding
    return UNUSUAL if name == COMPARABLE else name, (
        f"It looks like a repeat: it resembles {counted(lookalikes, 'reference sample')} as a replicate "
        "would, so its expected counts come from the others. If you did not expect that, suspect a swap. "
        f"{reason}"
    )


def of_fit(noise: float, calls: int, genes: int, new: bool) -> Finding:
    """A sample of the cohort keeps its calls however noisy it is: the cohort is what it is compared with."""
    share = calls / max(genes, _ALWAYS_PLAUSIBLE)
    strays = f"Its variance about the expected counts is {noise:.1f} times a typical reference sample’s"
    crowd = f"{calls:,} of its {genes:,} genes stand out, too many for one defect"
    causes = "Another tissue or protocol, contamination or degraded RNA would do this."
    if new and noise > UNLIKE:
        return NOT_COMPARABLE, f"{strays}, and the limit is {UNLIKE:g}. {causes}"
    if new and share > FAR_TOO_MANY:
        return NOT_COMPARABLE, f"{crowd}. {causes}"
    if share > MANY:
        return UNUSUAL, f"{crowd}, so a problem with the sample is likely. {causes}"
    if noise > NOISY:
        return UNUSUAL, f"{strays}. The whole sample is noisy, so only large changes can be detected."
    return COMPARABLE, f"{strays}."
