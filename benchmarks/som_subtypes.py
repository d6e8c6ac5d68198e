"""Subtypes predicted across cohorts and platforms, beside nearest centroid. No answer counts as wrong.

The limits and the gain were chosen on these cohorts and platforms.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from common import fit, load, report, run
from som_platforms import PLATFORMS, measured_on, skewed
from som_projection import where

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import match
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.som import fit_classifier
from exprism.analysis.som.portraits import portrait_correlations

GLIOMAS = ("glioma_phillips", "glioma_freije", "tcga_gbm")
HALVED = ("tcga_lusc", "tcga_luad", "colon")
OWN_PLATFORM = "as measured"
SUBSETS = 4
SEED = 19


class Reference:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.logs, self.som = cohort, log_expression(cohort), fit(cohort)
        self.classifier = fit_classifier(self.som, cohort, "subtype")

    def predicted(self, batch: Cohort, centre: bool = True) -> Array:
        try:
            return (
                self.som.apply(batch, centre=centre, classifier=self.classifier).samples["predicted"].values
            )
        except Refusal:
            return np.full(batch.n_samples, "", object)

    def nearest_centroid(self, batch: Cohort) -> Array:
        """By correlation over the 2,000 most variable shared genes, each cohort centred on itself."""
        rows = match(self.cohort.genes, batch.genes)
        known, new = self.logs[rows >= 0], log_expression(batch)[rows[rows >= 0]]
        top = np.argsort(-known.var(axis=1))[:2000]
        known, new = (values[top] - values[top].mean(axis=1, keepdims=True) for values in (known, new))
        centroids = pd.DataFrame(known.T).groupby(self.cohort.samples["subtype"].to_numpy()).mean()
        return centroids.index[portrait_correlations(new, centroids.to_numpy().T).argmax(axis=1)].to_numpy()

    def tally(self, batch: Cohort) -> Array:
        """Samples that have a subtype; are right; have no answer; are right by nearest centroid."""
        truth, ours = batch.samples["subtype"].to_numpy(), self.predicted(batch)
        scored = pd.notna(truth)
        return np.sum(
            [scored, ours == truth, scored & (ours == ""), self.nearest_centroid(batch) == truth], 1
        )


@cache
def parts(name: str) -> tuple[Cohort, Cohort]:
    """For the reference and for new samples. Only tcga_gbm has the Neural subtype, so it counts as none."""
    cohort = load(name)
    subtypes = cohort.samples["subtype"].replace("Neural", np.nan)
    cohort = replace(cohort, samples=cohort.samples.assign(subtype=subtypes))
    if name in GLIOMAS:
        return cohort, cohort
    cohort = where(cohort, subtypes.notna() & (cohort.samples.get("group", "") != "normal"))
    half = np.random.default_rng(0).permutation(cohort.n_samples) % 2 == 0
    return where(cohort, half), where(cohort, ~half)


def on_each_platform(cohort: Cohort, rng: np.random.Generator) -> Iterator[tuple[str, Cohort]]:
    yield OWN_PLATFORM, cohort
    for name, platform in PLATFORMS.items():
        yield name, measured_on(cohort, platform, rng)


def beside_centroid(what: str, counts: Array) -> None:
    total, right, withheld, centroid = counts
    measured = f"{right:,} of {total:,} ({right / total:.0%}), {withheld:,} unanswered"
    report(f"  {what}", measured, f"{centroid:,} ({centroid / total:.0%})", right >= centroid)


def same_tissue(references: dict[str, Reference], rng: np.random.Generator) -> None:
    pairs = [(a, b) for a in GLIOMAS for b in GLIOMAS if a != b] + [(name, name) for name in HALVED]
    sums: dict[tuple[str, str, str], Array] = {}
    print("Whole cohorts as measured. The target is nearest centroid.")
    for known, new in pairs:
        reference, cohort = references[known], parts(new)[1]
        beside_centroid(f"{new} on {known}", reference.tally(cohort))
        if known != new:
            scored = where(cohort, cohort.samples["subtype"].notna())
            beside_centroid("  only its samples with a subtype", reference.tally(scored))
        plain, truth = reference.predicted(cohort, False), cohort.samples["subtype"]
        answered = f"{(plain != '').mean():.0%} of all answered"
        report("    not centred", f"{(plain == truth).sum()} right, {answered}")
        for platform, batch in on_each_platform(cohort, rng):
            subsets = sum(reference.tally(skewed(batch, rng)) for _ in range(SUBSETS))
            for mix, counts in (("whole", reference.tally(batch)), ("skewed subsets", subsets)):
                key = ("Gliomas" if known in GLIOMAS else "Lung and colon", platform, mix)
                sums[key] = sums.get(key, 0) + counts
    print("Summed over pairs of cohorts")
    for key, counts in sums.items():
        beside_centroid(", ".join(key), counts)


def other_tissue(references: dict[str, Reference], rng: np.random.Generator) -> None:
    organs, rows = load("multitissue"), []
    sources = {
        name: where(organs, organs.samples["tissue"] == name) for name in organs.samples["tissue"].unique()
    }
    sources = {f"normal {name}": cohort for name, cohort in sources.items() if cohort.n_samples >= 20}
    for name, cohort in (sources | {name: parts(name)[1] for name in (*HALVED, "tcga_gbm")}).items():
        drawn = cohort.select(rng.permutation(cohort.n_samples)[: rng.integers(15, 61)])
        kind = "normal tissue" if name in sources else "another cancer"
        for platform, batch in on_each_platform(drawn, rng):
            for known in ("glioma_phillips", *HALVED):
                if known != name and not {known, name} <= set(GLIOMAS):
                    classed = (references[known].predicted(batch) != "").sum()
                    rows.append((kind, platform, f"{name} on {known}", classed, batch.n_samples))
    print("Batches of other tissue that are given a subtype")
    table = pd.DataFrame(rows, columns=["kind", "platform", "pair", "classed", "n"])
    for key, own in table.groupby(["kind", "platform"], sort=False):
        pairs = ", ".join(own["pair"][own["classed"] > 0])
        report(f"  {', '.join(key)}", f"{own['classed'].sum()} of {own['n'].sum():,}  {pairs}")


def strays(references: dict[str, Reference], rng: np.random.Generator) -> None:
    print("Five samples of other tissue among 40 tumours: given a subtype, in four draws")
    for known, other in (("tcga_lusc", "tcga_luad"), ("tcga_luad", "tcga_lusc")):
        whole, tumours = load(known), parts(known)[1]
        normals = where(whole, whole.samples["group"] == "normal")
        for kind, source in (("normal lung", normals), (other, parts(other)[1])):
            rows, classed = match(tumours.genes, source.genes), pd.Series(0, [OWN_PLATFORM, *PLATFORMS])
            for _ in range(4):
                batch = tumours.select(rng.permutation(tumours.n_samples)[:45])
                values = batch.values.copy()
                values[:, :5] = source.values[rows][:, rng.permutation(source.n_samples)[:5]]
                mixed = replace(batch, values=values[rows >= 0], genes=batch.genes[rows >= 0])
                for platform, each in on_each_platform(mixed, rng):
                    classed[platform] += (references[known].predicted(each)[:5] != "").sum()
            report(f"  {kind} on {known}, of 20", ", ".join(f"{name} {n}" for name, n in classed.items()))


def main() -> None:
    references = {name: Reference(parts(name)[0]) for name in (*GLIOMAS, *HALVED)}
    for name, reference in references.items():
        report(f"{name}, cross-validated", f"{reference.classifier.accuracy:.1%}")
    for part in (same_tissue, other_tissue, strays):
        part(references, np.random.default_rng(SEED))


if __name__ == "__main__":
    run(main)
