"""Sample variables: which are quantities, and which divide samples into groups.

A variable is a column of `Cohort.samples`: float64 with NaN, or text with None, where a value is missing.
A few whole numbers are read as groups; float32 marks those that the user has declared to be a quantity.
"""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from exprism.analysis.core.design import StudyDesign, declared
from exprism.analysis.core.group_names import in_order, usual_reference
from exprism.analysis.core.stored import Array
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.util.wording import listed

MOST_GROUPS = 60
MOST_CODED_GROUPS = 6
"""A column of whole numbers with no more values than this (batch 1, 2, 3) is read as groups."""
LONGEST_NAME = 80
FROM_EXPRESSION = " (from expression)"
"""Ends the name of a variable that was found in the expression data, and so survives edits and exports."""
CIRCULAR = (
    "Circular: these groups were derived from the expression data and differ by construction, so there is "
    "no p-value."
)
_USUAL_GROUPINGS = (
    "group",
    "condition",
    "subtype",
    "sample.?type(?!.?id)",
    "diagnosis",
    "treatment",
    "genotype",
    "tissue",
    "class",
)


def variable(samples: pd.DataFrame, name: str) -> pd.Series:
    if name not in samples.columns:
        known = f"It has: {listed(samples.columns, 20)}." if len(samples.columns) else "It has none."
        raise NotFound(f"The sample table has no variable “{name}”. {known}")
    return samples[name]


def from_expression(name: str) -> bool:
    """Whether its groups differ in expression by construction, which makes a test of that circular."""
    return name.endswith(FROM_EXPRESSION)


def tidy_name(name: str, of: str) -> str:
    """A name that a user typed, on one line and with single spaces."""
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
        raise Refusal(f"Give the {of} a name of 1 to {LONGEST_NAME} characters.")
    return name


def derived_name(name: str) -> str:
    """The name of a variable that was found in the expression data."""
    name, longest = name.strip().removesuffix(FROM_EXPRESSION), LONGEST_NAME - len(FROM_EXPRESSION)
    if not 0 < len(name) <= longest:
        raise Refusal(f"Give the variable a name of 1 to {longest} characters.")
    return name + FROM_EXPRESSION


def is_measurement(values: pd.Series) -> bool:
    """Whether a variable is a quantity, such as age, rather than a label."""
    if not pd.api.types.is_numeric_dtype(values):
        return False
    # In NumPy, as a table can have thousands of variables.
    numbers = values.to_numpy(float, na_value=np.nan)
    distinct = np.unique(numbers[~np.isnan(numbers)])
    like_codes = len(distinct) <= MOST_CODED_GROUPS and all(map(float.is_integer, distinct))
    return values.dtype == "float32" or not like_codes


def not_numbers(values: pd.Series) -> pd.Series:
    """The values that would be lost if the variable were made a quantity."""
    return values[as_numbers(values).isna()].dropna()


def has_numbers(values: pd.Series) -> bool:
    """Whether any value would be kept if the variable were made a quantity."""
    return bool(np.isfinite(pd.to_numeric(values.unique(), errors="coerce").astype(float)).any())


def as_numbers(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers.where(numbers.abs() < float("inf"))


def as_text(values: pd.Series) -> pd.Series:
    """The values as labels, None where missing."""
    if pd.api.types.is_numeric_dtype(values):
        values = values.map("{:.15g}".format, na_action="ignore")
    return values.astype(object).where(values.notna(), None)


def groups(samples: pd.DataFrame, name: str) -> pd.Categorical:
    """Each sample's group. The categories are in the declared order, or else as a person would list them."""
    labels = as_text(variable(samples, name))
    present = in_order(labels.dropna().unique())
    chosen = [
        label for label in (declared(samples) or StudyDesign()).orders.get(name, ()) if label in present
    ]
    return pd.Categorical(labels, categories=list(dict.fromkeys([*chosen, *present])))


def reference(samples: pd.DataFrame, name: str, among: pd.Categorical | None = None) -> str:
    """The group that the others are compared with: of all the samples, or `among` some of them."""
    present = groups(samples, name) if among is None else among.remove_unused_categories()
    chosen = (declared(samples) or StudyDesign()).references.get(name)
    return str(chosen) if chosen in present.categories else usual_reference(present)


def reference_first(samples: pd.DataFrame, name: str, positions: Array) -> pd.Categorical:
    """The groups of some samples, as a model takes them."""
    present = groups(samples, name)[positions].remove_unused_categories()
    first = reference(samples, name, present)
    return present.reorder_categories([first, *present.categories.drop(first)])


def groupings(samples: pd.DataFrame) -> list[str]:
    """The variables that divide the samples into groups, the likeliest to be of interest first."""

    def divides(values: pd.Series) -> bool:
        if is_measurement(values):
            return False
        codes, distinct = pd.factorize(values.to_numpy())
        return 2 <= len(distinct) <= MOST_GROUPS and int((codes >= 0).sum()) > len(distinct)

    design = declared(samples) or StudyDesign()
    outcomes, nuisances = design.outcomes_and_copies, design.nuisances

    def interest(name: str) -> tuple[bool, bool, int]:
        usual = [rank for rank, word in enumerate(_USUAL_GROUPINGS) if re.search(word, name.lower())]
        return name in nuisances, name in outcomes, min(usual, default=len(_USUAL_GROUPINGS))

    return sorted((name for name in samples.columns if divides(samples[name])), key=interest)


def measurements(samples: pd.DataFrame) -> list[str]:
    return [name for name in samples.columns if is_measurement(samples[name])]


def named(samples: pd.DataFrame, pattern: str) -> list[str]:
    """The variables whose names fit, whatever their case and punctuation."""
    return list(_fitting(tuple(samples.columns.tolist()), pattern))


@lru_cache(maxsize=256)
def _fitting(names: tuple[str, ...], pattern: str) -> tuple[str, ...]:
    return tuple(name for name in names if re.fullmatch(pattern, plain_name(name)))


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
