"""A gene list as a fitted Cox signature, judged on held-out patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.core.strata import shuffles
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.resolver import find
from exprism.analysis.method import Method, Progress, Result, silent
from exprism.analysis.method.settings import INTERNAL
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.signature.risk import Risk
from exprism.analysis.survival import permutation
from exprism.analysis.survival.comparison import Comparison
from exprism.analysis.survival.expression import (
    RANDOM_SIGNATURES,
    gene_flags,
    random_signatures,
    standardised,
)
from exprism.analysis.survival.held_out import FOLDS, PENALTY, CoxCrossValidation, compare_held_out
from exprism.analysis.survival.judging import Tried
from exprism.analysis.survival.outcome import OutcomeSettings
from exprism.analysis.survival.patients import FEWEST_EVENTS, outcome_variables, select_patients
from exprism.analysis.util.compiling import tells_of_compiling
from exprism.analysis.util.output import without_nan
from exprism.analysis.util.wording import counted, listed

MOST_GENES = 100
PICKED_HERE = (
    "These genes were picked from results on these same patients, so a test here would be circular and its p "
    "too small. Test them in another cohort, with Validate."
)
AS_A_MEAN = f"With over {MOST_GENES} genes no weights are fitted: the score is their mean z-score."


class SignatureSettings(OutcomeSettings):
    genes: tuple[str, ...] = Field(
        (), title="Genes", description=f"The signature's symbols or identifiers, {MOST_GENES} at most."
    )
    permutations: int = Field(
        permutation.PERMUTATIONS,
        ge=99,
        le=9999,
        title="Permutations",
        description="How often to repeat the whole fit on permuted survival. 999 allows a p down to 0.001.",
    )
    picked_from: tuple[str, ...] = Field((), title="Picked from", json_schema_extra=INTERNAL)
    """As in the saved list that the genes come from."""
    circular: bool = Field(False, title="Picked in these patients", json_schema_extra=INTERNAL)
    """Then only the weights may be used, in other patients."""

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A signature of typed genes keeps its key."""
        unset = [name for name in ("picked_from", "circular") if not getattr(self, name)]
        return {name: value for name, value in dump(self).items() if name not in unset}


@dataclass(frozen=True, eq=False)
class SignatureResult(Result):
    settings: SignatureSettings
    units: Units
    comparison: Comparison
    """Of held-out groups, with the permutation p."""
    genes: pd.DataFrame
    """gene, symbol, coefficient: the log hazard ratio per standard deviation, fitted to all patients."""
    unknown: tuple[str, ...]
    statistic: float
    """The signed log-rank z of the held-out groups. It does not follow the normal law."""
    random: Array
    """The same of random signatures of this size. Empty if the cohort has too few genes."""

    @property
    def percentile(self) -> float:
        return permutation.percentile(self.statistic, self.random)

    def tried_signatures(self, cohort: Cohort) -> Iterator[Tried]:
        rows = pd.Index(cohort.genes["gene"]).get_indexer(self.genes["gene"])
        if not self.settings.circular:
            yield Tried(self.comparison.p_value, rows, self.comparison)

    def tables(self) -> dict[str, pd.DataFrame]:
        random = pd.DataFrame({"statistic": self.random})
        return self.comparison.tables() | {"genes": self.genes, "random_signatures": random}

    def summary(self) -> dict[str, Any]:
        return self.comparison.summary() | {
            "genes": len(self.genes),
            "unknown": list(self.unknown),
            "statistic": self.statistic,
            "percentile": without_nan(self.percentile),
        }

    def methods_paragraph(self) -> str:
        random = f" It was also ranked among {len(self.random):,} random signatures of its size."
        return (
            f"{self.preprocessing} A ridge Cox model (penalty {PENALTY:g}) of "
            f"{counted(len(self.genes), 'gene')}, as standardised {log_label(self.units)}, was "
            f"cross-validated in {FOLDS} folds. A held-out patient was called high risk above the median of "
            "the training patients. The whole procedure was repeated on each permutation of "
            f"survival.{random if len(self.random) else ''} {self.comparison.methods_paragraph()}"
        ).lstrip()


