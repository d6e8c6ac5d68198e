"""Finding the discovery's variables, groups and endpoints in another cohort's sample table."""

import re
from collections.abc import Sequence

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.outcomes import OVERALL, UNNAMED
from exprism.analysis.errors import Refusal
from exprism.analysis.survival import OutcomeSettings, Patients, endpoints, select_patients
from exprism.analysis.util.wording import listed

_ON_SAMPLES = "on the Samples page"
_VAGUE = re.compile(
    r".{0,3}|.*\d.*|[ivx]+[abc]?|true|false|high|low|medium|intermediate|pos.*|neg.*|present|absent|mut.*|"
    r"wild.*|unknown|other|none|case|control|(un)?treated|(un)?methylated|(non-?)?amplified"
)
"""By such labels alone, a grade would pass for a stage, and one gene's mutants for another's."""


def same_variable(samples: pd.DataFrame, name: str, known: Sequence[str]) -> str:
    """That of this name, or else the only one with two `known` groups whose labels say what they are."""
    if variables.from_expression(name):
        raise Refusal(f"“{name}” was found in the discovery cohort’s expression, so no other cohort has it.")
    offered = [each for each in samples if not variables.is_measurement(samples[each])]
    if named := [each for each in offered if variables.plain_name(each) == variables.plain_name(name)]:
        return name if name in named else named[0]
    telling = {each for label in known if not _VAGUE.fullmatch(each := _spelling(label, name))}
    alike = [
        each
        for each in variables.groupings(samples)
        if len(telling & {_spelling(label, each) for label in variables.groups(samples, each).categories}) > 1
        and not variables.from_expression(each)
    ]
    if len(alike) != 1:
        which = f"Any of {listed(alike)} may hold them. Add" if alike else "If it has them, add"
        raise Refusal(f"It has no groups by “{name}”. {which} a variable of that name {_ON_SAMPLES}.")
    return alike[0]


def same_groups(samples: pd.DataFrame, name: str, known: Sequence[str]) -> pd.Categorical:
    """Each sample's group, spelt as the `known` one is. Any others come after those."""
    groups = variables.groups(samples, own := same_variable(samples, name, known))
    spellings = {_spelling(label, name): label for label in known}
    labels = {
        each: each if each in known else spellings.get(_spelling(each, own), each)
        for each in groups.categories
    }
    if not set(known) & set(labels.values()):
        raise Refusal(
            f"Its groups by “{own}” ({listed(labels)}) are none of the discovery’s ({listed(known)}). If "
            f"they are the same, rename them {_ON_SAMPLES}."
        )
    return pd.Categorical(
        pd.Series(groups, dtype=object).map(labels), list(dict.fromkeys([*known, *labels.values()]))
    )


def _spelling(label: str, variable: str) -> str:
    """“Stage II” is “II”. Signs and points stay, as “ER+” is not “ER-”."""
    words = label.casefold().replace("_", " ").split()
    return "".join(word for word in words if word != variable.casefold())


def same_patients(samples: pd.DataFrame, title: str, follow_up_limit: float = 0) -> Patients:
    """For the endpoint of that title; with none, for the first."""
    alike = (title, OVERALL, UNNAMED) if title in (OVERALL, UNNAMED) else (title,)
    found = [each for each in endpoints(samples) if not title or each.title in alike]
    if not found:
        raise Refusal(
            f"It has no {title.lower() or 'survival'}. If its sample table does, declare it {_ON_SAMPLES}."
        )
    chosen = OutcomeSettings(time=found[0].time, event=found[0].event, horizon=follow_up_limit)
    return select_patients(samples, chosen)
