"""Subtypes for every k, and what is said of the one that is chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.method import Finding, Result, Results
from exprism.analysis.preprocess.nuisances import SEX
from exprism.analysis.stats.association import association_table
from exprism.analysis.subtypes import choosing, null
from exprism.analysis.subtypes.consensus import HELD_OUT, RESAMPLES
from exprism.analysis.subtypes.independence import FAR, FEWEST_SAMPLES, smallest_subtype
from exprism.analysis.subtypes.markers import LEAST_AUROC
from exprism.analysis.subtypes.settings import SubtypeSettings
from exprism.analysis.util.wording import counted, listed

CLUSTERED, REPLICATE, OUTLIER, FLAWED, SURPLUS = (
    "clustered",
    "replicate",
    "outlier",
    "empty or incomplete",
    "assigned only",
)
"""A sample's part. Only the first defines the subtypes."""
CONFIDENT = 0.8
NAMED_AS_SAVED = variables.derived_name("Subtype")
_LEAST_SHARED = 0.1
_FEW = 20
_WEAK_SILHOUETTE = 0.25


@dataclass(frozen=True, eq=False)
class Subtypes(Result):
    settings: SubtypeSettings
    suggested: int
    by_k: pd.DataFrame
    """From k = 2: stability, smallest, cohesion, valley, those of `against_one_cloud`, and objection."""
    samples: pd.DataFrame
    """sample, role."""
    independent: int
    """How many samples are left to test, without replicates and outliers."""
    labels: Array
    """The rows of `by_k` x samples, as are the next two."""
    confidences: Array
    silhouettes: Array
    shown: Array
    """The positions of the samples that `votes` holds."""
    votes: Array
    """The rows of `by_k` x resamples x those samples."""
    components: Array
    """Samples x principal components."""
    variance_shares: Array
    n_genes: int
    all_markers: pd.DataFrame
    """`IDENTITY`, k, and the columns of `markers`, in which row is the cohort's."""
    all_confounders: dict[int, dict[str, str]]
    """By k: a sentence on each thing that the subtypes follow and should not."""
    all_unbroken: dict[int, list[list[int]]]
    """By k: the pairs of clusters with no gap between them."""

    @property
    def k(self) -> int:
        return self.settings.k or self.suggested

    def with_k(self, k: int) -> Self:
        return replace(self, settings=self.settings.model_copy(update={"k": k}))

    def at_k(self, values: Array) -> Array:
        """This k's row of `labels` or the like."""
        return np.asarray(values[self.by_k.index.get_loc(self.k)])

    @property
    def groups(self) -> pd.Categorical:
        codes = self.at_k(self.labels) if self.k > 1 else np.zeros(len(self.samples), int)
        return pd.Categorical.from_codes(codes, [f"Subtype {i + 1}" for i in range(self.k)])

    @property
    def assignments(self) -> pd.DataFrame:
        """sample, subtype, confidence, silhouette, role. What is like no subtype has confidence 0."""
        one, unlike = self.k == 1, self.samples["role"].isin((OUTLIER, FLAWED))
        return self.samples[["sample"]].assign(
            subtype=np.asarray(self.groups),
            confidence=np.where(unlike, 0.0, 1.0 if one else self.at_k(self.confidences)),
            silhouette=np.nan if one else self.at_k(self.silhouettes),
            role=self.samples["role"],
        )

    @property
    def markers(self) -> pd.DataFrame:
        """Indexed by the gene's row in the cohort."""
        own = self.all_markers[self.all_markers["k"] == self.k].set_index("row")
        columns = ["subtype", "rank", "gene", "symbol", "log2_over_next", "log2_fold_change", "auroc"]
        return own.assign(subtype=self.groups.categories[own["cluster"]])[columns]

    @property
    def confounders(self) -> dict[str, str]:
        return self.all_confounders.get(self.k, {})

    @property
    def p_value(self) -> float:
        """Of this k or, with one subtype, the least of any. It allows for every k that was tried."""
        return float(self.by_k["p_value"].min() if self.k == 1 else self.by_k["p_value"][self.k])

    @property
    def verdict(self) -> Verdict | None:
        """Only the suggested k can be significant: a small p speaks against one cloud, not for this k."""
        if self.p_value > null.LEVEL:
            return Verdict.NOT_SIGNIFICANT
        if self.k == 1 or self.k != self.suggested:
            return None
        return Verdict.CONFOUNDED if self.confounders.keys() - {SEX} else Verdict.SIGNIFICANT

    @property
    def statement(self) -> str:
        if self.k == self.suggested == 1:
            if np.isnan(self.p_value) or (self.independent < _FEW and self.p_value <= LEVEL):
                return "Cannot tell whether there are subtypes."
            return "No distinct subtypes."
        suggestion = (
            "no distinct subtypes were found" if self.suggested == 1 else f"{self.suggested} suggested"
        )
        if self.k == 1:
            return f"One group, as chosen ({suggestion})."
        sizes = [f"{size:,}" for size in np.bincount(self.groups.codes)]
        of = f"of {', '.join(sizes[:-1])} and {sizes[-1]} samples"
        if self.k != self.suggested:
            return f"{self.k} clusters, as chosen ({suggestion}), {of}."
        weak = self.by_k["silhouette"][self.k] < _WEAK_SILHOUETTE
        return f"{self.k} {'overlapping ' * int(weak)}subtypes, {of}."

    @property
    def evidence(self) -> str:
        cloud = "a single Gaussian of the same covariance"
        if self.independent < FEWEST_SAMPLES:
            return (
                f"A test needs {FEWEST_SAMPLES} independent samples. Without outliers, and with replicates "
                f"counted once, there {'is' if self.independent == 1 else 'are'} {self.independent}."
            )
        if np.isnan(self.p_value):
            return f"There are too few samples to test {self.k} subtypes."
        p = f"p = {self.p_value:.2g}"
        if self.k > 1:
            row = self.by_k.loc[self.k]
            fault = f" Not suggested: {row['objection'] or 'another k fits better'}."
            return (
                f"Mean silhouette {row['silhouette']:.2f} vs {row['null_silhouette']:.2f} in {cloud} ({p}); "
                f"stability {row['stability']:.2f}.{fault if self.k != self.suggested else ''}"
            )
        if self.p_value > null.LEVEL:
            few = f" Among {self.independent} independent samples, only a very clear division would show."
            return (
                f"At no k do the samples cluster clearly better than {cloud} ({p}, where {null.LEVEL} is "
                f"needed).{few if self.independent < _FEW else ''}"
            )
        if self.suggested > 1:
            return f"The samples cluster better than {cloud} ({p})."
        return (
            f"The samples differ from {cloud} ({p}), but no clustering is stable with a gap between "
            "sizeable clusters. They may vary along gradients."
        )

    @property
    def overlap(self) -> str:
        """A sentence on the subtypes that run into each other, or ""."""
        if not (pairs := [f"{i + 1} vs {j + 1}" for i, j in self.all_unbroken.get(self.k, [])]):
            return ""
        which = f"{len(pairs)} borders" if len(pairs) > 1 else "a border"
        return f"With no gap there, {which} between subtypes may just cut a gradient ({listed(pairs, 4)})."

    @property
    def remarks(self) -> list[str]:
        """On the samples that did not define the subtypes, or perhaps should not have."""
        names = {role: own["sample"] for role, own in self.samples.groupby("role")}
        fate = "assigned with confidence 0"
        sentences = {
            REPLICATE: "Taken as replicates of other samples, and so only assigned: {1}.",
            OUTLIER: f"Far from all others, and so {fate}: {{1}}.",
            FLAWED: f"Empty or mostly missing, and so {fate}: {{1}}.",
            SURPLUS: "A random part of the cohort was clustered, and the rest ({}) only assigned.",
        }
        said = [
            sentence.format(counted(len(names[role]), "sample"), listed(names[role], 3))
            for role, sentence in sentences.items()
            if role in names
        ]
        if self.k == self.suggested > 2 and np.median(np.bincount(self.groups.codes)) < _FEW / 2:
            said.append("Subtypes this small may each be one patient’s: declare the patient, if so.")
        return said

    def matches(self, cohort: Cohort) -> pd.DataFrame:
        """An `association_table` of the subtypes with each of the cohort's groupings, the closest first."""
        samples, design = cohort.samples, design_of(cohort.samples)
        outcomes = design.outcomes_and_copies
        own = pd.Series(np.asarray(self.groups), samples.index, name=NAMED_AS_SAVED)
        pairs = [(own, samples[name]) for name in cohort.groupings if name not in outcomes]
        table = association_table(pairs, patient_codes(samples))
        table = table.sort_values("strength", ascending=False, kind="stable")
        # Subtypes that were saved would always come first.
        return table.sort_values(
            "second", key=lambda names: names.map(variables.from_expression), kind="stable"
        )

    def closest_variable(self, cohort: Cohort) -> str:
        """A sentence, or "" where no recorded variable goes with the subtypes."""
        table = self.matches(cohort).query(f"fdr < {LEVEL} and strength >= {_LEAST_SHARED}")
        if table.empty:
            return ""
        name, shared = table[["second", "strength"]].iloc[0]
        return f"They are most associated with “{name}” ({shared:.0%} of variation shared)."

    def findings(self, results: Results) -> Iterator[Finding]:
        closest = self.closest_variable(results.cohort) if self.k > 1 else ""
        control = " ".join(filter(None, [self.evidence, self.overlap, *self.confounders.values()]))
        yield Finding("Subtypes", f"{self.statement} {closest}".strip(), control, self.verdict)

    def about_sample(self, results: Results, position: int) -> dict[str, pd.DataFrame]:
        return {"subtype": self.assignments.iloc[[position] if self.k > 1 else []]}

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        return {"subtypes": self.assignments[["subtype", "confidence"]]}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"samples": self.assignments, "markers": self.markers, "by_k": self.by_k.reset_index()}

    def summary(self) -> dict[str, Any]:
        return {
            "k": self.k,
            "suggested_k": self.suggested,
            "sizes": np.bincount(self.groups.codes).tolist(),
            "p_value": self.p_value,
            "verdict": self.verdict,
            "finding": f"{self.statement} {self.evidence}",
            "follows": list(self.confounders),
            "remarks": list(filter(None, [*self.confounders.values(), self.overlap, *self.remarks])),
        }

    def methods_paragraph(self) -> str:
        clustered = int((self.samples["role"] == CLUSTERED).sum())
        sentences = [
            self.preprocessing,
            f"Subtypes were sought in {counted(clustered, 'sample')}, on {self.components.shape[1]} "
            f"principal components of the {self.n_genes:,} most variable genes, without XIST and Y genes.",
            clustered < len(self.samples)
            and f"Replicates and a patient's similar samples counted once, and samples over {FAR} times "
            "as far from their neighbours as those were from theirs were left out, as were any "
            "beyond 1,000.",
            f"In consensus clustering (Monti et al. 2003), {RESAMPLES} resamples of {1 - HELD_OUT:.0%} were "
            "each clustered by Ward's method refined by k-means. Every sample took its majority cluster; its "
            "confidence is the share of the resamples without it that put it there.",
            "The mean silhouette at each k, and at k = 2 the separation along the line between the "
            f"centroids, were compared with those of {null.DRAWS} random rotations of the samples (Langsrud "
            "2005): an exact test of a single Gaussian, corrected over them all by the largest z.",
            f"A k could be suggested with p ≤ {null.LEVEL}, an adjusted Rand index between resamples "
            f"(stability) ≥ {choosing.LEAST_STABILITY}, a gap between some subtype and every other, and in "
            f"each at least {smallest_subtype(clustered)} samples, most of them nearest its centroid when "
            "left out. Of those, the one with the greatest gain in silhouette times stability was taken: "
            + (f"k = {self.suggested}." if self.suggested > 1 else "there was none."),
            self.k != self.suggested and f"k = {self.k} was chosen instead.",
            self.k > 1
            and f"Markers (AUROC ≥ {LEAST_AUROC} vs the rest) were ranked by their mean log2 expression over "
            "the next highest subtype, and not tested.",
            *self.confounders.values(),
        ]
        return " ".join(sentence for sentence in sentences if sentence)
