"""Which variables name the patient, the family, the batch and the stratum, by their names and values."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

from exprism.analysis.core.design import Role, declared
from exprism.analysis.core.variables import as_text, is_measurement, plain_name

_ID = "(id|barcode|no|nr|num|number|code|name)"
_PERSON = "(patient|donor|subject|individual|participant|volunteer)"
PATIENT_NAMES = rf"(bcr)?({_PERSON}|case|pat|pt|mouse|animal|rat|pig|monkey|pair|biosample){_ID}?"
_FAMILY_NAMES = rf"(family|fam|pedigree|kindred|litter){_ID}?"
_BATCH_NAMES = (
    rf".*batch{_ID}?|(seq(uencing)?|lib(rary)?(prep)?|prep|extraction|processing|scan|hyb)?(run|plate|flowcell|chip){_ID}?|"
    r"(run|seq(uencing)?|prep|extraction|processing|scan|hyb)date"
)
_STRATUM_NAMES = (
    rf"(cancer|tumou?r|disease)type(abbreviation|acronym)?|cancer|(project|study|cohort|stratum){_ID}?"
)
_CODED_NAMES = (
    rf"(bio(logical)?|tech(nical)?)?(rep|replicate|lane|cage|block|site|cent(re|er)|well|clone|cluster){_ID}?"
)
_QUANTITY_NAMES = (
    r"time|age|dose|conc|day|hour|week|month|year|score|count|size|weight|level|grade|^(t|hpi|dpi|zt|ct)$"
)
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "case", "control", "0", "1"}


def role(samples: pd.DataFrame, name: Role) -> str | None:
    """The variable that has this role."""
    design = declared(samples)
    return (design.roles if design else guess_roles(samples, samples.columns)).get(name)


def guess_roles(samples: pd.DataFrame, names: Iterable[str]) -> dict[Role, str]:
    """Among these variables. Of several that fit, one that is named after it, or else has most values."""
    rules: dict[Role, tuple[str, Callable[[pd.Series], bool]]] = {
        "patient": (PATIENT_NAMES, _names_individuals),
        "family": (_FAMILY_NAMES, _is_no_answer),
        "batch": (_BATCH_NAMES, _divides),
        "stratum": (_STRATUM_NAMES, _divides),
    }
    plain = {name: plain_name(name) for name in names}
    roles = {}
    for each, (pattern, fits) in rules.items():
        found = [name for name in plain if re.fullmatch(pattern, plain[name]) and fits(samples[name])]
        if found:
            roles[each] = max(
                found,
                key=lambda name: (bool(re.search(f"{_PERSON}|{each}", plain[name])), samples[name].nunique()),
            )
    return roles


def holds_codes(values: pd.Series) -> bool:
    """Whether a column of many whole numbers labels groups, as pairs 1 to 8 and dates such as 20230101 do."""
    if not is_measurement(values) or ((present := values.dropna()) % 1 != 0).any():
        return False
    name, sizes = plain_name(str(values.name)), present.value_counts()
    if re.fullmatch(f"{PATIENT_NAMES}|{_FAMILY_NAMES}|{_BATCH_NAMES}|{_CODED_NAMES}", name):
        return True
    if as_text(present).str.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d").all():
        return True
    if name.endswith("date"):
        return True
    numbered = sizes.index.min() <= 1 and sizes.index.max() - sizes.index.min() == len(sizes) - 1
    return bool(numbered and sizes.min() == sizes.max() > 1 and not re.search(_QUANTITY_NAMES, name))


def _is_no_answer(values: pd.Series) -> bool:
    """As the yes and no of a column `case` are."""
    labels = as_text(values).dropna().str.casefold()
    return values.nunique(dropna=False) > 1 and not set(labels) <= _ANSWERS


def _names_individuals(values: pd.Series) -> bool:
    """A column `mouse` may also hold strains, and `case` a 1 or a 2: few labels, each of many samples."""
    labels = as_text(values).dropna()
    if re.fullmatch(f"(bcr)?({_PERSON}{_ID}?|.+{_ID})", plain_name(str(values.name))):
        return not set(labels.str.casefold()) <= _ANSWERS
    distinct = labels.nunique()
    numbered = labels.str.contains(r"\d").all() and distinct > 2
    return bool(_is_no_answer(values) and (numbered or distinct >= max(len(labels) / 2.5, 2)))


def _divides(values: pd.Series) -> bool:
    quantity = is_measurement(values) and not holds_codes(values)
    return bool(1 < values.nunique() <= values.count() / 2 and not quantity)
