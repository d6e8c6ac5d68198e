"""What a user can set about a ranking."""

from pydantic import Field

from exprism.analysis.stats.two_groups import ContrastSettings
from exprism.analysis.survival import OutcomeSettings


class RankingSettings(ContrastSettings, OutcomeSettings):
    trees: int = Field(
        100_000,
        ge=100,
        le=1_000_000,
        title="Trees",
        description="The size of the random forest. More trees give a steadier order, and take longer.",
    )
    subsamples: int = Field(
        10,
        ge=0,
        le=100,
        title="Subsamples",
        description="How often to rank again on 80% of the patients, to see which genes stay. 0 skips this.",
    )
