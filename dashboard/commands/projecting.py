"""Projecting new samples onto a cohort's map."""

from pathlib import Path
from typing import Any

import click

from exprism.analysis.core import Units
from exprism.analysis.core.describing import groups_of_interest
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import species_of
from exprism.analysis.genes.tissue import OTHER
from exprism.analysis.outliers import OUTLIERS, NewOutliers
from exprism.analysis.outliers.counts import require_counts
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.readers import Reading
from exprism.analysis.reference import SampleReport
from exprism.analysis.som import CLASSIFIER, SOM, SUPSOM, Projection, SomResult
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord, provenance
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Apply, Fit, Follow, Report
from exprism.dashboard.commands.common import (
    file_options,
    open_cohort,
    out_option,
    read_files,
    receipt_lines,
    run,
    write_output,
)
from exprism.dashboard.commands.references import candidates, candidates_options, report_files


@click.command()
@click.argument("name")
@file_options
@click.option("--method", type=click.Choice(["exsom", "supsom"]), default="exsom", show_default=True)
@click.option(
    "--predict", metavar="VARIABLE", help="The groups to predict.  [default: the cohort's main ones]"
)
@click.option("--centre", is_flag=True, help="Centre a batch from another platform on its own mean.")
@candidates_options
@out_option
def project(
    name: str,
    method: str,
    predict: str | None,
    centre: bool,
    genes: str,
    gene_list: str | None,
    out: Path,
    **files: Any,
) -> None:
    """Place the samples of FILES on the newest map of the cohort NAME, training one if it has none.

    Read counts are also searched for aberrant genes.
    """
    store, record = open_cohort(name)
    (cohort := store.cohorts.load(record.id)).require_fit_for_new_samples()
    samples = cohort.samples
    variable = predict or next(iter(groups_of_interest(samples)), None)
    wanted = candidates(store, species_of(cohort.genes), genes, gene_list)
    reading_key, reading = read_files(store, record.id, **files)
    maps = [job for job in store.fits(record.id, SOM) if job.state is State.DONE]
    # The newest map itself, unless it is outdated and so is trained again with its settings.
    map_key = run(store, maps[0].request_as(Fit).today(store.context)[0] if maps else Fit.of(SOM, record))
    classifier = variable and _classifier(store, record, map_key, variable, required=bool(predict))
    supsom = method == "supsom" and run(store, Follow.of(SUPSOM, record, map_key))
    request = Apply(
        cohort=record.id,
        fit=map_key,
        reading=reading_key,
        follow_ups={"classifier": classifier, "supsom": supsom},
        options={"centre": centre},
    )
    projection, reference = (
        store.jobs.result(run(store, request), Projection),
        store.jobs.result(map_key, SomResult),
    )
    about = {
        "settings": {
            **reference.settings.model_dump(),
            "method": method,
            "predict": variable,
            "centre": centre,
        },
        "seed": reference.settings.seed,
        "methods": projection.methods_paragraph(),
        "input_hash": reading.cohort.expression_hash,
        "receipt": reading.summary(),
        "reference": {key: provenance(record)[key] for key in ("cohort", "input_hash")},
    }
    found, finding = _outliers(store, record, reading_key, reading)
    own = projection.tables()
    tables = {**own, **(found.tables_to_write() if found else {})}
    tables["samples"] = reference.spots().with_names(own["samples"])
    if found:
        settings = found.settings.model_dump()
        about["outliers"] = found.summary() | {"settings": settings, "methods": found.methods_paragraph()}
    models = run(store, references.as_it_stands(Analysis(store, record), request))
    report = Report(
        reference=models,
        reading=reading_key,
        projection=store.key(request),
        candidates=wanted,
    )
    made = store.jobs.result(run(store, report), SampleReport)
    tables |= {name: table for name, table in made.tables().items() if name == PROGRAMMES.name}
    click.echo("\n".join(receipt_lines(reading.receipt)))
    write_output(out, tables, projection.summary() | about, report_files(made))
    tally = [
        f"{count:,} {verdict}" for verdict, count in projection.samples["verdict"].value_counts().items()
    ]
    if doubted := int((projection.samples["tissue"] == OTHER).sum()):
        tally[-1] += f". {counted(doubted, 'sample')} may be other tissue: samples.tsv says which"
    advice = (
        ["If these samples come from another platform, try --centre."] if projection.suggest_centring else []
    )
    click.echo("\n".join([f"{', '.join(tally)}.", *advice, *finding]))


def _outliers(
    store: Store, record: CohortRecord, reading_key: str, reading: Reading
) -> tuple[NewOutliers | None, list[str]]:
    """By the default caller, with what to say of it. A cohort that cannot support it still has its map."""
    if Units.COUNTS not in (record.units, reading.receipt.units):
        return None, []
    try:
        OUTLIERS.check(store.cohorts.load(record.id))
        require_counts(reading.cohort)
        request = Apply(cohort=record.id, fit=run(store, Fit.of(OUTLIERS, record)), reading=reading_key)
        found = store.jobs.result(run(store, request), NewOutliers)
    except Refusal as refusal:
        return None, [f"No outliers are called. {refusal}"]
    lines = [f"{counted(found.n_calls, 'aberrant gene')} called."]
    if withheld := int(found.samples["calls"].isna().sum()):
        lines.append(f"Calls are withheld for {counted(withheld, 'sample')}: outlier_samples.tsv says why.")
    return found, lines


def _classifier(
    store: Store, record: CohortRecord, map_key: str, variable: str, required: bool
) -> str | None:
    try:
        return run(store, Follow.of(CLASSIFIER, record, map_key, CLASSIFIER.settings(by=variable)))
    except Refusal as refusal:
        if required:
            raise
        click.echo(f"No group is predicted. {refusal}")
        return None
