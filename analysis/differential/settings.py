"""What a user can set about differential expression."""

from typing import Literal

from pydantic import Field

from exprism.analysis.stats.two_groups import ContrastSettings


class DifferentialSettings(ContrastSettings):
    covariates: tuple[str, ...] = Field(
        (),
        title="Adjust for",
        description="Groups such as sex, or measurements such as age. The declared batch and stratum "
        "always are.",
    )
    pairing: Literal["paired", "unpaired"] = Field(
        "paired",
        title="Patients in both groups",
        description="unpaired counts each of them in one group only, and keeps all the other patients.",
    )
    test: Literal["moderated", "deseq2"] = Field(
        "moderated",
        title="Test",
        description="DESeq2 takes read counts. On tumours it reports false genes far beyond its FDR.",
    )
