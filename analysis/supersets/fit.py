"""Training a superset model on a cohort, and setting its error beside simpler models'."""

from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.tissue import Tissues
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.describing import filtering
from exprism.analysis.preprocess.expression import complete_logs, complete_values
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.stats.splitting import draw_patients
from exprism.analysis.supersets.applying import Variation
from exprism.analysis.supersets.autoencoder.encoder import Scale
from exprism.analysis.supersets.autoencoder.wiring import wire
from exprism.analysis.supersets.result import SupersetResult
from exprism.analysis.supersets.settings import FEWEST_GENES, FEWEST_PATIENTS, SupersetSettings
from exprism.analysis.util.compiling import tells_of_compiling
from exprism.analysis.util.wording import counted, listed

HELD_OUT_SHARE, STOPPING_SHARE = 0.1, 0.05
FEWEST_HELD_OUT, FEWEST_STOPPING = 5, 3
COMPONENTS = (10, 50)
DEAD_SHARE = 0.01
LEADING_SETS = 3


def check(cohort: Cohort) -> None:
    if (patients := len(np.unique(patient_codes(cohort.samples)))) < FEWEST_PATIENTS:
        raise Refusal(
            f"Supersets need samples from at least {FEWEST_PATIENTS} patients, as some are kept out of "
            f"training to test it. This cohort has {patients}. To score a few samples, upload them to the "
            "supersets of a larger cohort."
        )
    if (known := int((cohort.genes["human_symbol"] != "").sum())) < FEWEST_GENES:
        raise Refusal(
            f"Supersets are built on human gene sets, and need at least {FEWEST_GENES} known human genes "
            "or orthologues. "
            f"This cohort has {counted(known, 'such gene')}, and identifiers such as "
            f"{listed(cohort.genes['gene'][:3])}."
        )


def roles(patients: Array, seed: int) -> Array:
    """Each sample is for `training`, for `stopping` or `held out`, with the rest of its patient's."""
    rng, role = np.random.default_rng(seed), np.full(len(patients), "training", object)
    role[draw_patients(patients, HELD_OUT_SHARE, rng, FEWEST_HELD_OUT)] = "held out"
    rest = np.flatnonzero(role == "training")
    share = STOPPING_SHARE / (1 - HELD_OUT_SHARE)
    role[rest[draw_patients(patients[rest], share, rng, FEWEST_STOPPING)]] = "stopping"
    return role


@tells_of_compiling
def fit(cohort: Cohort, settings: SupersetSettings, progress: Progress = silent) -> SupersetResult:
    """Trains genes → sets → supersets → sets → genes on mean squared error (Chen et al. 2018)."""
    check(cohort)
    progress(0, "Choosing genes and gene sets")
    wiring, rows = wire(cohort, settings)
    role = roles(patient_codes(cohort.samples), settings.seed)
    training, stopping, held_out = (
        np.flatnonzero(role == each) for each in ("training", "stopping", "held out")
    )
    scale = Scale.fit(complete_logs(cohort, rows)[:, training], cohort.units)
    levels = scale.levels(complete_values(cohort, rows))

    progress(0.1, "Building the network")
    from exprism.analysis.supersets.autoencoder.training import train

    trained = train(
        wiring, levels, training, stopping, settings, lambda done, step: progress(0.2 + 0.7 * done, step)
    )
    progress(0.9, "Testing on held-out samples")
    encoder = trained.encoder
    set_scores = encoder.set_scores(wiring, levels)
    order = np.argsort(-encoder.superset_scores(set_scores).var(axis=1), kind="stable")
    encoder = replace(
        encoder, set_weights=encoder.set_weights[order], superset_bias=encoder.superset_bias[order]
    )
    scores = encoder.superset_scores(set_scores)
    centred = levels - encoder.means[:, None]
    errors = _simpler_errors(centred, training, held_out, settings)
    errors.append(("supersets", len(scores), trained.error(held_out)))
    return SupersetResult(
        settings=settings,
        units=cohort.units,
        samples=pd.DataFrame({"sample": cohort.samples.index.to_numpy(), "role": role}),
        wiring=wiring,
        scale=scale,
        encoder=encoder,
        yardstick=Variation.fit(centred, training, settings.seed, Tissues.of(wiring.genes, levels)),
        scores=scores,
        leading=_leading_sets(encoder.set_weights, set_scores, scores),
        dead=dead_supersets(scores[:, held_out]),
        history=trained.history,
        errors=pd.DataFrame(errors, columns=["model", "dimensions", "heldout_mse"]),
        preprocessing=filtering(cohort),
        sparse=settings.preset == "standard",
    )


def dead_supersets(held_out_scores: Array) -> Array:
    """Those that hardly vary. Where most are constant the median is 0, and they are dead all the same."""
    variance = held_out_scores.var(axis=1, dtype=np.float64)
    return (variance < DEAD_SHARE * np.median(variance)) | (np.ptp(held_out_scores, axis=1) == 0)


def _leading_sets(weights: Array, set_scores: Array, scores: Array) -> Array:
    """A superset's variance is the sum, over its sets, of weight times covariance."""
    supplied = weights * ((scores - scores.mean(axis=1, keepdims=True)) @ set_scores.T)
    supplied[weights == 0] = -np.inf
    return np.argsort(-supplied, axis=1, kind="stable")[:, :LEADING_SETS].astype(np.uint16)


def _simpler_errors(
    centred: Array, training: Array, held_out: Array, settings: SupersetSettings
) -> list[tuple[str, int, float]]:
    """Of the training samples' gene means, and of their principal components."""
    wanted = {*COMPONENTS, settings.supersets}
    axes = principal_components(centred[:, training], max(wanted), settings.seed)[0]
    unseen = centred[:, held_out].astype(np.float64)
    total, captured = np.square(unseen).sum(), np.square(axes.T @ unseen).sum(axis=1)
    sizes = sorted({min(k, len(captured)) for k in wanted})
    pca = [("pca", k, float((total - captured[:k].sum()) / unseen.size)) for k in sizes]
    return [("gene_means", 0, float(total / unseen.size)), *pca]


def seconds(cohort: Cohort, settings: SupersetSettings) -> float:
    genes = min(cohort.n_genes, settings.max_genes)
    return 8 + genes * (cohort.n_samples + 300) * 6e-7
