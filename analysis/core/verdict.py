"""What a test concludes, and whether a new sample is like its reference: the same words on every page."""

from enum import StrEnum

from exprism.analysis.core.strata import Adjustment

LEVEL = 0.05
"""The significance level, and the default false discovery rate."""

COMPARABLE, UNUSUAL, NOT_COMPARABLE = VERDICTS = ("comparable", "unusual", "not comparable")
"""Of a new sample, from best to worst. One that is not comparable has its scores and calls withheld."""
TAIL = LEVEL / 2
"""For each of two tests, so that about `LEVEL` of the samples like the reference are called unusual."""
DISTANCE_LIMITS = (1.5, 2.0)
"""The distance from the reference past which a sample is not comparable, where a typical sample has 1.

It is the first, but rises towards the second where the reference's own samples exceed that."""


class Verdict(StrEnum):
    SIGNIFICANT = "Significant"
    NOT_SIGNIFICANT = "Not significant"
    CONFOUNDED = "Confounded"
    """The groups differ, but so does a batch or a stratum that could not be adjusted for."""
    CIRCULAR = "Circular"
    """The groups were found in the expression data, so there is no test."""

    @classmethod
    def of(
        cls,
        p_value: float,
        adjustment: Adjustment | None = None,
        circular: bool = False,
        level: float = LEVEL,
    ) -> "Verdict":
        if circular:
            return cls.CIRCULAR
        if not p_value <= level:
            return cls.NOT_SIGNIFICANT
        return cls.CONFOUNDED if adjustment and adjustment.confounded else cls.SIGNIFICANT
