"""What the names of groups say: their order, which of them is the control, and which are one name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

_CONTROLS = (
    r"(ctrl|ctl|ctr|cntl|cntrl|con|cont|control|normal|healthy|benign|baseline|basal|naive|parental|"
    r"wt|wildtype|wild|flox|mock|sham|vehicle|veh|dmso|pbs|saline|placebo|chow|normoxia|uninfected|"
    r"un(treated|stimulated|stim|induced|exposed|affected)|ut|nt|nc|ntc|scr|scrambled?|empty|ev|gfp|igg|"
    r"s[ihg](ctrl|ctl|control|nt|nc|scr|gfp|luc)|no|non|not|none|never|neg|negative|false|absent|without)s?"
)
_SCALES = (
    "low lo medium med mid middle intermediate high hi",
    "mild slight moderate severe critical",
    "pre before early during on post after late",
    "young adult old aged",
    "former current",
    "well moderately poorly",
    "primary recurrent recurrence relapse metastatic metastasis",
    "het heterozygous hom homozygous",
    "sensitive resistant",
)
_STEPS = {word: step / len(words) for words in map(str.split, _SCALES) for step, word in enumerate(words)}
_GENOTYPES = {"+/+": "wt", "+/-": "het", "-/+": "het", "-/-": "hom", "fl/fl": "flox"}
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6, "vii": 7, "viii": 8, "ix": 9, "x": 10}
_STAGE = re.compile(
    r"(?i)(?P<stage>(?:[a-z ]*stage[ _:]*)?(?:IV|I{1,3}|[0-4])|[cp]?[TNM][0-4])(?P<sub>[ ]?[a-c]\d?)?"
)
_HOURS = {"min": 1 / 60, "h": 1, "hr": 1, "hrs": 1, "hour": 1, "hours": 1, "d": 24, "day": 24, "days": 24}
_HOURS |= {"w": 168, "wk": 168, "week": 168, "weeks": 168}
_MOLAR = {"nm": 1, "um": 1e3, "μm": 1e3, "mm": 1e6}
_LAST = r"unknown|other|others|nos|not (reported|available|known|evaluated)|\?"
_ENOUGH_FOR_REFERENCE = 20


def natural_order(label: str) -> list[str | int]:
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"(\d+)", label))]


def plain_label(label: str) -> str:
    """Without what differs when one label is typed twice. AA, Aa and aa stay three genotypes."""
    plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
    return label if re.fullmatch(r"(.)\1", plain) and plain.isalpha() else plain


def in_order(labels: Iterable[str]) -> list[str]:
    """As a person would list them: controls first, scales upwards, stage II after IB, the unknown last."""
    return sorted(labels, key=lambda label: (_rank(label), label))


def is_control(label: str) -> bool:
    return _rank(label)[1] < 0 and not _rank(label)[0]


def usual_reference(groups: pd.Categorical) -> str:
    """The first group that is a control or, of more than two, large enough to compare the others with."""
    sizes = groups.remove_unused_categories().value_counts()
    if len(sizes) == 2 or is_control(sizes.index[0]):
        return str(sizes.index[0])
    return str(sizes.index[sizes >= min(sizes.max() / 5, _ENOUGH_FOR_REFERENCE)][0])


def substages(labels: Iterable[str]) -> dict[str, str]:
    """Each substage with its stage, such as Stage IIB with Stage II. Empty unless a stage is divided."""
    labels = [label for label in labels if not _rank(label)[0]]
    found = {label: stage for label in labels if (stage := _STAGE.fullmatch(label))}
    stages = [stage["stage"] for stage in found.values()]
    # Bare 1a and 1b may be anything.
    named = any(not stage.isdigit() for stage in stages)
    if not named or len(found) < 0.7 * len(labels) or not 1 < len(set(stages)) < len(stages):
        return {}
    return {label: stage["stage"] for label, stage in found.items() if stage["sub"]}


@lru_cache(maxsize=4096)
def _rank(label: str) -> tuple[bool, int, list[tuple[int, float, str]]]:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", label).replace("−", "-").casefold()
    for genotype, word in _GENOTYPES.items():
        text = text.replace(genotype, f" {word} ")
    text = re.sub(r"\bwild[ _-]?type|\bnon(?=respon)", "wt ", text)
    text = re.sub(r"(?<![a-z])(iv|i{1,3})([a-c])(?![a-z])", r"\1 \2", text)
    words: list[tuple[int, float, str]] = []
    for number, unit, word in re.findall(r"((?:^-)?\d+(?:\.\d+)?) ?([^\W\d_]*)|([^\W\d_]+)", text):
        if number:
            factor = (_HOURS | _MOLAR).get(unit)
            words.append((2, float(number) * (factor or 1), "" if factor else unit))
        elif re.fullmatch(_CONTROLS, word):
            words.append((0, 0, ""))
        elif word in _STEPS:
            words.append((1, _STEPS[word], word))
        else:
            words.append((2, _ROMAN[word], "") if word in _ROMAN else (3, 0, word))
    return bool(re.fullmatch(_LAST, text)), -sum(kind == 0 for kind, _, _ in words), words