@tells_of_compiling
def fit(cohort: Cohort, settings: SignatureSettings, progress: Progress = silent) -> SignatureResult:
    """The log-rank z of cross-validated risk groups, against permuted survival and random signatures."""
    found, unknown = find(cohort.genes, settings.genes)
    if not settings.genes:
        raise Refusal("Name at least one gene.")
    if not found:
        raise Refusal(f"The cohort has none of these genes: {listed(unknown)}.")
    if len(found) > MOST_GENES:
        raise Refusal(
            f"A fitted signature can have {MOST_GENES} genes at most, and this has {len(found):,}. "
            "Shorten the list, or score it as a gene set."
        )
    patients = select_patients(cohort.samples, settings)
    fold_rng, shuffle_rng, gene_rng = np.random.default_rng(settings.seed).spawn(3)
    validation = CoxCrossValidation(patients, fold_rng)

    usable, expressed = gene_flags(cohort, patients)
    rows = np.array([row for row in found if usable[row]], int)
    unusable = identifiers.labels(cohort.genes).iloc[[row for row in found if not usable[row]]]
    if not len(rows):
        raise Refusal(f"These genes do not vary among the patients, or lack values: {listed(unusable)}.")
    remarks = (
        [f"Left out for not varying or for lacking values: {listed(unusable)}."] if len(unusable) else []
    )
    if patients.events < 5 * len(rows):
        remarks.append(
            "With under 5 events per gene the coefficients are unstable, though the p is still valid."
        )

    progress(0.02, "Fitting the signature")
    x, size = standardised(cohort, patients, rows), [len(rows)]
    scores = validation.scores(x, size)
    statistic = float(validation.z(scores)[0])
    rounds = settings.permutations + RANDOM_SIGNATURES
    orders = shuffles(validation.n, settings.permutations, shuffle_rng, patients.strata)
    null = validation.z_of_each(
        (x.take(order, axis=1) for order in orders),
        size,
        lambda done: progress(0.05 + 0.9 * done / rounds, "Refitting on permuted survival"),
    )
    random = validation.z_of_each(
        random_signatures(cohort, patients, expressed, len(rows), gene_rng),
        size,
        lambda done: progress(0.05 + 0.9 * (settings.permutations + done) / rounds, "Trying random genes"),
    )
    if not len(random):
        remarks.append("The cohort has too few expressed genes to draw random signatures from.")
    genes = cohort.genes.iloc[rows][["gene", "symbol"]].reset_index(drop=True)
    return SignatureResult(
        settings=settings,
        units=cohort.units,
        comparison=compare_held_out(patients, scores[0], null[:, 0], statistic, remarks),
        genes=genes.assign(coefficient=validation.coefficients(x, size)[0]),
        unknown=tuple(unknown),
        statistic=statistic,
        random=random[:, 0],
        preprocessing=described(cohort),
    )


def _check(cohort: Cohort) -> None:
    """Whether there is an outcome depends on the settings, so `fit` sees to that."""
    if cohort.n_samples < FEWEST_EVENTS:
        raise Refusal(
            f"A survival signature needs at least {FEWEST_EVENTS} patients with an event. "
            f"This cohort has {counted(cohort.n_samples, 'sample')}."
        )


def _seconds(cohort: Cohort, settings: SignatureSettings) -> float:
    per_round = 5e-4 + cohort.n_samples * (min(len(settings.genes), MOST_GENES) + 10) ** 2 * 2.5e-9
    return 3 + (settings.permutations + RANDOM_SIGNATURES) * per_round


SIGNATURE = Method(
    name="signature",
    title="Survival signature",
    version=4,
    settings=SignatureSettings,
    result=SignatureResult,
    fit=fit,
    check=_check,
    seconds=_seconds,
    variables=outcome_variables,
    usual=None,
    scorer=Risk,
)
