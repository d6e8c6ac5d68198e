"""What can be set about finding programmes, and about scoring known ones."""

from pydantic import Field

from exprism.analysis.method import Settings


class ProgrammeSettings(Settings):
    genes: int = Field(
        10_000,
        ge=200,
        le=30_000,
        title="Genes",
        description="How many of the most variable genes are searched.",
    )
    seed: int = Field(0, ge=0, le=2**31, title="Seed", description="Fixes every random step.")


class KnownSettings(Settings):
    sets: str = Field("hallmark", title="Gene sets", description="The collection whose sets are scored.")
