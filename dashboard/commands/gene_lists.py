"""Saving, listing and deleting lists of genes of interest."""

import click

from exprism.analysis.genes.typed import split_names
from exprism.analysis.workspace.store import Workspace


@click.group("gene-list")
def gene_list() -> None:
    """Saved lists of genes of interest, for reports."""


@gene_list.command()
@click.argument("name")
@click.argument("genes", nargs=-1, required=True)
def save(name: str, genes: tuple[str, ...]) -> None:
    """Save GENES under NAME, in place of any list of that name."""
    click.echo(Workspace().store().gene_lists.save(name, split_names(" ".join(genes))))


@gene_list.command("list")
def list_() -> None:
    """List each with its genes."""
    for each in Workspace().store().gene_lists.all():
        click.echo(f"{each.name}\t{', '.join(each.genes)}")


@gene_list.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete the list NAME. Reports keep their genes."""
    Workspace().store().gene_lists.remove(name)
