"""What a contrast asks, in words."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from exprism.analysis.util.wording import listed

_SAYS_LITTLE = re.compile(r"(?i).|\W*\d.*|yes|no|true|false|high|low|pos(itive)?|neg(ative)?")


@dataclass(frozen=True)
class Term:
    """A variable with those of its groups that take part, the reference first. A number has none."""

    variable: str = ""
    groups: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.variable)

    def named(self, position: int) -> str:
        """Such as “KO”, but “smoker yes”."""
        return self.spoken(f"{self.variable}={self.groups[position]}")

    def spoken(self, name: str) -> str:
        """Likewise, of VARIABLE=GROUP. Another variable's group stays as it is."""
        if not self or (group := name.removeprefix(f"{self.variable}=")) == name:
            return name
        return f"{self.variable} {group}" if _SAYS_LITTLE.fullmatch(group) else group

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Given them as VARIABLE=GROUP."""
        prefix = f"{self.variable}="
        groups = (names.get(prefix + group, prefix + group).removeprefix(prefix) for group in self.groups)
        return replace(self, groups=tuple(groups))


@dataclass(frozen=True)
class Question:
    by: Term
    within: Term = Term()
    interaction: Term = Term()

    @property
    def directional(self) -> bool:
        """Whether one coefficient is tested, so that a gene is up or down."""
        return max(len(self.by.groups), len(self.interaction.groups)) <= 2

    @property
    def of_two_groups(self) -> bool:
        return len(self.by.groups) == 2 and not self.interaction

    @property
    def title(self) -> str:
        """Such as “drug vs vehicle in KO”."""
        if self.interaction:
            return f"Interaction of {self._effect} with {self.interaction.variable}{self._where}"
        if len(self.by.groups) == 2:
            return f"{self._effect}{self._where}"
        return f"{'Any difference by' if self.by.groups else 'Slope on'} {self.by.variable}{self._where}"

    @property
    def sentence(self) -> str:
        """What follows “whether”, in a test of each gene."""
        by, other = self.by, self.interaction
        where = (
            f", among the samples with {self.within.variable} {self.within.groups[0]}" if self.within else ""
        )
        if not other:
            return f"expression {_varies_with(by)}{where}"
        effect = f"effect of {self._effect}" if by.groups else f"slope on {by.variable}"
        return f"the {effect} {_varies_with(other)}{where}"

    @property
    def directions(self) -> tuple[str, str]:
        """What up and down mean. Without a direction, every changed gene counts as up."""
        by, other = self.by, self.interaction
        if not self.directional:
            return "changed", "changed"
        if not other:
            where = f"in {by.groups[1]}" if by.groups else f"with more {by.variable}"
            return f"higher {where}", f"lower {where}"
        where = f"in {other.named(1)}" if other.groups else f"with more {other.variable}"
        return f"effect more positive {where}", f"effect more negative {where}"

    @property
    def measure(self) -> str:
        """What `log2_fold_change` is, for an axis."""
        return f"{self._change}{',' * bool(self.within and self.interaction)}{self._where}"

    @property
    def _change(self) -> str:
        by, other = self.by, self.interaction
        if not self.directional:
            return f"Largest log2 difference between {'effects' if other else 'groups'}"
        change = "log2 fold change" if by.groups else f"log2 fold change per unit of {by.variable}"
        if not other:
            return f"{change}, {self._effect}" if by.groups else change
        if other.groups:
            return f"{change} in {other.named(1)} minus that in {other.named(0)}"
        return f"Change in {change}, per unit of {other.variable}"

    def spoken(self, parts: Iterable[str]) -> str:
        """Text that was split at its groups' names."""
        return "".join(
            self.within.spoken(self.interaction.spoken(part)) if i % 2 else part
            for i, part in enumerate(parts)
        )

    def renamed(self, names: Mapping[str, str]) -> Self:
        by = replace(self.by, groups=tuple(names.get(group, group) for group in self.by.groups))
        return replace(
            self, by=by, within=self.within.renamed(names), interaction=self.interaction.renamed(names)
        )

    @property
    def _effect(self) -> str:
        return " vs ".join(self.by.groups[::-1]) if len(self.by.groups) == 2 else self.by.variable

    @property
    def _where(self) -> str:
        return f" in {self.within.named(0)}" if self.within else ""


def _varies_with(term: Term) -> str:
    if len(term.groups) == 2:
        return f"differs between {term.groups[1]} and {term.groups[0]} ({term.variable})"
    if term.groups:
        return f"differs among the {len(term.groups)} groups of {term.variable} ({listed(term.groups, 6)})"
    return f"changes linearly with {term.variable}"
