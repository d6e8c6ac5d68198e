"""Placing new samples on a trained map, which does not change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.verdict import NOT_COMPARABLE, VERDICTS
from exprism.analysis.genes.identifiers import species_remark
from exprism.analysis.genes.tissue import UNCHECKED
from exprism.analysis.method import Result
from exprism.analysis.som.batch import FEWEST_TO_CENTRE, Prepared, prepare
from exprism.analysis.som.classification.classifier import CIRCULAR_ACCURACY, Classifier
from exprism.analysis.som.lattice import sum_by
from exprism.analysis.som.portraits import metagene_table, paired_correlations
from exprism.analysis.som.supsom import SupSom
from exprism.analysis.som.trained import NodeSums, TrainedMap
from exprism.analysis.som.verdict import FEWEST_TO_JUDGE, judge
from exprism.analysis.stats.repeats import repeats
from exprism.analysis.util.wording import counted, listed

LEAST_WEIGHT_MEASURED = 0.25
"""With less of the classifier's weight on measured genes, a prediction would rest on estimates."""
_REPEAT = (
    "It looks like a repeat of a reference sample, so it is no independent test of the map or its groups. If "
    "you did not expect that, suspect a swap."
)
_TISSUE_UNCHECKED = (
    "The tissue could not be checked: that takes expression levels of genes with human symbols, and a "
    "reference that resembles a human tissue or cancer."
)


@dataclass(frozen=True, eq=False)
class Projection(NodeSums, Result):
    method: str
    """`exsom` or `supsom`."""
    centred: bool
    metagenes: Array
    """Nodes x new samples."""
    variables: pd.DataFrame
    """The batch's sample table, indexed by name."""
    samples: pd.DataFrame
    """A row per sample: its verdict and prediction, then the statistics behind the verdict."""
    notes: tuple[str, ...]
    suggest_centring: bool
    classifier: dict[str, Any] | None
    """The summary of the classifier that predicted the groups."""
    model_methods: tuple[str, ...]
    """The methods paragraphs of the supSOM and the classifier, where they were used."""
    steps: tuple[str, ...] = ()
    """A sentence of the methods for each step that these samples needed."""

    @property
    def classifiable(self) -> Array:
        """The samples to which the reference's classes and risk groups apply."""
        return np.asarray(self.samples.get("classifiable", self.samples["verdict"] != NOT_COMPARABLE))

    def tables(self) -> dict[str, pd.DataFrame]:
        names = tuple(self.samples["sample"])
        return {"metagenes": metagene_table(self.metagenes, names), "samples": self.samples}

    def summary(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "centred": self.centred,
            "samples": len(self.samples),
            "verdicts": {verdict: int((self.samples["verdict"] == verdict).sum()) for verdict in VERDICTS},
            "genes_measured": float(self.samples["genes_measured"].median()),
            "classifier": self.classifier,
            "notes": list(self.notes),
        }

    def methods_paragraph(self) -> str:
        how = "supSOM" if self.method == "supsom" else "exSOM, in which every gene keeps its node"
        mean = "the batch's own gene means" if self.centred else "the reference's gene means"
        text = (
            f"We projected {counted(len(self.samples), 'sample')} onto the reference map by {how} "
            "(Nikoghosyan et al. 2022). Each was normalised as the reference had been, over the genes that "
            f"it measured (median {self.samples['genes_measured'].median():.0%} of the map's), and centred "
            f"on {mean}."
        )
        return " ".join([text, *self.steps, *self.model_methods])


