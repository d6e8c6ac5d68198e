"""Validating a cohort's or a reference's findings in other stored cohorts."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.typed import split_names
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.signature import SIGNATURE, SignatureResult, SignatureSettings
from exprism.analysis.som import CLASSIFIER, SOM, Projection
from exprism.analysis.validation import Discovery, Offered, Outcome, Validation
from exprism.analysis.validation.choosing import WEIGHTS, chosen_signature
from exprism.analysis.workspace import examples, references, validating
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow, ProjectCohort
from exprism.dashboard.commands.common import open_cohort, out_option, run, write_output
from exprism.dashboard.commands.gene_lists import gene_list_option, given_genes


@click.command()
@click.argument("name")
@click.option(
    "--in", "others", required=True, multiple=True, metavar="OTHER", help="A stored cohort. May be repeated."
)
@click.option("--genes", default="", metavar="A,B,...", help="A signature.  [default: the newest, if any]")
@gene_list_option
@click.option(
    "--weights",
    type=click.Choice(list(WEIGHTS)),
    help="Of the genes: fitted to the discovery's survival, or a plain mean of z-scores.  [default: fitted, "
    "where they can be]",
)
@click.option("--predict", metavar="VARIABLE", help="The groups to predict.  [default: the main ones]")
@click.option("--version", type=int, help="Take this version of the reference NAME, and not the cohort.")
@out_option
def validate(
    name: str,
    others: tuple[str, ...],
    genes: str,
    gene_list: str | None,
    weights: str | None,
    predict: str | None,
    version: int | None,
    out: Path,
) -> None:
    """Whether the programmes, groups and signature of the cohort or reference NAME hold in other cohorts."""
    store = Workspace().store()
    records = list({record.id: record for record in (open_cohort(other)[1] for other in others)}.values())
    key, source = _discovery(store, name, version, predict)
    discovery = Discovery(store.for_scoring(key)[1], store.cohorts.load(source.id) if source else None)
    if predict and discovery.classifier.variable != predict:
        raise Refusal(
            f"{discovery.name} predicts “{discovery.classifier.variable}”, and a reference is never refitted."
        )

    def fit(settings: SignatureSettings) -> SignatureResult:
        assert source
        return store.jobs.result(run(store, Fit.of(SIGNATURE, source, settings)), SignatureResult)

    first, sources = store.cohorts.load(records[0].id).uncorrected, partial(validating.cohorts_with, store)
    known = (discovery.cohort or first).genes
    names, picked_from = given_genes(
        store, split_names(genes), gene_list, lambda saved: saved.placed_in(known)
    )
    newest = validating.newest_settings(store, source, SIGNATURE)
    signature = chosen_signature(discovery, names, weights or "", fit, newest, first, picked_from, sources)
    outcome = Outcome(Validation.of(discovery, [_offered(store, key, each) for each in records]), signature)
    click.echo("\n".join(outcome.lines()))
    settings = {"settings": {"genes": names, "weights": weights, "predict": predict}}
    write_output(out, outcome.tables(), outcome.summary() | settings)


def _discovery(
    store: Store, name: str, version: int | None, predict: str | None
) -> tuple[str, CohortRecord | None]:
    """The key of its models, and the cohort that they were fitted to."""
    examples.finish_reference(store, name)
    try:
        if version is None:
            record = open_cohort(name)[1]
            return _models(store, record, predict), record
    except NotFound:
        if not any(
            card.label.name.casefold() == name.strip().casefold() for card in references.usable(store)
        ):
            raise
    key = references.named(store, name, version).key
    return key, validating.source_of(store, key)


def _models(store: Store, record: CohortRecord, predict: str | None) -> str:
    store.cohorts.load(record.id).require_fit_for_new_samples()
    steps, fits = Analysis(store, record).steps, {}
    for method in (SOM, PROGRAMMES):
        if request := steps[method.name].request:
            fits[method.name] = run(store, request)
        elif method is SOM:
            raise Refusal(steps[method.name].obstacle)
    if predict:
        settings = CLASSIFIER.settings(by=predict)
        fits[CLASSIFIER.name] = run(store, Follow.of(CLASSIFIER, record, fits[SOM.name], settings))
    elif (step := steps.get(CLASSIFIER.name)) and step.request:
        with suppress(Refusal):  # Its groups are too small.
            fits[CLASSIFIER.name] = run(store, step.request)
    return run(store, validating.models_of(store, record, fits))


def _offered(store: Store, key: str, record: CohortRecord) -> Offered:
    projection: Projection | str
    try:
        projection = store.jobs.result(run(store, ProjectCohort(cohort=record.id, reference=key)), Projection)
    except Refusal as refusal:
        projection = str(refusal)
    return Offered(record.name, store.cohorts.load(record.id).uncorrected, projection)
