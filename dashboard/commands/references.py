"""Freezing, listing, exporting and importing references, and reporting on samples against them."""

from pathlib import Path
from typing import Any

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.species import Species
from exprism.analysis.genes.typed import candidate_names, split_names
from exprism.analysis.reference import SampleReport
from exprism.analysis.workspace import examples, references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Report
from exprism.dashboard.commands.common import (
    FILE,
    F,
    file_options,
    open_cohort,
    out_option,
    read_files,
    receipt_lines,
    run,
    write_output,
)
from exprism.dashboard.commands.gene_lists import gene_list_option, given_genes
from exprism.dashboard.commands.listing import echo_rows

_version_option = click.option("--version", type=int, help="Of the reference.  [default: the latest]")
centre_option = click.option(
    "--centre", is_flag=True, help="Centre a batch from another platform on its own mean."
)


def candidates_options(command: F) -> F:
    """The last arguments of `candidates`."""
    typed = click.option("--genes", "--candidates", default="", metavar="A,B,...", help="Genes of interest.")
    return typed(gene_list_option(command))


def candidates(store: Store, species: Species, genes: str, gene_list: str | None) -> tuple[str, ...]:
    names = given_genes(store, split_names(genes), gene_list, lambda saved: saved.named_for(species))[0]
    return candidate_names(names)


@click.group()
def reference() -> None:
    """A cohort's models, frozen under a name and a version."""


def _row(card: references.Card) -> tuple[str, ...]:
    return card.label.title, f"{card.samples} samples", ", ".join(card.contents)


def _describe(store: Store, key: str, done: str) -> None:
    card = references.card(store, key)
    click.echo("\t".join(_row(card)))
    click.echo(f"{done} {card.label.title}.")


@reference.command()
@click.argument("cohort")
@click.option("--name", help="Of the reference. One that exists gets a new version.  [default: the cohort's]")
@click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="KEY",
    help="Take this run of its method, as its summary.json names it, and not the newest.",
)
def freeze(cohort: str, name: str | None, runs: tuple[str, ...]) -> None:
    """Freeze the finished models of COHORT, and print the earlier calls that a new version would change."""
    store, record = open_cohort(cohort)
    analysis = Analysis(store, record, runs)
    frozen = references.next_version(analysis, name or record.name)
    if unusable := [key for key in runs if key not in frozen.fits.values()]:
        raise Refusal(f"{unusable[0]} is not a current run of {record.name} that a reference can hold.")
    _describe(store, key := run(store, frozen), "Froze")
    for row in references.changed_calls(store, key, lambda request: run(store, request)).itertuples():
        click.echo(
            f"{row.sample}: {row.call} was {row.before} in version {row.version}, and would be {row.after}."
        )


@reference.command("list")
def list_() -> None:
    """List the references: name and version, samples, and models."""
    echo_rows(list(map(_row, references.usable(Workspace().store()))), "No references.")


@reference.command()
@click.argument("name")
@_version_option
@click.option("--withdraw", is_flag=True, help="Take it back. Reports that were made on it stay.")
def publish(name: str, version: int | None, withdraw: bool) -> None:
    """Let every account get reports against the reference NAME, without seeing its samples."""
    store = Workspace().store()
    card = references.named(store, name, version)
    references.publish(store, card.key, not withdraw)
    click.echo(f"{card.label.title} is {'withdrawn' if withdraw else 'published'}.")


@reference.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_version_option
@click.option(
    "--keep-clinical", is_flag=True, help="Keep the samples' groups, the classifier and the signature."
)
def export(name: str, file: Path, version: int | None, keep_clinical: bool) -> None:
    """Write the reference NAME to FILE, which holds in effect every sample's expression."""
    store = Workspace().store()
    card = references.named(store, name, version)
    references.export_file(store, card.key, file, keep_clinical)
    click.echo(f"Wrote {card.label.title} to {file}. It holds, in effect, every sample’s expression.")


@reference.command("import")
@click.argument("file", type=FILE)
@click.option("--name", default="", help="Another name than that in the file.")
def import_(file: Path, name: str) -> None:
    """Add the reference in FILE."""
    store = Workspace().store()
    _describe(store, run(store, references.importing(store, store.uploads.add_file(file), name)), "Imported")


@click.command()
@click.argument("name")
@file_options
@_version_option
@centre_option
@candidates_options
@out_option
def report(
    name: str, version: int | None, centre: bool, genes: str, gene_list: str | None, out: Path, **files: Any
) -> None:
    """Report on the samples of FILES against the reference NAME."""
    store = Workspace().store()
    examples.finish_reference(store, name)
    key = references.named(store, name, version).key
    wanted = candidates(store, references.card(store, key).species, genes, gene_list)
    reading_key, reading = read_files(store, None, reference=key, **files)
    request = Report(reference=key, reading=reading_key, candidates=wanted, centre=centre)
    made = store.jobs.result(run(store, request), SampleReport)
    about = {
        "settings": {"centre": centre},
        "input_hash": reading.cohort.expression_hash,
        "receipt": reading.summary(),
        "methods": made.methods_paragraph(),
    }
    click.echo("\n".join(receipt_lines(reading.receipt)))
    write_output(out, made.tables(), made.summary() | about, report_files(made))
    click.echo("\n".join(f"{row.sample}: {row.verdict}." for row in made.samples.itertuples()))


def report_files(made: SampleReport) -> dict[str, str]:
    """One file of all the samples and, where there are several, one of each, numbered as they came."""
    positions = range(len(made.samples)) if len(made.samples) > 1 else ()
    return {"report.html": made.html()} | {f"report-{i + 1}.html": made.html(i) for i in positions}
