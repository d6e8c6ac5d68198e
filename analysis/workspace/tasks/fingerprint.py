"""What a result depends on in a sample table. The names of groups take no part, so a rename keeps it."""

from contextlib import suppress
from typing import Any

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.outcomes import event_flags
from exprism.analysis.core.specimens import patient_codes, specimens
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Settings
from exprism.analysis.survival.outcome import OutcomeSettings, chosen_endpoint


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
    if isinstance(settings, OutcomeSettings):
        with suppress(Refusal):
            outcome = chosen_endpoint(samples, settings)
            facts["outcome"] = [outcome.variables, outcome.unit, event_flags(samples, outcome).tolist()]
            facts["tumours"] = specimens(samples)[["normal", "later", "passed_over"]].to_numpy(bool).tolist()
    return facts | {"settings": settings.model_dump(mode="json")}


def pattern(values: pd.Series) -> list[Any]:
    """A quantity's values, or which samples share a group."""
    if variables.is_measurement(values):
        return list(variables.as_text(values))
    return list(pd.factorize(values)[0].tolist())
