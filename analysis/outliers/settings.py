"""What a user can set about the search for aberrant expression."""

from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.method import Settings

FEWEST_SAMPLES = 10
ENOUGH_SAMPLES = 20
FEWEST_GENES = 100
_READ_BY = {"fdr": "ridge", "preset": "abeille", "epochs": "abeille"}


class OutlierSettings(Settings):
    method: Literal["ridge", "abeille"] = Field(
        "ridge",
        title="Caller",
        description="ridge gives p-values and controls the FDR. abeille is a VAE with a decision tree.",
    )
    fdr: float = Field(
        LEVEL,
        ge=0.001,
        le=0.25,
        title="FDR",
        description="For ridge: the false discovery rate allowed among each sample’s calls.",
    )
    preset: Literal["adapted", "published"] = Field(
        "adapted",
        title="Preset",
        description="For abeille: adapted fits the network and the tree to the cohort. published is the "
        "original of Labory et al., which is slow and misses most outliers in well-expressed genes.",
    )
    epochs: int = Field(
        0,
        ge=0,
        le=10_000,
        title="Epochs",
        description="For abeille: passes over the samples. 0 takes what the preset needs.",
    )
    seed: int = Field(
        0,
        ge=0,
        le=2**31 - 1,
        title="Seed",
        description="Decides ABEILLE’s network and tree, and the anomaly score. No ridge call depends on it.",
    )

    @field_validator(*_READ_BY)
    @classmethod
    def _has_an_effect(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        if info.data.get("method") != _READ_BY[name] and value != cls.model_fields[name].default:
            raise PydanticCustomError("unused", "only the method {of} has this", {"of": _READ_BY[name]})
        return value

    @property
    def published(self) -> bool:
        return self.preset == "published"

    @property
    def caller(self) -> str:
        """A key of `CALLERS`."""
        return "published" if self.published else self.method


CALLERS = {"ridge": "Ridge", "abeille": "ABEILLE", "published": "Original ABEILLE"}
