"""Predicting a trait from a sweep's features, beside the raw genes and permuted features."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit, logit

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.strata import centred_within
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.stats.linear_models import model_matrix
from exprism.analysis.stats.ranks import auroc, auroc_test, pooled_strata
from exprism.analysis.stats.splitting import assign_folds, splits
from exprism.analysis.stats.two_groups import ContrastSettings
from exprism.analysis.sweep import elastic_net
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.settings import ALGORITHMS, ModelSettings, Spec
from exprism.analysis.sweep.trait import FEWEST_HELD_OUT, OfTrait, trait_contrasts, trait_variables
from exprism.analysis.util.wording import listed

SOURCES = {
    "model": "One model",
    "seeds": "Seed ensemble",
    "algorithms": "Algorithm ensemble",
    "all": "All features",
}
INPUTS = {
    "features": "Latent features",
    "genes": "Raw genes",
    "permuted": "Permuted features",
    "covariates": "Covariates alone",
}
PENALTIES = ((0.3, 0.4), (0.3, 0.15), (0.1, 0.4), (0.1, 0.15), (0.03, 0.4))
FOLDS, INNER_FOLDS, FEWEST_A_SIDE = 5, 3, 8
CROSS_VALIDATED, HELD_OUT = "cross-validated", "held out"
INFLATION = {CROSS_VALIDATED: 2, HELD_OUT: 1}
"""Of an AUROC's variance. In cross-validation each of two patients helps to score the other, and so a random
likeness between them counts twice."""


class PredictionSettings(ContrastSettings, ModelSettings):
    source: Literal["model", "seeds", "algorithms", "all"] = Field(
        "model", title="Features", description="One model, its seeds, its size’s algorithms, or everything."
    )
    covariates: tuple[str, ...] = Field((), title="Covariates", description="Given to every classifier.")


@dataclass(frozen=True, eq=False)
class Prediction(OfTrait):
    settings: PredictionSettings
    offered: int
    performance: pd.DataFrame
    """input, patients (cross-validated or held out), auroc, aupr, prevalence."""
    predictions: pd.DataFrame
    """sample, patients, case, stratum, and a column of probabilities for each input."""
    kept: pd.DataFrame
    """`feature` (-1 for a covariate), its `name`, and its `weight` per standard deviation."""

    @property
    def conditions(self) -> list[str]:
        """What was made of the study's design. The AUROC does not compare within a pair."""
        if self.settings.circular:
            return [CIRCULAR]
        sentences = replace(self.adjustment, pairs=0).sentences
        if pairs := self.adjustment.pairs:
            sentences.append(f"Each patient in both groups was kept in one fold (n = {pairs:,}).")
        return sentences

    @cached_property
    def tested(self) -> pd.DataFrame:
        """`performance`, with each AUROC's `lower`, `upper` and `p_value`. Circular groups have no p."""
        tests = [
            auroc_test(row.auroc, *self._labels(row.patients), INFLATION[row.patients])
            for row in self.performance.itertuples()
        ]
        table = self.performance.join(pd.DataFrame(tests, columns=["lower", "upper", "p_value"]))
        return table.assign(p_value=np.nan) if self.settings.circular else table

    def curve(self, name: str, patients: str) -> pd.DataFrame:
        """input, threshold, recall, false_positive_rate and precision, from the highest score down."""
        is_case, strata = self._labels(patients)
        own = self.predictions.loc[self.predictions["patients"] == patients, name].to_numpy()
        scores, weights = pooled_strata(own, is_case, strata)
        table = pd.DataFrame({"cases": weights * is_case, "controls": weights * ~is_case})[weights > 0]
        counts = table.groupby(scores[weights > 0]).sum()[::-1].cumsum()
        cases, controls = counts.to_numpy().T
        rates = {"recall": cases / cases[-1], "false_positive_rate": controls / controls[-1]}
        return pd.DataFrame(
            {"input": name, "threshold": counts.index, **rates, "precision": cases / (cases + controls)}
        )

    def _labels(self, patients: str) -> tuple[Array, Array]:
        own = self.predictions[self.predictions["patients"] == patients]
        return own["case"].to_numpy(), np.asarray(own.get("stratum", np.zeros(len(own), int)))

    @property
    def verdict(self) -> Verdict:
        """Of the features in cross-validation. The patients who were held out are too few to decide by."""
        return Verdict.of(self.tested["p_value"].iloc[0], self.adjustment, self.settings.circular)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"performance": self.tested, "predictions": self.predictions}

    def summary(self) -> dict[str, Any]:
        counts = {"offered": self.offered, "kept": len(self.kept)}
        return {**self.tested.to_dict("records")[0], "verdict": self.verdict, **counts}

    def methods_paragraph(self) -> str:
        covariates = f", with {listed(self.settings.covariates, 20)}" if self.settings.covariates else ""
        return (
            f"Elastic-net logistic regression classified {self.counts[0]:,} {self.names[0]} vs "
            f"{self.counts[1]:,} {self.names[1]} training patients by {self.offered:,} standardised "
            f"features{covariates}. It was evaluated by {FOLDS}-fold cross-validation, with the penalty "
            "chosen inside each fold, and on the patients that the sweep held out. So were the raw genes, "
            "and the features each permuted. AUROCs have Newcombe’s 95% score intervals, with the variance "
            f"doubled in cross-validation. {' '.join(self.conditions)}"
        ).strip()


