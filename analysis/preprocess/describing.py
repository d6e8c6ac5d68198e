"""Saying what preprocessing does to a cohort, for its import summary and for a paper."""

import numpy as np

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.preprocess.expression import preprocessed
from exprism.analysis.preprocess.gene_filter import (
    CONSTANT,
    CONTROL,
    INCOMPLETE,
    MOST_MISSING,
    UNEXPRESSED,
    fewest_expressing,
    left_out,
)
from exprism.analysis.util.wording import counted


def correcting(cohort: Cohort) -> str:
    """Blank unless it was corrected for a batch."""
    return cohort.correction.methods if cohort.correction else ""


def normalising(cohort: Cohort) -> str:
    if cohort.correction:
        return correcting(cohort)
    scale, factors = preprocessed(cohort).scale, preprocessed(cohort).factors
    if cohort.normalisation is not Normalisation.MEDIAN_RATIO:
        if cohort.normalisation is Normalisation.LIBRARY_SIZE and cohort.units is Units.COUNTS:
            return "Samples were normalised by library size alone."
        return (
            "Samples were not normalised against each other, except within the map, the supersets and the "
            "outlier callers, whose models each hold a normalisation."
        )
    how = f"Samples were normalised by their median ratio over {counted(len(scale.anchors), 'gene')}"
    if factors.multipliers is not None:
        sizes = 1 / factors.multipliers[cohort.totals != 0] if cohort.totals.any() else np.ones(1)
        least, most = np.quantile(sizes, [0, 1]) / np.median(sizes)
        return f"{how} (size factors {least:.2f} to {most:.2f})."
    assert factors.knots is not None
    offsets = np.median(factors.knots[:, 1], axis=1)
    at = f", taken at {scale.bins} intensities" if scale.bins > 1 else ""
    added = f" {scale.pseudocount:.3g} was added before the log." if not cohort.units.logged else ""
    return f"{how}{at} (log2 offsets {offsets.min():+.2f} to {offsets.max():+.2f}).{added}"


def filtering(cohort: Cohort, smallest_group: int | None = None, fills: bool = True) -> str:
    """Blank if there is nothing to say. A method that never `fills` uses what there is."""
    why = left_out(cohort, smallest_group)
    fewest = fewest_expressing(cohort.n_samples, smallest_group)
    reasons = {
        UNEXPRESSED: f"expressed in fewer than {counted(fewest, 'sample')}",
        CONSTANT: "with one value throughout",
        INCOMPLETE: f"missing in over {MOST_MISSING:.0%} of the samples",
        CONTROL: "as spike-ins or control probes",
    }
    if not fills:
        del reasons[INCOMPLETE]
    counts = {text: int((why == reason).sum()) for reason, text in reasons.items()}
    dropped = " and ".join(f"{number:,} {text}" for text, number in counts.items() if number)
    sentences = [f"Of {counted(cohort.n_genes, 'gene')}, analyses leave out {dropped}."] if dropped else []
    gaps = np.concatenate([np.isnan(block).sum(axis=1) for block in cohort.blocks])[why == ""].sum()
    if gaps and fills:
        sentences.append(
            f"Where a model needs them, {counted(int(gaps), 'missing value')} took their gene’s median."
        )
    return " ".join(sentences)


def described(cohort: Cohort) -> str:
    return f"{normalising(cohort)} {filtering(cohort)}".strip()
