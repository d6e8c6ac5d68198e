"""What a sweep is asked for, and the grid of models that this makes."""

from typing import Any, Literal, NamedTuple

from pydantic import Field

from exprism.analysis.method import Settings

ALGORITHMS = {"pca": "PCA", "ica": "ICA", "nmf": "NMF", "dae": "DAE", "vae": "VAE"}
NETWORKS = ("dae", "vae")
REAL, PERMUTED = "real", "permuted"
ROTATED = "rotated"
"""The control of gene-set labels. No model is fitted to it."""
SIZES = {
    "preview": (2, 4, 8, 16, 25, 50, 100, 200),
    "full": (*range(2, 10), *range(10, 20, 2), *range(20, 50, 5), *range(50, 101, 10), 125, 150, 200),
}
SEEDS = {"preview": 1, "full": 5}


class SweepSettings(Settings):
    preset: Literal["preview", "full"] = Field(
        "preview",
        title="Grid",
        description="preview: 8 sizes, one seed. full: BioBombe’s 28 sizes and five seeds.",
    )
    networks: Literal["fast", "published"] = Field(
        "fast",
        title="Networks",
        description="published: BioBombe’s DAE and VAE, which are far slower and reconstruct less well.",
    )
    ica: Literal["genes", "samples"] = Field(
        "genes",
        title="ICA",
        description="What is made independent. genes: the gene weights. samples: the scores, as in BioBombe, "
        "whose features seldom replicate.",
    )
    genes: int = Field(8000, ge=50, le=30000, title="Genes", description="How many of the most variable.")
    strata: str = Field(
        "",
        title="Stratify by",
        description="The variable whose groups each give a tenth to the held-out set.",
    )
    seed: int = Field(0, ge=0, le=2**31 - 1, title="Seed", description="For the split and every model.")


class Spec(NamedTuple):
    """One model of the grid."""

    algorithm: str
    k: int
    seed: int = 0
    data: str = REAL

    @property
    def name(self) -> str:
        return f"{self.data}-{self.algorithm}-{self.k}-{self.seed}"

    @property
    def title(self) -> str:
        seed = "" if self.algorithm == "pca" else f", seed {self.seed}"
        return f"{ALGORITHMS[self.algorithm]} k = {self.k}{seed}"

    @property
    def settings(self) -> dict[str, Any]:
        """As `ModelSettings` takes them."""
        return {"algorithm": self.algorithm, "k": self.k, "model_seed": self.seed}


def grid(preset: str, largest: int) -> list[Spec]:
    """In the order of fitting, which draws whole curves early. PCA has no random step, so it has one seed."""
    return [
        Spec(algorithm, k, seed, data)
        for seed in range(SEEDS[preset])
        for data in (REAL, PERMUTED)
        for algorithm in ALGORITHMS
        for k in SIZES[preset]
        if k <= largest and (algorithm != "pca" or seed == 0)
    ]


class ModelSettings(Settings):
    """Names a model of the real data."""

    algorithm: Literal["pca", "ica", "nmf", "dae", "vae"] = Field("ica", title="Algorithm")
    k: int = Field(2, ge=2, le=200, title="Size")
    model_seed: int = Field(0, ge=0, le=4, title="Model’s seed")

    @property
    def spec(self) -> Spec:
        return Spec(self.algorithm, self.k, self.model_seed)