def prediction_variables(samples: pd.DataFrame, settings: PredictionSettings) -> list[str]:
    covariates = [str(variables.variable(samples, name).name) for name in settings.covariates]
    return [*trait_variables(samples, settings), *covariates]


def source_rows(sweep: SweepResult, source: str, spec: Spec) -> Array:
    if source == "all":
        return np.arange(len(sweep.features))
    specs = {
        "model": [spec],
        "seeds": [other for other in sweep.specs if other == spec._replace(seed=other.seed)],
        "algorithms": [Spec(name, spec.k) for name in ALGORITHMS],
    }[source]
    return np.concatenate([sweep.rows(each) for each in specs or [spec]])


def predict(
    sweep: SweepResult, cohort: Cohort, settings: PredictionSettings, progress: Progress = silent
) -> Prediction:
    """Nested cross-validation of an elastic net on each of `INPUTS`, and its test on held-out patients."""
    if settings.by in settings.covariates:
        raise Refusal(f"“{settings.by}” is what is predicted, so it cannot be a covariate.")
    known = cohort.samples[list(settings.covariates)].notna().all(axis=1).to_numpy()
    parts = trait_contrasts(cohort.samples, sweep.design.held_out, settings, FEWEST_A_SIDE, known)
    (training, held_out), rows = parts, source_rows(sweep, settings.source, settings.spec)
    table = pd.DataFrame(
        {
            "sample": cohort.samples.index[np.r_[training.first_samples, held_out.first_samples]],
            "patients": np.repeat([CROSS_VALIDATED, HELD_OUT], [sum(part.sizes) for part in parts]),
            "case": np.r_[training.is_case, held_out.is_case],
            "stratum": np.r_[training.stratum, held_out.stratum],
        }
    )

    def prepared(values: Array) -> Array:
        """Less each stratum's mean, which leaves a linear classifier no batch to learn."""
        means, strata = np.hstack([part.means(values) for part in parts]), table["stratum"].to_numpy()
        return centred_within(means, strata) if strata.any() else means

    covariates, features = _columns(cohort.samples, settings.covariates), prepared(sweep.scores(rows))
    inputs = {
        "features": features,
        "genes": prepared(sweep.design.scaled_cohort(cohort).T),
        "permuted": np.random.default_rng(settings.seed).permuted(features, axis=1),
    } | ({"covariates": features[:0]} if covariates.shape[1] else {})

    weights = {}
    for position, (name, values) in enumerate(inputs.items()):
        progress(position / len(inputs), f"Cross-validating: {INPUTS[name].lower()}")
        stacked = np.vstack([values, prepared(covariates.to_numpy().T)], dtype=np.float32)
        table[name], weights[name] = _cross_validated(stacked, training, settings.seed)
    performance = [
        (name, kind, *_areas(own[name].to_numpy(), own["case"].to_numpy(), own["stratum"].to_numpy()))
        for kind, own in table.groupby("patients")
        if kind == CROSS_VALIDATED or held_out.matches >= FEWEST_HELD_OUT
        for name in inputs
    ]
    kept = np.flatnonzero(weights["features"])
    feature = np.append(rows, [-1] * covariates.shape[1]).astype(int)[kept]
    kept_covariates = covariates.columns[kept[feature < 0] - len(rows)]
    names = [*map(sweep.feature_title, feature[feature >= 0]), *kept_covariates]
    kept_table = pd.DataFrame({"feature": feature, "name": names, "weight": weights["features"][kept]})
    return Prediction(
        settings=settings,
        names=training.names,
        counts=(*training.sizes, *held_out.sizes),
        offered=len(rows),
        performance=pd.DataFrame(performance, columns=["input", "patients", "auroc", "aupr", "prevalence"]),
        predictions=table,
        kept=kept_table.sort_values("weight", key=np.abs, ascending=False, ignore_index=True),
        adjustment=training.adjustment,
    )


