"""BioBombe: five ways to compress a cohort, at many sizes, each beside permuted data."""

from exprism.analysis.method import FollowUp, Method, defaults
from exprism.analysis.stats.two_groups import ContrastSettings
from exprism.analysis.sweep.coverage import Coverage, CoverageSettings
from exprism.analysis.sweep.design import check, used_variables
from exprism.analysis.sweep.embedding import Embedding, embed
from exprism.analysis.sweep.fit import fit, fit_models, refit, seconds
from exprism.analysis.sweep.labelling import label
from exprism.analysis.sweep.model import Model
from exprism.analysis.sweep.prediction import Prediction, PredictionSettings, predict, prediction_variables
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.scorer import Latent
from exprism.analysis.sweep.settings import ALGORITHMS, ModelSettings, Spec, SweepSettings
from exprism.analysis.sweep.trait import Trait, find_trait, trait_variables, usual_trait

COVERAGE = FollowUp(
    "coverage",
    "Gene-set labels",
    3,
    CoverageSettings,
    Coverage,
    label,
    uses=("checkpoints", "collections"),
    usual=defaults,
    feeds_scorers=True,
)
WEIGHTS = FollowUp(
    "weights", "Weights of a latent model", 1, ModelSettings, Model, refit, uses=("checkpoints",)
)
TRAIT = FollowUp(
    "trait",
    "Search for a trait",
    2,
    ContrastSettings,
    Trait,
    find_trait,
    trait_variables,
    quick=True,
    usual=usual_trait,
)
PREDICTION = FollowUp(
    "prediction", "Prediction of a trait", 3, PredictionSettings, Prediction, predict, prediction_variables
)
LATENT_UMAP = FollowUp("latent-umap", "UMAP of a latent model", 1, ModelSettings, Embedding, embed)
SWEEP = Method(
    name="sweep",
    title="Latent sweep",
    version=3,
    settings=SweepSettings,
    result=SweepResult,
    fit=fit,
    suits="cohorts",
    check=check,
    seconds=seconds,
    variables=used_variables,
    follow_ups=(TRAIT, COVERAGE, WEIGHTS, PREDICTION, LATENT_UMAP),
    checkpoints_span=("preset",),
    assist=fit_models,
    scorer=Latent,
)
