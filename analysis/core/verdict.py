"""What a test concludes, in the same words on every page."""

from enum import StrEnum

from exprism.analysis.core.strata import Adjustment

LEVEL = 0.05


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
