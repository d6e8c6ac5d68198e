"""A study's design in a few lines, for an import summary or a command."""

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.group_names import substages
from exprism.analysis.core.specimens import specimens
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted, listed

MOST_IN_EXPERIMENT = 24
_MOST_GROUPINGS = 4


def groups_of_interest(samples: pd.DataFrame) -> list[str]:
    """The groupings that are neither an outcome nor a patient, family or batch."""
    design = design_of(samples)
    others = {*design.nuisances, *design.outcomes_and_copies}
    return [name for name in variables.groupings(samples) if name not in others]


def main_grouping(samples: pd.DataFrame) -> str | None:
    """The one that an analysis is about, unless it is told another."""
    return next((name for name in groups_of_interest(samples) if not variables.from_expression(name)), None)


def required_grouping(samples: pd.DataFrame) -> str:
    if not (name := main_grouping(samples)):
        raise Refusal("It needs a variable that divides the samples into groups.")
    return name


def is_small_experiment(samples: pd.DataFrame) -> bool:
    """Whether the samples are few, and two groups of the main grouping have replicates."""
    if len(samples) > MOST_IN_EXPERIMENT or not (name := main_grouping(samples)):
        return False
    return bool((samples[name].value_counts() > 1).sum() > 1)


def design_lines(samples: pd.DataFrame) -> list[str]:
    design = design_of(samples)
    lines = [
        f"{role.capitalize()}: {name} ({counted(samples[name].nunique(), 'value')})."
        for role, name in design.roles.items()
    ]
    if "patient" not in design.roles and (people := specimens(samples)["patient"].nunique()):
        lines.append(f"Patient: from the TCGA barcodes ({counted(people, 'value')}).")
    lines += [f"{outcome.title}: {outcome}." for outcome in design.outcomes]
    for position, name in enumerate(groups_of_interest(samples)):
        labels, first = variables.groups(samples, name).categories, variables.reference(samples, name)
        divided = bool(substages(labels))
        if position < _MOST_GROUPINGS or divided or name in {*design.orders, *design.references}:
            shown = listed((f"{label} (reference)" if label == first else label for label in labels), 10)
            lines.append(f"Groups of {name}: {shown}.{' Its substages can be merged.' * divided}")
    return lines
