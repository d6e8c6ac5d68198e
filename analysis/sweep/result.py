"""A finished sweep: all that its pages show. The weights, too large to ship, stay in checkpoints."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.method import Components, Finding, GeneLists, Result, Results
from exprism.analysis.stats.extremes import extremes
from exprism.analysis.sweep.algorithms import linear
from exprism.analysis.sweep.coverage import Coverage
from exprism.analysis.sweep.design import Design
from exprism.analysis.sweep.model import Model, Models, assess
from exprism.analysis.sweep.recurring import Recurring
from exprism.analysis.sweep.settings import ALGORITHMS, REAL, SEEDS, SIZES, Spec, SweepSettings
from exprism.analysis.util.wording import counted, listed

_SAME_SCORES = 0.1
"""Scores that differ by less than this share of their variance (r about 0.95) are of one feature."""
_STEPS_PER_SD = 12


@dataclass(frozen=True, eq=False)
class SweepResult(Result):
    settings: SweepSettings
    design: Design
    models: pd.DataFrame
    """A row per model: its `Spec` and `Quality`. The real ones come first."""
    features: pd.DataFrame
    """The living features of real models: `model`, `unit` from 1, and how many other seeds it `recurs` in."""
    stored_scores: Array
    """Features x samples, in `score_steps`."""
    score_steps: Array
    top_genes: Array
    """Features x rows of `design.genes`, the largest weight of either sign first."""
    top_weights: Array
    """Over the feature's root mean square weight."""
    correlations: Array
    """Algorithms x sizes x samples: of each sample with its reconstruction, averaged over seeds."""
    stability: pd.DataFrame
    strong_components: int
    """Principal components with more variance than the same component of the permuted data."""
    recurring: Recurring | None = None
    """Earlier versions did not look for them."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        sweep = super().load(folder)
        if "ica" in sweep.settings.model_fields_set:
            return sweep
        # Stored before there was a choice.
        return replace(sweep, settings=sweep.settings.model_copy(update={"ica": "samples"}))

    @cached_property
    def sizes(self) -> list[int]:
        return sorted(map(int, self.models["k"].unique()))

    @property
    def left_out(self) -> list[int]:
        return [k for k in SIZES[self.settings.preset] if k not in self.sizes]

    @property
    def seeds(self) -> int:
        return SEEDS[self.settings.preset]

    @cached_property
    def specs(self) -> list[Spec]:
        return [Spec(*row) for row in self.models[list(Spec._fields)].itertuples(index=False)]

    @property
    def suggested_k(self) -> int | None:
        return max((k for k in self.sizes if k <= self.strong_components), default=None)

    @property
    def usual_model(self) -> Spec:
        """The one that stands for the sweep where only one can. NMF's features read most easily."""
        return Spec("nmf", self.suggested_k or self.sizes[0])

    @cached_property
    def feature_table(self) -> pd.DataFrame:
        """`features`, with each one's algorithm, k and seed."""
        return self.features.join(self.models[["algorithm", "k", "seed"]], on="model")

    def rows(self, spec: Spec) -> Array:
        """A model's place among the features."""
        if spec not in self.specs:
            raise NotFound(f"This sweep has no model {spec.title}.")
        return np.flatnonzero(self.features["model"] == self.specs.index(spec))

    def spec_of(self, feature: int) -> Spec:
        return self.specs[self.features["model"].iat[feature]]

    def feature_title(self, feature: int) -> str:
        return f"{self.spec_of(feature).title}, feature {self.features['unit'].iat[feature]}"

    def feature_name(self, feature: int) -> str:
        """For a reader, who cannot tell a feature by its number. Tables and files keep its title."""
        return f"{self.leading_genes(np.array([feature]), 3)[0]} ({self.feature_title(feature)})"

    def scores(self, features: Array | slice) -> Array:
        return np.asarray(self.stored_scores[features] * self.score_steps[features, None], np.float32)

    def model_scores(self, spec: Spec) -> Array:
        return self.scores(self.rows(spec))

    def leading_genes(self, features: Array | slice, most: int) -> list[str]:
        """For each feature, its top genes in a line. A negative weight is marked with an arrow."""
        names = labels(self.design.genes).to_numpy()[self.top_genes[features, :most]]
        marked = np.where(self.top_weights[features, :most] < 0, names + "↓", names)
        return [", ".join(row) for row in marked]

    def aligned(self, model: Model) -> Model | None:
        """The model with its features in this result's order, if they are this result's features."""
        ours, theirs = self.model_scores(model.spec).astype(float), np.asarray(model.scores, float)
        if ours.shape != theirs.shape:
            return None
        squares = np.square(ours).sum(axis=1)[:, None] + np.square(theirs).sum(axis=1) - 2 * ours @ theirs.T
        if (squares.diagonal() <= (near := _SAME_SCORES * ours.shape[1] * ours.var(axis=1))).all():
            return model
        order = squares.argmin(axis=1)
        if (squares.min(axis=1) > near).any():
            return None
        arrays = ("weights", "encoder", "offset", "scores")
        return replace(model, **{name: getattr(model, name)[order] for name in arrays})

    def model_behind(self, models: Models, spec: Spec) -> Model:
        """The model that gave its scores, though this result may come from another machine."""
        model = models.get(spec) if spec.data != REAL else self.aligned(models.get(spec))
        if not model and spec.algorithm == "ica":
            # Rounding errors send ICA elsewhere, but its scores tell the rotation.
            training, scores = models.training(REAL), self.model_scores(spec)[:, models.design.training]
            unmixing = np.linalg.lstsq(training.scores[:, : len(scores)], scores.T, rcond=None)[0].T
            factors = linear.unmixed(training, unmixing)
            model = self.aligned(assess(spec, factors, training, models.values, models.design))
        if not model:
            raise Refusal(
                f"This sweep came without its weights, and here {spec.title} fits to other features. Delete "
                "the sweep on the Jobs page and run it again."
            )
        return model

    def weights_of_usual_model(self, results: Results) -> Model:
        models = Models(results.cohort, self.settings, self.design, results.checkpoints.get(SweepResult))
        return self.model_behind(models, self.usual_model)

    def usual_features(self, coverage: Coverage | None) -> pd.DataFrame:
        """Those of the usual model, indexed by their rows: name, and what it is `about`."""
        rows = self.rows(self.usual_model)
        about = pd.Series(self.leading_genes(rows, 5), rows)
        if coverage:
            sets = coverage.labels["high_set"].iloc[rows].map(set_title)
            about += np.where(sets != "", " (" + sets + ")", "")
        return pd.DataFrame({"name": [self.feature_title(row) for row in rows], "about": about})

    def findings(self, results: Results) -> Iterator[Finding]:
        k = self.usual_model.k
        r2 = self.models.query("algorithm == 'pca' and k == @k").set_index("data")["r2"]
        yield Finding(
            "Latent space",
            f"{k} latent features explain {r2['real']:.0%} of the variance of held-out samples.",
            f"Trained on permuted data they give {r2['permuted']:.1%}.",
            diagnostic=True,
        )

    def as_components(self, results: Results) -> Components:
        """The recurring features, or the usual model's. Algorithms differ in scale, so each is rescaled."""
        if self.recurring:
            rows, weights = self.recurring.table["feature"].to_numpy(), self.recurring.weights
        else:
            rows, weights = self.rows(self.usual_model), self.weights_of_usual_model(results).weights
        names = list(map(self.feature_name, rows))
        scores, weights = self.scores(rows), weights.astype(np.float32)
        scores /= scores.std(axis=1, keepdims=True)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        return Components("Latent features", names, rows, self.design.genes, scores, weights)

    def gene_lists(self, cohort: Cohort) -> GeneLists:
        features, top = self.top_genes.shape
        entries = np.ones(features * top, np.int32), self.top_genes.ravel().astype(int)
        starts = np.arange(features + 1) * top
        flags = sparse.csr_array((*entries, starts), (features, len(self.design.genes)))
        return GeneLists(self.feature_name, np.arange(features), flags, self.design.genes)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        """The features that have it among their top genes, indexed by their rows, the heaviest first."""
        own = np.flatnonzero(self.design.genes["gene"] == cohort.genes["gene"].iloc[row])
        rows, places = np.isin(self.top_genes, own).nonzero()
        table = self.feature_table.iloc[rows][["algorithm", "k", "seed", "unit"]].assign(
            weight=self.top_weights[rows, places].astype(float).round(2),
            rank=places + 1,
            top_genes=self.leading_genes(rows, 6),
        )
        table = table.rename(columns={"unit": "feature"})
        return {"features": table.sort_values("weight", key=np.abs, ascending=False, kind="stable")}

    def about_sample(self, results: Results, position: int) -> dict[str, pd.DataFrame]:
        scores, features = self.model_scores(self.usual_model), self.usual_features(results.find(Coverage))
        return {"features": extremes(scores[:, position], scores, features)}

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        rows = self.rows(self.usual_model)
        return {"latent": pd.DataFrame(self.scores(rows).T, columns=list(map(self.feature_title, rows)))}

    def compacted(self) -> Self:
        """With the scores in a byte each, to a twelfth of a standard deviation where their range allows."""
        scores = self.scores(slice(None))
        steps = np.maximum(scores.std(axis=1) / _STEPS_PER_SD, np.abs(scores).max(axis=1) / 127)
        stored = (scores / steps[:, None]).round().astype(np.int8)
        return replace(self, stored_scores=stored, score_steps=steps)

    def tables(self) -> dict[str, pd.DataFrame]:
        pca = self.models[self.models["algorithm"] == "pca"]
        every_seed = pd.concat([self.models, *(pca.assign(seed=seed) for seed in range(1, self.seeds))])
        order = ["data", "algorithm", "k", "seed"]
        return {
            "reconstruction": every_seed.sort_values(order, ascending=[False, True, True, True]),
            "stability": self.stability,
        }

    def summary(self) -> dict[str, Any]:
        real = self.models[self.models["data"] == REAL]
        return {
            "genes": len(self.design.genes),
            "training_samples": int(self.design.training.sum()),
            "held_out_samples": int(self.design.held_out.sum()),
            "sizes": self.sizes,
            "sizes_left_out": self.left_out,
            "features": len(self.features),
            "dead_units": int(real["dead"].sum()),
            "suggested_k": self.suggested_k,
        }

    def methods_paragraph(self) -> str:
        design, sizes = self.design, self.sizes
        strata = f" and stratified by {design.strata}" if design.strata else ""
        networks = (
            "The networks had BioBombe’s form and the settings of its TARGET cohort."
            if self.settings.networks == "published"
            else "Unlike BioBombe’s, both networks were batch-normalised and untied, and learnt to "
            "encode from principal components before their gene-level decoders were fitted."
        )
        ica = (
            "Unlike BioBombe’s, ICA took genes as its observations, and so sought independent gene weights."
            if self.settings.ica == "genes"
            else "ICA took samples as its observations."
        )
        small = (
            f" Too large for this cohort: k = {listed(map(str, self.left_out), 28)}." if self.left_out else ""
        )
        return (
            f"{self.preprocessing} Following BioBombe (Way et al., 2020), the {len(design.genes):,} most "
            f"variable {'protein-coding ' * design.coding_only}genes of {design.training.sum():,} training "
            f"samples were scaled to [0, 1] and compressed by {', '.join(ALGORITHMS.values())} at "
            f"{counted(len(sizes), 'size')} from {sizes[0]} to {sizes[-1]} with "
            f"{counted(self.seeds, 'seed')}, and again with each gene permuted. Reconstruction was measured "
            f"on {design.held_out.sum():,} samples, held out by patient{strata} and scaled as the training "
            f"samples were. {ica} {networks} Inactive units were dropped "
            f"({self.summary()['dead_units']:,}).{small}"
        ).lstrip()
