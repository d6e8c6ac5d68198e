"""Saving, listing and deleting lists of genes of interest."""

from collections.abc import Callable, Sequence

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.lists import Placed, SavedList
from exprism.analysis.genes.species import Species
from exprism.analysis.genes.typed import split_names
from exprism.analysis.workspace.store import Store, Workspace
from exprism.dashboard.commands.listing import echo_rows

gene_list_option = click.option("--gene-list", metavar="NAME", help="A saved list of genes.")


def given_genes(
    store: Store, typed: Sequence[str], name: str | None, place: Callable[[SavedList], Placed]
) -> tuple[list[str], tuple[str, ...]]:
    """Those of `--gene-list` and then those of `--genes`; and the list's `picked_from`."""
    if not name:
        return list(typed), ()
    names, remark = place(saved := store.gene_lists.named(name))
    if not names:
        raise Refusal(f"No gene of the list “{saved.name}” can be used here. {remark}")
    if remark:
        click.echo(remark)
    return list(dict.fromkeys([*names, *typed])), saved.picked_from


@click.group("gene-list")
def gene_list() -> None:
    """Saved lists of genes, for any command that has --gene-list."""


@gene_list.command()
@click.argument("name")
@click.argument("genes", nargs=-1, required=True)
@click.option(
    "--species",
    type=click.Choice([str(each) for each in Species]),
    help="Of the symbols. Cohorts of another species then take their orthologues.",
)
def save(name: str, genes: tuple[str, ...], species: str | None) -> None:
    """Save GENES under NAME, in place of any list of that name."""
    names = split_names(" ".join(genes))
    click.echo(Workspace().store().gene_lists.save(name, names, Species(species) if species else None))


@gene_list.command("list")
def list_() -> None:
    """List each with its genes."""
    saved = Workspace().store().gene_lists.all()
    echo_rows([(each.name, ", ".join(each.genes)) for each in saved], "No saved gene lists.")


@gene_list.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete the list NAME. Reports keep their genes."""
    Workspace().store().gene_lists.remove(name)
    click.echo(f"Deleted the list “{name}”.")
