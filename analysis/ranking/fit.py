"""Ranking genes on the training samples, then judging the rankings by survival."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method, Progress, silent
from exprism.analysis.preprocess.describing import described
from exprism.analysis.ranking import stability
from exprism.analysis.ranking.design import FEWEST_IN_GROUP, design_variables, make_design
from exprism.analysis.ranking.eps import NETWORKS
from exprism.analysis.ranking.forest import out_of_bag
from exprism.analysis.ranking.result import RankingResult
from exprism.analysis.ranking.scores import FEWEST_GENES, Scores, Training, score_genes, within
from exprism.analysis.ranking.settings import RankingSettings
from exprism.analysis.stats.two_groups import usual_sides
from exprism.analysis.survival import judge_ranking
from exprism.analysis.util.compiling import tells_of_compiling
from exprism.analysis.util.wording import MARK


@tells_of_compiling
def fit(cohort: Cohort, settings: RankingSettings, progress: Progress = silent) -> RankingResult:
    check(cohort)
    design = make_design(cohort.samples, settings)
    training = Training.of(cohort.select(design.training), design.is_case, design.patient)
    scores = score_genes(training, settings.trees, NETWORKS, settings.seed, within(progress, 0, 0.35))
    stable = stability.assess(training, scores, settings, within(progress, 0.35, 0.7))

    judged, sentences = None, design.description
    if design.validation is not None:
        rankings = {method: training.rows[order] for method, order in scores.order.items()}
        watch = within(progress, 0.7, 1)
        try:
            judged = judge_ranking(
                cohort, design.validation, rankings, settings.seed, watch, groups=design.seen_groups
            )
        except Refusal as refusal:
            sentences += f" In the end no signatures could be fitted. {refusal}"

    error, error_p = out_of_bag(training.values, design.contrast.alone, settings.seed)
    separates = training.separates()
    latent = {
        "sample": training.cohort.samples.index,
        "group": np.where(training.is_case, settings.case, settings.control),
        "x": scores.eps.distance,
        "y": scores.eps.across,
        "extreme": scores.eps.extreme,
    }
    return RankingResult(
        settings=settings,
        units=cohort.units,
        methods=tuple(scores.order),
        design=sentences.replace(MARK, ""),
        design_parts=tuple(sentences.split(MARK)),
        held_out=design.held_out,
        n_case=int(training.is_case.sum()),
        n_control=int((~training.is_case).sum()),
        n_genes=len(training.rows),
        ranking=_table(cohort.genes.iloc[training.rows], scores, separates, stable.selected),
        perfect_separators=int(separates.sum()),
        stability=stable.table,
        out_of_bag_error=error,
        out_of_bag_p=error_p,
        adjustment=design.contrast.design,
        latent=pd.DataFrame(latent),
        judged=judged,
        preprocessing=described(training.cohort),
    )


def check(cohort: Cohort) -> None:
    cohort.require("A ranking", 2 * FEWEST_IN_GROUP, FEWEST_GENES)


def _table(genes: pd.DataFrame, scores: Scores, separates: Array, selected: dict[str, Array]) -> pd.DataFrame:
    parts = [
        {
            "method": method,
            "rank": np.arange(1, len(order) + 1, dtype=np.int32),
            "gene": genes["gene"].to_numpy()[order],
            "symbol": genes["symbol"].to_numpy()[order],
            "score": _significant(scores.score[method][order], 4),
            "error": _significant(scores.error[method][order], 2),
            "log2_fold_change": _significant(scores.log2_fold_change[order], 4),
            "separates": separates[order],
            "selected": selected[method][order],
        }
        for method, order in scores.order.items()
    ]
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def _significant(values: Array, digits: int) -> Array:
    """Further digits would be noise, and most of the size of a saved result."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _seconds(cohort: Cohort, settings: RankingSettings) -> float:
    try:
        design = make_design(cohort.samples, settings)
    except Refusal:
        return 1
    n = len(design.training)
    # Each level of a tree scans n samples in the square root of the genes, and more samples add levels.
    forest = settings.trees * np.sqrt(cohort.n_genes) * n**1.5 * 5e-10
    ranking = 3 + forest + cohort.n_genes * n / 1e6
    judging = 0 if design.validation is None else 3 + design.validation.n / 50
    return float(8 + ranking * (1 + 0.2 * settings.subsamples) + judging)


RANKING = Method(
    name="rank",
    title="Gene ranking",
    version=5,
    settings=RankingSettings,
    result=RankingResult,
    fit=fit,
    suits="cohorts",
    check=check,
    seconds=_seconds,
    variables=design_variables,
    usual=usual_sides,
    feeds_scorers=True,
)
