"""A trained superset model, with its cohort's scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.phrases import in_words
from exprism.analysis.genes.sets import COLLECTIONS, readable
from exprism.analysis.method import Components, Finding, GeneLists, Result, Results, score_id
from exprism.analysis.preprocess.expression import complete_values, log_label
from exprism.analysis.stats.extremes import extremes
from exprism.analysis.supersets.applying import Scored, Variation, score, score_table
from exprism.analysis.supersets.autoencoder.encoder import Encoder, Scale
from exprism.analysis.supersets.autoencoder.grouping import MOST_SETS, lone_count
from exprism.analysis.supersets.autoencoder.wiring import KAPPA_LEVEL, LARGEST_SET, SMALLEST_SET, Wiring
from exprism.analysis.supersets.settings import Preset, SupersetSettings

LEADING_GENES = 5


def superset_name(position: int) -> str:
    return f"Superset {position + 1}"


@dataclass(frozen=True, eq=False)
class SupersetResult(Result):
    settings: SupersetSettings
    units: Units
    samples: pd.DataFrame
    """sample, and its role: training, stopping or held out."""
    wiring: Wiring
    scale: Scale
    encoder: Encoder
    yardstick: Variation
    scores: Array
    """Supersets x samples, the most variable superset first."""
    leading: Array
    """For each superset, the few sets that add most to its variance. Any with no weight come last."""
    dead: Array
    history: pd.DataFrame
    """epoch, training_mse, stopping_mse."""
    errors: pd.DataFrame
    """model (gene_means, pca or supersets), dimensions, heldout_mse."""
    sparse: bool = False
    """Whether each superset has only a few sets."""

    @property
    def preset(self) -> Preset:
        """The one that trains such a network. In earlier results, standard meant what is now dense."""
        return "dense" if self.settings.preset == "standard" and not self.sparse else self.settings.preset

    @property
    def alive(self) -> Array:
        return np.flatnonzero(~self.dead)

    @property
    def best_epoch(self) -> int:
        return int(self.history["epoch"][self.history["stopping_mse"].idxmin()])

    def count(self, role: str) -> int:
        return int((self.samples["role"] == role).sum())

    def error(self, model: str) -> float:
        """On the held-out samples. For PCA, with the fewest components that were tried."""
        return float(self.errors["heldout_mse"][self.errors["model"] == model].iloc[0])

    def rows_in(self, cohort: Cohort) -> Array:
        return cohort.rows_of(self.wiring.genes, self.samples["sample"])

    def levels(self, cohort: Cohort) -> Array:
        """The normalised genes x samples matrix that the model was trained on, rebuilt from its cohort."""
        return self.scale.levels(complete_values(cohort, self.rows_in(cohort)))

    def set_scores(self, levels: Array) -> Array:
        return self.encoder.set_scores(self.wiring, levels)

    def apply(self, batch: Cohort) -> Scored:
        return score(batch, self.units, self.wiring, self.scale, self.encoder, self.yardstick)

    def sample_scores(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores[self.alive].T, columns=[self.title(i, sets=1) for i in self.alive])

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        return {"supersets": self.sample_scores().rename(columns=score_id)}

    def _leading_sets(self, superset: int) -> list[tuple[str, bool]]:
        """Each one's name, and whether its weight is positive."""
        weights = self.encoder.set_weights[superset]
        return [(self.wiring.sets[i], weights[i] > 0) for i in self.leading[superset] if weights[i]]

    def _signed_sets(self, superset: int) -> str:
        return "; ".join(f"{name} ({'+' if up else '−'})" for name, up in self._leading_sets(superset))

    def _phrases(self, superset: int) -> list[str]:
        """The sets that rise with it. One that falls, such as “X down”, can make a double negative."""
        sets = [(in_words(name, self.settings.sets), up) for name, up in self._leading_sets(superset)]
        return [name for name, up in sets if up] or [f"anti-correlated with {name}" for name, _ in sets[:1]]

    @cached_property
    def about(self) -> Array:
        """Each superset's leading sets, in words. A dense model's are as its exported reports have them."""
        every = range(len(self.scores))
        if self.sparse:
            return np.array(["; ".join(self._phrases(i)) for i in every], object)
        return np.array([readable(self._signed_sets(i)) for i in every], object)

    def title(self, superset: int, sets: int | None = None) -> str:
        """Its name, and that many leading sets. A few would misname a dense superset, which gets genes."""
        if self.sparse:
            return f"{superset_name(superset)}: {'; '.join(self._phrases(superset)[:sets])}"
        genes = ", ".join(self._leading_genes[superset].split(", ")[:3])
        return f"{superset_name(superset)}: {genes}".removesuffix(": ")

    def gene_weights(self, supersets: Array) -> Array:
        """Supersets x genes: the sum over a gene's paths through the sets, as if every set were active."""
        through = (self.encoder.set_weights[supersets] * self.encoder.set_scales).astype(np.float32)
        return np.ascontiguousarray((self.wiring.matrix(self.encoder.gene_weights) @ through.T).T)

    @cached_property
    def _leading_genes(self) -> list[str]:
        names, weights = np.array(labels(self.wiring.genes)), self.gene_weights(np.arange(len(self.scores)))
        heaviest = (np.argsort(-row, kind="stable")[:LEADING_GENES] for row in weights)
        return [", ".join(names[top[row[top] > 0]]) for row, top in zip(weights, heaviest, strict=True)]

    def superset_table(self) -> pd.DataFrame:
        """A row per superset. A leading set has the sign of its weight, and a leading gene a positive one."""
        every = np.arange(len(self.scores))
        return pd.DataFrame(
            {
                "superset": every + 1,
                "sd": self.scores.std(axis=1),
                "dead": self.dead,
                "leading_sets": list(map(self._signed_sets, range(len(every)))),
                "sets": np.count_nonzero(self.encoder.set_weights, axis=1),
                "leading_genes": self._leading_genes,
            }
        )

    def described(self) -> pd.DataFrame:
        """The living supersets, indexed by their numbers: name, and what it is `about`."""
        names = list(map(superset_name, self.alive))
        return pd.DataFrame({"name": names, "about": self.about[self.alive]}, self.alive + 1)

    def findings(self, results: Results) -> Iterator[Finding]:
        own, pca = (1 - self.error(name) / self.error("gene_means") for name in ("supersets", "pca"))
        components = self.errors["dimensions"][self.errors["model"] == "pca"].iloc[0]
        yield Finding(
            "Supersets",
            f"{len(self.alive)} supersets explain {own:.0%} of the variance of held-out samples.",
            f"Gene means explain 0%, and {components} principal components {pca:.0%}.",
            diagnostic=True,
        )

    def as_components(self, results: Results | None = None) -> Components:
        alive = self.alive
        names, weights = [self.title(position, sets=1) for position in alive], self.gene_weights(alive)
        return Components("Supersets", names, alive + 1, self.wiring.genes, self.scores[alive], weights)

    def gene_lists(self, cohort: Cohort) -> GeneLists:
        # Supersets are wired from gene sets, so their top genes are rich in sets even on noise.
        parts = self.as_components()
        names = [f"{name}, {side} weights" for side in ("positive", "negative") for name in parts.names]
        flags = np.vstack([parts.leading(1), parts.leading(-1)])
        return GeneLists(names.__getitem__, np.tile(parts.ids, 2), flags, parts.genes, tested=False)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        """The supersets that have it among their leading genes of either sign."""
        parts = self.as_components()
        is_gene = (parts.genes["gene"] == cohort.genes["gene"].iloc[row]).to_numpy()
        weight = parts.weights[:, is_gene].sum(axis=1)
        rank = (np.abs(parts.weights) >= np.abs(weight)[:, None]).sum(axis=1)
        typical = np.sqrt(np.square(parts.weights).mean(axis=1))
        table = self.described().assign(weight=weight / np.maximum(typical, 1e-30), rank=rank)
        return {"supersets": table[rank <= parts.list_size].sort_values("rank", kind="stable")}

    def about_sample(self, results: Results, position: int) -> dict[str, pd.DataFrame]:
        scores = self.scores[self.alive]
        return {"supersets": extremes(scores[:, position], scores, self.described())}

    def tables(self) -> dict[str, pd.DataFrame]:
        weights = pd.DataFrame(self.encoder.set_weights.T.astype(np.float32))
        sets = pd.DataFrame({"set": self.wiring.sets, "genes": self.wiring.sizes})
        return {
            "scores": score_table(self.scores, self.samples["sample"]),
            "samples": self.samples,
            "supersets": self.superset_table(),
            "weights": sets.join(weights.rename(columns=lambda i: f"superset_{i + 1}")),
            "training": self.history,
            "errors": self.errors,
        }

    def summary(self) -> dict[str, Any]:
        pca = self.errors[self.errors["model"] == "pca"]
        return {
            "heldout_mse": self.error("supersets"),
            "gene_mean_mse": self.error("gene_means"),
            "pca_mse": {str(row.dimensions): row.heldout_mse for row in pca.itertuples()},
            "dead_fraction": float(self.dead.mean()),
            "genes": len(self.wiring.genes),
            "sets": len(self.wiring.sets),
            "redundant_sets": self.wiring.redundant,
            "supersets": len(self.scores),
            "epochs": len(self.history),
            "best_epoch": self.best_epoch,
            "samples": {role: self.count(role) for role in ("training", "stopping", "held out")},
        }

    def methods_paragraph(self) -> str:
        settings, wiring = self.settings, self.wiring
        normalised = (
            "centred on each sample's median" if self.units is Units.LOG_RATIO else "quantile normalised"
        )
        optimiser = (
            "as in Chen et al., on uncentred genes by SGD with Nesterov momentum,"
            if settings.preset == "paper"
            else "on centred genes by Adam"
        )
        grouped = (
            "Unlike in Chen et al., each superset took its sets from one cluster of Ward’s clustering of the "
            f"set scores in the training samples, on √(1 − |r|), and only the {MOST_SETS} most central. "
        )
        if lone := lone_count(len(self.scores), len(wiring.sets)):
            grouped += f"Single sets that no cluster represented made up {lone} of the supersets. "
        if len(self.scores) > len(wiring.sets):
            grouped += "Supersets beyond the number of sets took the most correlated pairs of sets. "
        return (
            f"{self.preprocessing} A gene superset autoencoder (Chen et al. 2018) joined "
            f"{len(wiring.genes):,} genes ({log_label(self.units)}, {normalised}) to {len(wiring.sets):,} "
            f"gene sets of the collection “{COLLECTIONS[settings.sets]}”, and those to {len(self.scores)} "
            f"supersets. Sets had {SMALLEST_SET} to {LARGEST_SET} of these genes; {wiring.redundant:,} more "
            f"were dropped for overlapping a larger set (Cohen's kappa above {settings.kappa:g}, p < "
            f"{KAPPA_LEVEL:g}). {grouped if self.sparse else ''}The network was trained {optimiser} with "
            f"{self.count('training'):,} samples, and the weights of epoch {self.best_epoch} were kept, by "
            f"the error on {self.count('stopping'):,} others. On a further {self.count('held out'):,} "
            f"samples the mean squared error was {self.error('supersets'):.3g}, vs "
            f"{self.error('gene_means'):.3g} for gene means, and {self.dead.sum()} supersets were inactive. "
            "Samples were split by patient."
        ).lstrip()
