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
    codes = {
        f"{prefix}{label}": f"{prefix}\0{code}"
        for name, prefix in prefixes(settings.grouping, settings.other_variables(samples)).items()
        if name in samples
        for code, label in enumerate(variables.as_text(samples[name]).dropna().unique())
    }
    unnamed = settings.renamed(codes) if codes else settings
    return facts | settings.interpretation(samples) | {"settings": unnamed.model_dump(mode="json")}


def prefixes(grouping: str, others: list[str]) -> dict[str, str]:
    """What stands before a group's name, by its variable."""
    return {name: f"{name}=" for name in others} | {grouping: ""}


def pattern(values: pd.Series) -> list[Any]:
    """A quantity's values, or which samples share a group."""
    if variables.is_measurement(values):
        return list(variables.as_text(values))
    return list(pd.factorize(values)[0].tolist())
