"""A study's design: what its sample variables mean.

It is guessed once, when a table is read, and then declared: it travels in the table's `attrs`, and so goes
with every subset and every saved revision. A table that declares none is guessed at where it is used.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias

import pandas as pd
from pydantic import BaseModel, ConfigDict, StringConstraints

Role: TypeAlias = Literal["patient", "family", "batch", "stratum"]
Tissue: TypeAlias = Literal["normal", "later"]
Colour: TypeAlias = Annotated[str, StringConstraints(pattern="^#[0-9a-fA-F]{6}$", to_upper=True)]
ROLES: dict[Role, str] = {
    "patient": "The person, animal or pair that a sample is from",
    "family": "Relatives, who may share an aberrant gene",
    "batch": "Samples that were processed together",
    "stratum": "Kinds of patient that are not to be pooled, such as cancer types",
}
_KEY = "design"


@dataclass(frozen=True)
class Endpoint:
    title: str
    time: str
    event: str
    unit: str
    """days, months or years; blank if that is not known."""
    event_values: tuple[str, ...]
    """Those that mean the event happened; none if that is not known."""
    follow_up: str = ""
    """The time of patients without the event, where it has a column of its own, as at the GDC."""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(name for name in (self.time, self.event, self.follow_up) if name)

    def __str__(self) -> str:
        times = " or ".join(filter(None, [self.time, self.follow_up]))
        coding = " or ".join(self.event_values) or "(not set)"
        return f"{times} in {self.unit or '(not set)'}, with {self.event} = {coding}"


class StudyDesign(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    roles: dict[Role, str] = {}
    outcomes: tuple[Endpoint, ...] = ()
    copies: dict[str, str] = {}
    """Variables that restate an outcome's time or event in plain form, each with the one that it follows."""
    orders: dict[str, tuple[str, ...]] = {}
    """Of a variable's groups, where their names do not give it."""
    references: dict[str, str] = {}
    """The group that the others are compared with, likewise."""
    tissues: dict[str, dict[str, Tissue]] = {}
    """The groups of normal tissue and of later tumours, likewise."""
    colours: dict[str, dict[str, Colour]] = {}
    """Those that the user has given to groups."""

    @property
    def outcome_variables(self) -> set[str]:
        """Without their `copies`."""
        return {name for outcome in self.outcomes for name in outcome.variables}

    @property
    def outcomes_and_copies(self) -> set[str]:
        return {*self.outcome_variables, *self.copies}

    @property
    def nuisances(self) -> set[str]:
        """The variables of the patient, family and batch, which no analysis is about."""
        return {name for role, name in self.roles.items() if role != "stratum"}

    def within(self, names: pd.Index) -> "StudyDesign":
        """What it says of these variables."""
        return StudyDesign(
            roles={role: name for role, name in self.roles.items() if name in names},
            outcomes=tuple(each for each in self.outcomes if set(each.variables) <= set(names)),
            copies={name: source for name, source in self.copies.items() if {name, source} <= set(names)},
            **{
                part: {name: value for name, value in getattr(self, part).items() if name in names}
                for part in ("orders", "references", "tissues", "colours")
            },
        )


def declared(samples: pd.DataFrame) -> StudyDesign | None:
    return _parsed(text, tuple(samples.columns.tolist())) if (text := samples.attrs.get(_KEY)) else None


def declare(samples: pd.DataFrame, design: StudyDesign) -> pd.DataFrame:
    """A copy of the table, with this design."""
    table = samples.copy()
    table.attrs = {_KEY: design.within(samples.columns).model_dump_json()}
    return table


@lru_cache(maxsize=256)
def _parsed(text: str, names: tuple[str, ...]) -> StudyDesign:
    return StudyDesign.model_validate_json(text).within(pd.Index(names))
