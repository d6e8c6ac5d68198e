"""Labelling a cohort's latent features with gene sets."""

from pathlib import Path
from typing import Any

import click

from exprism.analysis.core.describing import main_grouping
from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.sweep import COVERAGE, SWEEP, Coverage, CoverageSettings, SweepResult
from exprism.analysis.workspace.storage.cohorts import provenance
from exprism.analysis.workspace.tasks import Fit, Follow
from exprism.dashboard.commands.common import named_collection, open_cohort, out_option, run, write_output
from exprism.dashboard.commands.fitting import options_for


@click.command()
@click.argument("name")
@click.option(
    "--sets", default="hallmark", show_default=True, help=f"A GMT file, or: {', '.join(COLLECTIONS)}."
)
@out_option
def coverage(name: str, sets: str, null: str, out: Path, **options: Any) -> None:
    """Gene-set coverage of the latent sweep of the cohort NAME, which is run first if need be."""
    settings = SWEEP.settings.parse(options)
    store, record = open_cohort(name)
    collection = named_collection(store, sets)
    labelling = CoverageSettings.parse({"sets": collection, "null": null})
    key = run(store, Fit.of(SWEEP, record, settings))
    sweep = store.jobs.result(key, SweepResult)
    result = store.jobs.result(run(store, Follow.of(COVERAGE, record, key, labelling)), Coverage)
    features = result.labels.assign(top_genes=sweep.leading_genes(slice(None), sweep.top_genes.shape[1]))
    samples = store.cohorts.load(record.id).samples
    captured, test = result.with_samples(samples, main_grouping(samples))
    tables = result.tables() | {"features": features}
    tables["sets"] = tables["sets"].join(captured[["high_in", "highest_samples"]])
    about = {
        "settings": settings.model_dump() | {"sets": sets, "null": null},
        "seed": settings.seed,
        "remarks": list(filter(None, [store.collections.get(collection).untested(result.sets["set"])])),
        "methods": f"{sweep.methods_paragraph()} {result.methods_paragraph()} {test}".strip(),
    }
    write_output(out, tables, result.summary() | about | provenance(record))


coverage.params += [option for option in options_for(CoverageSettings) if option.name == "null"]
coverage.params += options_for(SWEEP.settings)
