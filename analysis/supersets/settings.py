"""What a user can set about a superset model."""

from typing import Literal

from pydantic import Field

from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.method import Settings

FEWEST_GENES = 100
FEWEST_PATIENTS = 30
Preset = Literal["standard", "dense", "paper"]


class SupersetSettings(Settings):
    sets: Literal[tuple(COLLECTIONS)] = Field(  # type: ignore[valid-type]
        default="cgp",
        title="Collection",
        description="The first layer's gene sets. Chen et al. used cgp: chemical and genetic perturbations.",
    )
    supersets: int = Field(
        default=200, ge=2, le=500, title="Supersets", description="How many nodes combine the gene sets."
    )
    preset: Preset = Field(
        default="standard",
        title="Preset",
        description="standard gives each superset a few correlated sets. dense gives each all the sets, and "
        "fits a little better. paper is dense with Chen et al.’s SGD, which fits far worse.",
    )
    kappa: float = Field(
        default=0.35,
        ge=0,
        le=1,
        title="Redundancy limit",
        description="A set is dropped if its Cohen's kappa with a larger one is above this. 1 keeps all.",
    )
    max_genes: int = Field(
        default=15_000,
        ge=FEWEST_GENES,
        le=60_000,
        title="Most genes",
        description="Where more expressed genes than this are in the collection, the most variable are used.",
    )
    epochs: int = Field(
        default=200,
        ge=1,
        le=2000,
        title="Most epochs",
        description="Training stops sooner, once the error on samples set aside no longer falls.",
    )
    seed: int = Field(default=0, ge=0, le=2**31 - 1, title="Seed", description="Fixes every random step.")
