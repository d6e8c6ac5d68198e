"""What a user can set about differential expression."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import pandas as pd
from pydantic import Field

from exprism.analysis.core import variables
from exprism.analysis.core.strata import strata_variables
from exprism.analysis.errors import NotFound
from exprism.analysis.stats.two_groups import ContrastSettings
from exprism.analysis.util.wording import listed

DESEQ2_CAUTION = (
    "Where replicates are different people or tumours, it reports false genes far beyond its FDR."
)


class DifferentialSettings(ContrastSettings):
    by: str = Field(
        "",
        title="Variable",
        description="With no case and control, tests any difference among its groups, or a slope.",
    )
    within: str = Field("", title="Within", description="VARIABLE=LEVEL: test only among those samples.")
    interaction: str = Field(
        "", title="Interaction with", description="Test whether the effect depends on this variable."
    )
    covariates: tuple[str, ...] = Field(
        (),
        title="Adjust for",
        description="Groups such as sex, or measurements such as age. The declared batch and stratum "
        "always are.",
    )
    pairing: Literal["paired", "unpaired"] = Field(
        "paired",
        title="Patients in several groups",
        description="unpaired counts each of them in one group only, and keeps all the other patients.",
    )
    test: Literal["moderated", "deseq2"] = Field(
        "moderated",
        title="Test",
        description=f"DESeq2 takes read counts. {DESEQ2_CAUTION}",
    )

    @property
    def circular(self) -> bool:
        return super().circular or variables.from_expression(self.interaction)

    def subset_variables(self, samples: pd.DataFrame) -> list[str]:
        """Those that `within` could name."""
        return [name for name in samples.columns if self.within.startswith(f"{name}=")]

    def subset(self, samples: pd.DataFrame) -> tuple[str, str]:
        """The variable and the level of `within`. Either may itself hold an equals sign."""
        names = self.subset_variables(samples)
        if self.within and not names:
            raise NotFound(
                f"“{self.within}” is not VARIABLE=LEVEL. The variables are: {listed(samples.columns, 20)}."
            )
        name = max(names, key=len, default="")
        return name, self.within.removeprefix(f"{name}=")

    def other_variables(self, samples: pd.DataFrame) -> list[str]:
        within = self.subset_variables(samples)
        names = dict.fromkeys([*within, self.interaction, *self.covariates, *strata_variables(samples)])
        return [name for name in names if name in samples.columns and name != self.by]

    def renamed(self, names: Mapping[str, str]) -> Self:
        return super().renamed(names).model_copy(update={"within": names.get(self.within, self.within)})

    def interpretation(self, samples: pd.DataFrame) -> dict[str, Any]:
        """Where no control is named, the reference group decides the sign."""
        names = [self.interaction] if self.case else [self.by, self.interaction]
        return {
            f"reference of {name}": (
                variables.groups(samples, name) == variables.reference(samples, name)
            ).tolist()
            for name in variables.groupings(samples[samples.columns.intersection(names)])
        }
