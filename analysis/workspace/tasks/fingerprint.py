"""What a result depends on in a sample table. The names of groups take no part, so a rename keeps it."""

from typing import Any

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.method import Settings


def fingerprint(samples: pd.DataFrame, settings: Settings) -> dict[str, Any]:
    """Of the variables that the work reads, with the settings that name their groups."""
    facts: dict[str, Any] = {f"variable {name}": pattern(samples[name]) for name in samples}
    facts |= {
        "patients": patient_codes(samples).tolist(),
        "roles": design_of(samples).roles,
    }
    if settings.grouping in samples:
        labels = variables.as_text(samples[settings.grouping]).dropna().unique()
        settings = settings.renamed({label: f"\0{code}" for code, label in enumerate(labels)})
    return facts | settings.interpretation(samples) | {"settings": settings.model_dump(mode="json")}


def pattern(values: pd.Series) -> list[Any]:
    """A quantity's values, or which samples share a group."""
    if variables.is_measurement(values):
        return list(variables.as_text(values))
    return list(pd.factorize(values)[0].tolist())
