"""Importing, correcting, exporting, sharing and deleting cohorts."""

import json
from pathlib import Path
from typing import Any

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.batch_design import usual_keep
from exprism.analysis.readers import Reading, cohort_tables
from exprism.analysis.summary.annotated import to_anndata
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.sample_tables import exported_design
from exprism.analysis.workspace.storage.cohorts import provenance
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Download
from exprism.dashboard.commands.common import (
    answer_options,
    file_options,
    open_cohort,
    out_option,
    parsed_answers,
    read_files,
    receipt_lines,
    run_reading,
    write_output,
)

_json_option = click.option("--json", "as_json", is_flag=True, help="Print the import summary as JSON.")


@click.command("import")
@click.argument("name")
@file_options
@_json_option
def import_(name: str, as_json: bool, **files: Any) -> None:
    """Read expression FILES as the cohort NAME, and print the import summary.

    Archives, and tables of transcripts, probes or orthologues, may be among the FILES.
    """
    store = Workspace().store()
    store.cohorts.free_name(name)
    _keep(store, name, *read_files(store, None, **files), as_json)


@click.command()
@click.argument("study")
@click.option("--name", help="What to call the cohort.  [default: the study]")
@answer_options
@_json_option
def download(study: str, name: str | None, answers: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Fetch a TCGA STUDY, such as TCGA-BRCA, from UCSC Xena, with its survival."""
    store, request = Workspace().store(), Download.of(study, answers=parsed_answers(answers))
    name = store.cohorts.free_name(name or request.file_names(store.context))
    _keep(store, name, *run_reading(store, request, yes), as_json)


def _keep(store: Store, name: str, key: str, reading: Reading, as_json: bool) -> None:
    record = store.accept(key, name)
    if as_json:
        click.echo(json.dumps({"name": record.name, **reading.summary()}, indent=2))
    else:
        click.echo("\n".join([*receipt_lines(reading.receipt), f"Kept as {record.name}."]))


@click.command()
@click.argument("name")
@click.option("--report", is_flag=True, help="Also write report.html, of its findings and figures.")
@click.option("--h5ad", is_flag=True, help="Also write cohort.h5ad, with every method's scores.")
@out_option
def export(name: str, report: bool, h5ad: bool, out: Path) -> None:
    """Write the cohort NAME: its values as uploaded, its sample table and its design."""
    store, record = open_cohort(name)
    about = {
        "genes": record.genes,
        "samples": record.samples,
        "units": record.units,
        "settings": {},
        "seed": None,
    }
    cohort = store.cohorts.load(record.id)
    files: dict[str, Any] = {"design.json": exported_design(cohort.samples).model_dump_json(indent=2)}
    if h5ad or report:
        from exprism.dashboard.exports.cohort_report import cohort_report

        fits = Analysis(store, record).results()
        about["remarks"] = [fits.caution] if fits.caution else []
        files |= {"cohort.h5ad": to_anndata(fits).write_h5ad} if h5ad else {}
        files |= {"report.html": cohort_report(store, record)} if report else {}
    write_output(out, cohort_tables(cohort), about | provenance(record), files)


@click.command()
@click.argument("name")
@click.option("--batch", required=True, metavar="VARIABLE", help="The variable that names the batches.")
@click.option(
    "--keep",
    multiple=True,
    metavar="VARIABLE",
    help='One whose effect must stay. May be repeated; "" keeps none.  [default: the main grouping]',
)
@click.option("--name", "new_name", required=True, metavar="NEW", help="What to call the corrected cohort.")
def correct(name: str, batch: str, keep: tuple[str, ...], new_name: str) -> None:
    """Derive a cohort without a batch's effect from the cohort NAME, for maps, programmes and subtypes.

    Its differential expression is tested on the uncorrected values, with the batch in the model.
    """
    store, record = open_cohort(name)
    kept = tuple(filter(None, keep)) if keep else usual_keep(store.cohorts.load(record.id).samples, batch)
    made = store.cohorts.correct(record.id, new_name, batch, kept)
    click.echo("\n".join([made.lineage[-1], made.receipt.preprocessing, f"Kept as {made.name}."]))


@click.command()
@click.argument("name")
@click.option("--with", "users", multiple=True, metavar="USER", help="May be repeated.")
@click.option("--lab", is_flag=True, help="With every account.")
@click.option("--stop", is_flag=True, help="Make it private, and delete others' models of it.")
def share(name: str, users: tuple[str, ...], lab: bool, stop: bool) -> None:
    """Let more users read the cohort NAME and its results."""
    if bool(users or lab) == stop:
        raise Refusal("Give --with USER or --lab, or else --stop.")
    store, record = open_cohort(name)
    old = store.workspace.shares.grant(store.owner, "cohort", record.id)
    ids = [*old.users, *(store.workspace.accounts.named(user).id for user in users)]
    store.share(record.id, () if stop else ids, not stop and (lab or old.lab))
    names = ", ".join(dict.fromkeys(map(store.workspace.accounts.name_of, ids)))
    shared = f"shared with {'the lab' if lab or old.lab else names}"
    click.echo(f"{record.name} is {'private' if stop else shared}.")


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Confirm it.")
def delete(name: str, yes: bool) -> None:
    """Delete the cohort NAME, with its files and results."""
    store, record = open_cohort(name)
    if not yes:
        raise Refusal(f"This would delete {record.name} and its results for good. Add --yes.")
    store.delete_cohort(record.id)
    click.echo(f"Deleted {record.name}, with its files and results.")
