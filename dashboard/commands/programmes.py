"""A cohort's programmes, with their links to its sample variables."""

from pathlib import Path
from typing import Any

import click

from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.programmes import KNOWN, PROGRAMMES, KnownSettings, Programmes, traits
from exprism.analysis.workspace.storage.cohorts import provenance
from exprism.analysis.workspace.tasks import Fit, Follow
from exprism.dashboard.commands.common import named_collection, open_cohort, out_option, run, write_output
from exprism.dashboard.commands.fitting import options_for


@click.command()
@click.argument("name")
@click.option(
    "--sets", default="", help=f"Score known sets instead: a GMT file, or {', '.join(COLLECTIONS)}."
)
@out_option
def programmes(name: str, sets: str, out: Path, **options: Any) -> None:
    """The named gene programmes of the cohort NAME: their genes, scores and associations."""
    settings = PROGRAMMES.settings.parse(options)
    store, record = open_cohort(name)
    known = KnownSettings(sets=named_collection(store, sets)) if sets else None
    key = run(store, Fit.of(PROGRAMMES, record, settings))
    result = store.jobs.result(run(store, Follow.of(KNOWN, record, key, known)) if known else key, Programmes)
    about = {
        "settings": settings.model_dump() | {"sets": sets},
        "seed": settings.seed,
        "run": key,
        "methods": f"{result.methods_paragraph()} {traits.METHODS}",
    }
    tables = result.tables() | result.trait_tables(store.cohorts.load(record.id))
    write_output(out, tables, result.summary() | about | provenance(record), {"programmes.gmt": result.gmt()})


programmes.params += options_for(PROGRAMMES.settings)
