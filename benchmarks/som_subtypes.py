"""Glioma subtypes predicted across cohorts and platforms, beside nearest centroid."""

import numpy as np
import pandas as pd
from common import fit, load, report, run, timed

from exprism.analysis.core import Array, Cohort
from exprism.analysis.genes.identifiers import match
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.som import fit_classifier
from exprism.analysis.som.portraits import portrait_correlations

TO_BEAT = {"glioma_freije": 49, "tcga_gbm": 79}


def nearest_centroid(reference: Cohort, batch: Cohort) -> Array:
    """By correlation over the 2,000 most variable shared genes, each cohort centred on itself."""
    rows = match(reference.genes, batch.genes)
    known, new = log_expression(reference)[rows >= 0], log_expression(batch)[rows[rows >= 0]]
    top = np.argsort(-known.var(axis=1))[:2000]
    known, new = (values[top] - values[top].mean(axis=1, keepdims=True) for values in (known, new))
    centroids = pd.DataFrame(known.T).groupby(reference.samples["subtype"].to_numpy()).mean()
    return centroids.index[portrait_correlations(new, centroids.to_numpy().T).argmax(axis=1)].to_numpy()


def main() -> None:
    reference = load("glioma_phillips")
    som = fit(reference)
    classifier, seconds = timed(lambda: fit_classifier(som, reference, "subtype"))
    report("glioma_phillips, cross-validated", f"{classifier.accuracy:.1%}, fit {seconds:.1f} s")
    for name, to_beat in TO_BEAT.items():
        whole = load(name)
        scored = whole.select(np.flatnonzero(whole.samples["subtype"].isin(classifier.classes)))
        for label, batch in (("whole cohort", whole), ("scored samples only", scored)):
            truth = batch.samples["subtype"].to_numpy()
            samples = som.apply(batch, centre=True, classifier=classifier).samples
            right, total = (samples["predicted"] == truth).sum(), scored.n_samples
            unanswered = (samples["predicted"] == "")[batch.samples.index.isin(scored.samples.index)].sum()
            measured = f"{right} of {total}, {unanswered} unanswered"
            report(f"{name}, centred on {label}", measured, f"over {to_beat}", right > to_beat)
            report("  nearest centroid", f"{(nearest_centroid(reference, batch) == truth).sum()} of {total}")
            report("  verdicts", ", ".join(f"{n} {v}" for v, n in samples["verdict"].value_counts().items()))


if __name__ == "__main__":
    run(main)
