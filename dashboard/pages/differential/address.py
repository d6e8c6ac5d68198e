"""A contrast that is being set up, as one part of the address. It names everything by opaque id."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.contrast import usual_contrast
from exprism.analysis.differential import DifferentialSettings
from exprism.dashboard.framework.view import opaque

USUAL = "usual"
"""In place of a case: the variable's usual two groups, which are then worked out only for the chosen one."""
_NAMES = ("by", "case", "control", "within", "interaction")


def encoded(settings: DifferentialSettings, usual_groups: bool = False, /, **changes: Any) -> str:
    chosen = settings.model_dump() | changes
    ids = {field: chosen[field] and opaque(chosen[field]) for field in _NAMES}
    ids |= {"case": USUAL} if usual_groups else {}
    return ".".join([*ids.values(), chosen["test"], chosen["pairing"], *map(opaque, chosen["covariates"])])


def decoded(samples: pd.DataFrame, groupings: list[str], text: str) -> DifferentialSettings | None:
    """Without what the sample table no longer has, or what would play two parts."""
    by, case, control, within, interaction, test, pairing, *covariates = [*text.split("."), *[""] * 7]
    if not (by := _named(samples.columns, by)):
        return None
    groups, usual = variables.groups(samples, by).categories, case == USUAL or bool(case)
    case, control = _named(groups, case), _named(groups, control)
    if usual and by in groupings:
        case, other = usual_contrast(samples, by, case or None)
        control = control if control not in ("", case) else other
    else:
        case = control = ""
    interaction = _named(samples.columns.drop(by), interaction)
    free = [name for name in groupings if name not in (by, interaction)]
    choices = subsets(samples, free) if within else {}
    within = _named(choices, within)
    taken = {by, interaction, choices.get(within)}
    return DifferentialSettings(
        by=by,
        case=case,
        control=control,
        within=within,
        interaction=interaction,
        covariates=tuple(
            name for name in samples.columns if opaque(name) in covariates and name not in taken
        ),
        test="deseq2" if test == "deseq2" else "moderated",
        pairing="unpaired" if pairing == "unpaired" else "paired",
    )


def subsets(samples: pd.DataFrame, names: Iterable[str]) -> dict[str, str]:
    """Each VARIABLE=LEVEL, with its variable."""
    return {f"{name}={level}": name for name in names for level in variables.groups(samples, name).categories}


def _named(names: Iterable[str], id_: str) -> str:
    return next((name for name in names if id_ and opaque(name) == id_), "")