def _areas(probabilities: Array, is_case: Array, strata: Array) -> tuple[float, float, float]:
    from sklearn.metrics import average_precision_score

    scores, weights = pooled_strata(probabilities, is_case, strata)
    precision = average_precision_score(is_case, scores, sample_weight=weights)
    return float(auroc(probabilities, is_case, strata)), precision, is_case.mean()


def _columns(samples: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    """Measurements as they are, and a column for every group, so that the penalty favours none."""
    if not names:
        return samples[[]].astype(float)
    measured = variables.measurements(samples)
    terms = {name: samples[name] if name in measured else variables.groups(samples, name) for name in names}
    matrix = model_matrix(terms, reduced=False)
    return matrix.set_axis([f"{name}: {group}" if group else name for name, group in matrix], axis=1)


def _cross_validated(values: Array, training: Contrast, seed: int) -> tuple[Array, Array]:
    """Each patient's probability from a classifier that never saw them, and the last classifier's weights."""
    n, is_case, patient = len(training.is_case), training.is_case, training.patient
    spread = values[:, :n].std(axis=1, keepdims=True)
    values = (values - values[:, :n].mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, np.inf)
    logits = np.zeros(values.shape[1])
    for seen, unseen in [*_folds(is_case, patient, FOLDS, seed), (np.arange(n), np.arange(n, len(logits)))]:
        weights, intercept = _tuned_fit(values.take(seen, axis=1), is_case[seen], patient[seen], seed)
        # Folds differ a little in their share of cases, which alone would order the pooled patients.
        prior = logit(is_case.mean()) - logit(is_case[seen].mean())
        logits[unseen] = weights @ values[:, unseen] + intercept + prior
    return expit(logits).round(6), weights


def _tuned_fit(values: Array, is_case: Array, patient: Array, seed: int) -> tuple[Array, float]:
    """With the penalty of the best cross-validated AUROC, the strongest among equals."""
    areas = np.zeros(len(PENALTIES))
    for seen, unseen in _folds(is_case, patient, INNER_FOLDS, seed):
        fits, rest = elastic_net.path(values.take(seen, axis=1), is_case[seen], PENALTIES), values[:, unseen]
        areas += np.nan_to_num(auroc(np.array([weights @ rest for weights, _ in fits]), is_case[unseen]))
    return list(elastic_net.path(values, is_case, PENALTIES[: areas.argmax() + 1]))[-1]


def _folds(is_case: Array, patient: Array, count: int, seed: int) -> list[tuple[Array, Array]]:
    return splits(assign_folds(patient, count, np.random.default_rng(seed), is_case))
