"""What every model of a sweep shares: the held-out samples, the genes and their scaling."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Stored, variables
from exprism.analysis.core.describing import main_grouping
from exprism.analysis.core.specimens import patient_codes, patient_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IDENTITY, species_of
from exprism.analysis.genes.species import CODING, catalogue
from exprism.analysis.preprocess.expression import log_expression, preprocessed
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.preprocess.scale import Scale
from exprism.analysis.stats.splitting import draw_systematically
from exprism.analysis.sweep.settings import SweepSettings

HELD_OUT_SHARE = 0.1
FEWEST_HELD_OUT = 3
FEWEST_SAMPLES = 12
FEWEST_GENES = 50
SAMPLES_PER_FEATURE = 2
"""With fewer, the features of a model each describe one sample."""


@dataclass(frozen=True, eq=False)
class Design(Stored):
    held_out: Array
    """A flag per sample of the cohort."""
    strata: str
    genes: pd.DataFrame
    """`IDENTITY`, `row` in the cohort, and the `low`, `range`, `mean` and `sd` of its training logs."""
    coding_only: bool
    scale: Scale = field(default_factory=Scale)
    """That of its logs, onto which other samples are brought."""

    @property
    def training(self) -> Array:
        return ~self.held_out

    @property
    def means(self) -> Array:
        """Of the scaled training samples."""
        return np.asarray((self.genes["mean"] - self.genes["low"]) / self.genes["range"], np.float32)

    @property
    def largest_k(self) -> int:
        return min(int(self.training.sum()), len(self.genes)) // SAMPLES_PER_FEATURE

    def scaled(self, logs: Array) -> Array:
        """Samples x genes within [0, 1], from logs of its genes x samples. A gap takes the gene's mean."""
        values = np.ascontiguousarray(logs.T, np.float32) - self.genes["low"].to_numpy(np.float32)
        values /= self.genes["range"].to_numpy(np.float32)
        np.copyto(values, self.means, where=np.isnan(values))
        return np.clip(values, 0, 1, out=values)

    def scaled_cohort(self, cohort: Cohort) -> Array:
        return self.scaled(self.scale.factors(cohort).logs(cohort.values[self.genes["row"].to_numpy()]))


def check(cohort: Cohort) -> None:
    cohort.require("A sweep", FEWEST_SAMPLES, FEWEST_GENES)


def used_variables(samples: pd.DataFrame, settings: SweepSettings) -> list[str]:
    return [*filter(None, [_strata(samples, settings)]), *patient_variables(samples)]


def _strata(samples: pd.DataFrame, settings: SweepSettings) -> str:
    if settings.strata:
        if variables.is_measurement(variables.variable(samples, settings.strata)):
            raise Refusal(f"“{settings.strata}” holds measurements. Stratify by a variable of groups.")
        return settings.strata
    return main_grouping(samples) or ""


def plan(cohort: Cohort, settings: SweepSettings) -> Design:
    """Holds out patients, then picks genes by mean absolute deviation in the rest (Way et al. 2020)."""
    strata = _strata(cohort.samples, settings)
    groups = pd.factorize(cohort.samples[strata])[0] if strata else np.zeros(cohort.n_samples, int)
    patients, rng = patient_codes(cohort.samples), np.random.default_rng(settings.seed)
    held_out = draw_systematically(patients, HELD_OUT_SHARE, rng, FEWEST_HELD_OUT, groups)
    if not held_out.any() or (~held_out).sum() < FEWEST_SAMPLES // 2:
        raise Refusal("The samples come from too few patients to hold some patients out.")
    genes = cohort.genes[IDENTITY].assign(row=range(cohort.n_genes)).reset_index(drop=True)
    training = cohort.select(np.flatnonzero(~held_out))
    usable = usable_rows(training)
    spreads = _spreads(log_expression(training, usable)).set_axis(usable)
    genes = genes.join(spreads).query("range > 1e-6")
    if len(genes) < FEWEST_GENES:
        raise Refusal(f"A sweep needs {FEWEST_GENES} measured genes that vary. This cohort has {len(genes)}.")
    coding = genes[genes["symbol"].map(catalogue(species_of(genes)).table["type"]) == CODING]
    coding_only = len(coding) >= settings.genes
    chosen = (coding if coding_only else genes).nlargest(settings.genes, "deviation").sort_index()
    chosen = chosen.drop(columns="deviation").reset_index(drop=True)
    return Design(held_out, strata, chosen, coding_only, preprocessed(training).scale)


def _spreads(logs: Array) -> pd.DataFrame:
    table = np.empty((len(logs), 5))
    for start in range(0, len(logs), 2048):
        block = logs[start : start + 2048]
        low, mean = np.nanmin(block, axis=1), np.asarray(np.nanmean(block, axis=1, dtype=np.float64))
        away = np.abs(block - mean[:, None].astype(np.float32))
        spreads = np.sqrt(np.nanmean(away**2, axis=1)), np.nanmean(away, axis=1)
        table[start : start + 2048] = np.column_stack([low, np.nanmax(block, axis=1) - low, mean, *spreads])
    return pd.DataFrame(table, columns=["low", "range", "mean", "sd", "deviation"])
