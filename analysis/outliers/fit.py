"""Finding a cohort's outliers."""

from itertools import islice

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.core.roles import role
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Application, Method, Progress, silent, usual_memory
from exprism.analysis.outliers import verdict
from exprism.analysis.outliers.abeille.caller import Abeille
from exprism.analysis.outliers.abeille.trees import isolation_forest
from exprism.analysis.outliers.callers import fit_caller, fit_seconds
from exprism.analysis.outliers.candidates import CANDIDATES, OTHER_CALLS
from exprism.analysis.outliers.checks import HELD_OUT, PLANTED
from exprism.analysis.outliers.counts import GAPS, LEAST_MEAN_COUNT, choose_genes, require_counts, tested_rows
from exprism.analysis.outliers.new import NewOutliers
from exprism.analysis.outliers.related import (
    family_variables,
    outside_batches,
    recorded_batches,
    recorded_families,
)
from exprism.analysis.outliers.result import OutlierResult
from exprism.analysis.outliers.ridge.caller import Ridge
from exprism.analysis.outliers.scorer import FrozenCaller
from exprism.analysis.outliers.settings import ENOUGH_SAMPLES, FEWEST_GENES, FEWEST_SAMPLES, OutlierSettings
from exprism.analysis.outliers.switched_on import Background, no_calls
from exprism.analysis.preprocess.expression import complete_values
from exprism.analysis.preprocess.flaws import require_reads
from exprism.analysis.util.wording import counted


def check(cohort: Cohort) -> None:
    require_counts(cohort)
    if (unrelated := len(np.unique(recorded_families(cohort.samples)))) < FEWEST_SAMPLES:
        of = f" from {unrelated} patients or families" if unrelated < cohort.n_samples else ""
        raise Refusal(
            f"This cohort has {counted(cohort.n_samples, 'sample')}{of}, too few to estimate a gene’s "
            f"normal range. Large outliers need {FEWEST_SAMPLES} unrelated samples, and {ENOUGH_SAMPLES} or "
            "more are recommended. Upload these as new samples of a larger cohort of the same tissue."
        )
    require_reads(cohort)
    genes = choose_genes(cohort)
    if len(tested := tested_rows(genes)) < FEWEST_GENES:
        gaps = int((genes["left_out"] == GAPS).sum())
        raise Refusal(
            f"Each gene is predicted from the others, which takes {FEWEST_GENES} with a mean count of "
            f"{LEAST_MEAN_COUNT} and reads in nearly all samples. This cohort has {len(tested)}."
            + (
                f" Another {gaps:,} have missing values: leave out the samples that lack them."
                if gaps
                else ""
            )
        )
    varying = (row for row in tested if np.nanmax(cohort.values[row]) > np.nanmin(cohort.values[row]))
    if len(list(islice(varying, FEWEST_GENES))) < FEWEST_GENES:
        raise Refusal("Almost no gene differs between these samples. Check that they are not copies.")


def fit(cohort: Cohort, settings: OutlierSettings, progress: Progress = silent) -> OutlierResult:
    """Fits a caller to the well-expressed genes, tests the weak ones for switching on, and judges samples."""
    check(cohort)
    genes = choose_genes(cohort, every=settings.published)
    caller = fit_caller(
        complete_values(cohort, tested_rows(genes)),
        recorded_families(cohort.samples),
        settings,
        lambda done, step: progress(0.9 * done, step),
        batches=recorded_batches(cohort.samples),
    )
    progress(0.9, "Calling outliers")
    gaps = np.isnan(cohort.values)[tested_rows(genes)]
    cells, aberrant = caller.cells, caller.calls() & ~gaps
    background = None if settings.published else Background.fit(cohort, genes, cells.sizes, caller.families)
    on = background.calls(cohort.values, cells.sizes, settings) if background else no_calls()
    on = outside_batches(on, caller.batches, caller.families)
    calls = aberrant.sum(axis=0) + np.bincount(on["column"], minlength=cohort.n_samples)
    findings = [
        verdict.of_fit(*each, len(aberrant), new=False) for each in zip(cells.noise, calls, strict=True)
    ]
    samples = pd.DataFrame(findings, columns=["verdict", "reason"])
    samples.insert(0, "sample", cohort.samples.index.to_numpy())
    result = OutlierResult(
        settings=settings,
        genes=genes,
        samples=samples.assign(
            calls=calls, noise=cells.noise, size_factor=cells.sizes, family=caller.families
        ),
        called=np.array(aberrant.nonzero()),
        gaps=np.array(gaps.nonzero()),
        switched_on=on,
        background=background,
        forest=isolation_forest(cells.divergence, cells.delta, settings.seed),
        ridge=caller if isinstance(caller, Ridge) else None,
        abeille=caller if isinstance(caller, Abeille) else None,
    )
    vars(result)["cells"] = cells
    return result


def _memory(cohort: Cohort, settings: OutlierSettings) -> float:
    further_copies = 0 if settings.method == "ridge" else 4
    return usual_memory(cohort) + 4 * further_copies * cohort.values.size + 24 * cohort.n_samples**2


OUTLIERS = Method(
    name="outliers",
    title="Aberrant expression",
    version=6,
    settings=OutlierSettings,
    result=OutlierResult,
    fit=fit,
    suits="cohorts",
    check=check,
    seconds=lambda cohort, settings: 2 + fit_seconds(cohort.n_genes, cohort.n_samples, settings),
    variables=lambda samples, settings: [*family_variables(samples), *filter(None, [role(samples, "batch")])],
    memory=_memory,
    follow_ups=(PLANTED, HELD_OUT, CANDIDATES, OTHER_CALLS),
    application=Application(NewOutliers),
    required={"method": "ridge"},
    scorer=FrozenCaller,
)