def project(
    som: TrainedMap,
    batch: Cohort,
    *,
    centre: bool = False,
    classifier: Classifier | None = None,
    supsom: SupSom | None = None,
) -> Projection:
    """Portray and judge each sample, by exSOM or supSOM (Nikoghosyan et al. 2022).

    Unless `centre` is set, no sample affects another's result.
    """
    prepared = prepare(som, batch, centre)
    placed = som.variation.place(prepared.centred)
    verdicts = judge(prepared, placed, som, centre)
    if remark := species_remark(som.genes, batch.genes):
        verdicts["reason"] += f" {remark}"
    rejected = (verdicts["verdict"] == NOT_COMPARABLE).to_numpy()

    filled = _filled(som, prepared.centred, placed.estimates)
    sums = sum_by(som.genes["node"].to_numpy(), filled, som.grid**2)
    metagenes, agreement = som.portraits_of(sums), np.full(batch.n_samples, np.nan)
    if supsom:
        exact, metagenes = metagenes, supsom.portray(filled)
        agreement = paired_correlations(exact.T, metagenes.T)

    verdicts.loc[_repeats(som, sums) & ~rejected, "reason"] += f" {_REPEAT}"
    notes = list(prepared.conversions)
    if centre:
        notes.append(
            f"The batch was centred on the mean of {counted(int(prepared.sound.sum()), 'sample')}. That "
            "removes a shift between platforms, and with it any biology that they all share: portraits and "
            "predicted groups hold only if the batch is a mix of samples like the reference's."
        )
    calls = pd.DataFrame({"predicted": [""] * batch.n_samples, "probability": np.nan})
    if classifier:
        gain = som.variation.gain(placed.extremity[prepared.sound]) if centre else 1
        probabilities = classifier.probabilities(gain * filled, prepared.sound if centre else None)
        calls = _predictions(classifier, probabilities, prepared, ~verdicts["classifiable"].to_numpy(), notes)
    if (~rejected & (verdicts["tissue"] == UNCHECKED)).any():
        notes.append(_TISSUE_UNCHECKED)
    spots = som.spots()
    active = NodeSums(sums, som.population).spot_expression(spots) > som.activity_threshold(spots)
    samples = pd.DataFrame(
        {
            "sample": batch.samples.index.to_numpy(),
            **verdicts[["verdict", "reason"]],
            **calls,
            "agreement": agreement,
            "active_spots": [" ".join(np.compress(column, spots.names)) for column in active.T],
            **verdicts.drop(columns=["verdict", "reason"]),
        }
    )
    # A shift that most of a batch shares is what centring can remove.
    shifted = prepared.sound.sum() >= FEWEST_TO_CENTRE and rejected[prepared.sound].mean() > 0.5
    return Projection(
        sums=sums,
        population=som.population,
        method="supsom" if supsom else "exsom",
        centred=centre,
        metagenes=metagenes,
        variables=batch.samples,
        samples=samples,
        notes=tuple(notes),
        suggest_centring=bool(shifted and not centre and not prepared.other_batch),
        classifier=classifier.summary() | {"guess": classifier.guess} if classifier else None,
        model_methods=tuple(model.methods_paragraph() for model in (supsom, classifier) if model),
        steps=_steps(som, prepared, centre and bool(classifier)),
    )


def _steps(som: TrainedMap, prepared: Prepared, remixed: bool) -> tuple[str, ...]:
    any_missing = np.isnan(prepared.centred).any()
    steps = {
        "Missing genes were estimated from the reference's principal components.": any_missing,
        "Each sample's fit to the reference's principal components was compared with that of held-out "
        "reference samples.": len(som.samples) >= FEWEST_TO_JUDGE,
        "Its tissue was checked by Spearman correlation with the Human Protein Atlas's tissue profiles and "
        "TCGA's cancer profiles.": (prepared.tissues["tissue"] != UNCHECKED).any(),
        "Class scores were scaled up where the batch varied less than the reference along its leading "
        "components, and corrected for the batch's estimated mix of classes.": remixed,
    }
    return (*prepared.conversions, *(sentence for sentence, done in steps.items() if done))


def _repeats(som: TrainedMap, sums: Array) -> Array:
    known, new = (each / np.sqrt(som.population.clip(1))[:, None] for each in (som.sums, sums))
    return np.asarray(repeats(known, new, np.zeros(known.shape[1]), np.zeros(new.shape[1])).any(axis=1))


def _filled(som: TrainedMap, centred: Array, estimates: Array) -> Array:
    """A missing gene gets the components' estimate, plus their mean error on the measured genes around it."""
    measured, nodes = np.isfinite(centred), som.genes["node"].to_numpy()
    errors, shares = (
        som.portraits_of(sum_by(nodes, values.astype(np.float32), som.grid**2))
        for values in (np.where(measured, centred - estimates, 0), measured)
    )
    # Where next to nothing was measured, the few errors that are known say little.
    return np.where(measured, centred, estimates + (errors / np.maximum(shares, 0.1))[nodes])


def _predictions(
    classifier: Classifier, probabilities: Array, prepared: Prepared, withheld: Array, notes: list[str]
) -> pd.DataFrame:
    """The likeliest class of each sample that can be given one. What limits them is added to `notes`."""
    blind = ~withheld & (classifier.weight_measured(np.isfinite(prepared.centred)) < LEAST_WEIGHT_MEASURED)
    if blind.any():
        notes.append(
            f"No group is predicted for {counted(int(blind.sum()), 'sample')} in which most of the genes "
            f"that predict “{classifier.variable}” are missing."
        )
    if not classifier.informative:
        notes.append(
            f"In the reference, predictions of “{classifier.variable}” are not significantly above the "
            "baseline."
        )
    notes += classifier.adjustment.doubts
    if classifier.circular:
        notes.append(CIRCULAR_ACCURACY)
    if classifier.left_out:
        notes.append(f"Never predicted, as the reference has too few samples: {listed(classifier.left_out)}.")
    names = np.array(classifier.classes, object)[probabilities.argmax(axis=1)]
    names[withheld | blind] = ""
    probability = np.where(withheld | blind, np.nan, probabilities.max(axis=1))
    return pd.DataFrame({"predicted": names, "probability": probability})
