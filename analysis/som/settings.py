"""What a user can set about a map."""

from pydantic import Field

from exprism.analysis.method import Settings

FEWEST_GENES = 100
FEWEST_SAMPLES = 3


class SomSettings(Settings):
    grid: int = Field(
        default=40,
        ge=10,
        le=80,
        title="Grid size",
        description="Nodes along each side of the map. A larger map shows finer detail.",
    )
    max_genes: int = Field(
        default=20_000,
        ge=FEWEST_GENES,
        le=60_000,
        title="Most genes",
        description="Where the cohort has more genes than this, the most variable on a log scale are mapped.",
    )
    smoothing: float = Field(
        default=1.0,
        ge=0.5,
        le=2.0,
        title="Smoothing",
        description="Below 1 the map fits genes more closely, but similar genes are more often placed apart.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        le=2**31 - 1,
        title="Seed",
        description="Decides the folds that calibrate verdicts and predictions, and the k-means spots.",
    )

    @property
    def sigma(self) -> float:
        """The final radius of the neighbourhood, in nodes: 2 on the usual map, 1 on the smallest."""
        return self.smoothing * (self.grid / 10) ** 0.5
