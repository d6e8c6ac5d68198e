"""What a fit says of itself: its methods paragraph, and what it cannot support."""

import numpy as np
import pandas as pd

from exprism.analysis.outliers.abeille.caller import FOLDS, PUBLISHED_EPOCHS, Abeille
from exprism.analysis.outliers.abeille.deciding import rules
from exprism.analysis.outliers.abeille.network import MOST_COMPONENTS
from exprism.analysis.outliers.counts import GAPS, LEAST_MEAN_COUNT
from exprism.analysis.outliers.new import Caller
from exprism.analysis.outliers.related import LARGEST_BATCH, batch_mates
from exprism.analysis.outliers.settings import ENOUGH_SAMPLES, OutlierSettings
from exprism.analysis.outliers.switched_on import GAP, LEAST_READS, Background
from exprism.analysis.util.wording import counted


def cautions(settings: OutlierSettings, caller: Caller, genes: pd.DataFrame) -> list[str]:
    n, unrelated = len(caller.families), len(np.unique(caller.families))
    notes = []
    if unrelated < ENOUGH_SAMPLES:
        notes.append(
            f"With {unrelated} unrelated samples, only large changes can be detected: most halvings will be "
            "missed, and a defect that several samples share looks normal. A gene that is not called may "
            f"still be aberrant. Aim for at least {ENOUGH_SAMPLES} samples, and ideally 50."
        )
    if settings.published:
        notes.append(
            "This is the original ABEILLE (Labory et al. 2022), for comparison only. It ignores sequencing "
            "depth, calls mostly increases in genes with a handful of reads, and misses most outliers in "
            "well-expressed genes."
        )
    if settings.published and (most := (n - 1) / np.sqrt(n)) < 11:
        notes.append(
            f"Among {n} samples no divergence can pass {most:.1f}, so the original tree’s branch for 11 or "
            "more never fires."
        )
    if isinstance(caller, Abeille) and not rules(caller.tree):
        notes.append(
            "The tree could not separate injected outliers from this cohort’s own variation, so it calls "
            "nothing. Use the ridge caller."
        )
    if gaps := int((genes["left_out"] == GAPS).sum()):
        notes.append(f"{counted(gaps, 'gene')} missing in many of the cohort’s samples could not be tested.")
    return notes


def of_weak_genes(background: Background | None) -> str:
    if not (background and len(background.genes)):
        return ""
    return (
        f" Of {counted(len(background.genes), 'weaker gene')}, one was called switched on if it had at least "
        f"{LEAST_READS} reads and {GAP} or more times the highest count of its background, and passed a "
        "one-sided t test of its log count, corrected for all genes."
    )


def methods(settings: OutlierSettings, caller: Caller) -> str:
    genes, n = caller.reference.planes.shape[1:]
    if settings.published:
        return (
            f"We sought aberrant expression among {genes:,} genes in {n:,} samples with ABEILLE (Labory et "
            "al. 2022), using its original variational autoencoder, trained on ln(count + 1) for "
            f"{settings.epochs or PUBLISHED_EPOCHS:,} epochs, and its original decision tree. Counts were "
            "reconstructed from the mean latent code. The method gives no p-values."
        )
    related = int((np.bincount(caller.families)[caller.families] > 1).sum())
    start = (
        f"We sought aberrant expression among {genes:,} genes (mean count of at least {LEAST_MEAN_COUNT}, "
        f"with reads in nearly all samples) in {n:,} samples, corrected for depth by median-of-ratios size "
        "factors."
    )
    if related:
        start += f" The {related} samples that had a replicate or relative were never predicted from it."
    if small := len(list(batch_mates(caller.batches, caller.families))):
        start += (
            f" For the {small} samples in batches of up to {LARGEST_BATCH} patients, a shift that the "
            "batch’s other patients shared was added to the expected count."
        )
    if isinstance(caller, Abeille):
        if n > MOST_COMPONENTS:
            start += f" The networks saw the leading {caller.axes.shape[1]:,} principal components."
        return (
            f"{start} We adapted ABEILLE (Labory et al. 2022): each sample was reconstructed by a denoising "
            f"variational autoencoder with {caller.latent.shape[1]} latent dimensions that had not seen it "
            f"({min(FOLDS, len(np.unique(caller.families)))} folds), and calls were made by a decision tree "
            "on the divergence score, the delta count and their regression diagnostics, trained on "
            "outliers injected into this cohort (Brechtmann et al. 2018). The method gives no p-values."
        )
    return (
        f"{start} Each log count was predicted by a ridge regression on the other samples, fitted on the "
        "other genes. Residuals were scaled for counting noise and each sample's own noise, made symmetric "
        f"by a Box-Cox power of {caller.power:.2g}, and tested by a two-sided moderated t test (Smyth 2004). "
        f"Genes were called at a Benjamini-Yekutieli FDR of {100 * settings.fdr:g}% within each sample."
    )
