"""What a user can set about the subtypes."""

from pydantic import Field

from exprism.analysis.method import Settings

MOST_SUBTYPES = 15
FEWEST_GENES = 10


class SubtypeSettings(Settings):
    k: int = Field(
        0, ge=0, le=MOST_SUBTYPES, title="Subtypes", description="How many. 0 takes the suggested number."
    )
    genes: int = Field(
        2000,
        ge=FEWEST_GENES,
        le=20000,
        title="Genes",
        description="How many of the most variable genes to use.",
    )
    seed: int = Field(0, ge=0, le=2**31, title="Seed", description="Fixes every random step.")
