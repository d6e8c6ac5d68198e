"""Settling the species, and giving each gene its own symbol and that of its human orthologue."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identifiers import IdType, guess_species, id_type, labels, species_of
from exprism.analysis.genes.species import Species, human_genes
from exprism.analysis.readers.expression.annotations import Annotation, find_annotation
from exprism.analysis.readers.expression.matrix import Features, Matrix, row_blocks
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.files import SideTable


def gene_table(
    matrix: Matrix, side_tables: Sequence[SideTable], log: Log
) -> tuple[pd.DataFrame, list[SideTable]]:
    """The cohort's table of genes, and the side tables that were about them."""
    ids, probes = matrix.ids, matrix.features is Features.PROBES
    symbols = matrix.genes["label"].tolist() if "label" in matrix.genes else []
    # A probe's number is no Entrez id, whatever gene happens to have it.
    gene_ids = [""] * len(ids) if probes else ids.tolist()
    species = guess_species(gene_ids, symbols)
    used: list[SideTable] = []
    orthologues = None
    # Twice over, as a table of orthologues may know the genes only by the symbols that another gives them.
    for table in (*side_tables, *side_tables):
        if table in used or not (annotation := _annotation_in(table, ids, symbols)):
            continue
        human, own = annotation.human_column(), annotation.symbol_column()
        if orthologues is None and human is not None and _lists_orthologues(annotation, human, species):
            orthologues = (table.name, annotation.candidates(human))
        elif own is not None and not symbols and id_type(ids, species) is not IdType.SYMBOL:
            symbols = annotation.genes(own).tolist()
            species = guess_species(gene_ids, symbols)
            log.note(f"Took the symbols of {sum(map(bool, symbols)):,} genes from {table.name}.")
        elif own is not None or human is not None or annotation.has_transcripts():
            log.note(f"{table.name} describes these genes, and was not needed.")
        else:
            continue
        used.append(table)

    options = {str(each): each.label for each in Species}
    species = Species(log.ask("species", "What is the species?", options, species, sure=True))
    if probes and symbols:
        symbols = _brightest_probes(symbols, matrix.values)
    genes = annotate(gene_ids, symbols, species).assign(gene=ids)
    if orthologues:
        genes["human_symbol"] = _one_to_one(*orthologues, genes, log)
    if "length" in matrix.genes:
        genes["length"] = matrix.genes["length"]
    _note(genes, probes, log)
    return genes, used


def _annotation_in(table: SideTable, ids: Array, symbols: list[str]) -> Annotation | None:
    keys = [ids, np.array(symbols, object)] if symbols else [ids]
    return next(filter(None, (find_annotation(grid, key) for key in keys for grid in table.grids)), None)


def _lists_orthologues(annotation: Annotation, column: int, species: Species) -> bool:
    """An unknown species' own symbols may look human, so the column's title must then say that they are."""
    return annotation.says_human(column) if species is Species.OTHER else species is not Species.HUMAN


def _brightest_probes(symbols: list[str], values: Array) -> list[str]:
    """Of a gene's probes, only that with the highest mean keeps the symbol."""
    means = np.concatenate([np.nanmean(block, axis=1) for block in row_blocks(values) if len(block)])
    brightest_first = pd.Series(symbols).iloc[np.argsort(-means, kind="stable")]
    return list(brightest_first.mask(brightest_first.duplicated(), "").sort_index())


def _one_to_one(file: str, candidates: list[list[str] | None], genes: pd.DataFrame, log: Log) -> Array:
    """Each gene's human orthologue. Where the table gives several, the shipped orthologue decides."""
    current, shipped = human_genes().lookup, genes["human_symbol"].to_numpy()
    choices = [
        {current.get(name.upper().partition(".")[0], "") for name in names or ()} - {""}
        for names in candidates
    ]
    claims = Counter(symbol for symbols in choices for symbol in symbols)
    chosen = np.full(len(genes), "", object)
    for row, symbols in enumerate(choices):
        if shipped[row] in symbols:
            chosen[row] = shipped[row]
        elif len(symbols) == 1 and claims[min(symbols)] == 1:
            chosen[row] = min(symbols)

    ambiguous = np.array([bool(symbols) for symbols in choices]) & (chosen == "")
    unlisted = np.array([names is None for names in candidates])
    fall_back = unlisted & (shipped != "") & ~pd.Index(shipped).isin(claims)
    shown = labels(genes).to_numpy()
    log.note(f"{(chosen != '').mean():.0%} of the genes have a human orthologue in {file}.")
    log.note_names("Gave {} that the table lacks the usual orthologue", "gene", shown[fall_back])
    log.note_names("Gave no orthologue to {} for which it is not one to one", "gene", shown[ambiguous])
    return np.where(fall_back, shipped, chosen)


def _note(genes: pd.DataFrame, probes: bool, log: Log) -> None:
    ids, symbols, species = genes["gene"], genes["symbol"], species_of(genes)
    known = genes["human_symbol"] != ""
    if not known.any():
        what = "probes, not genes" if probes else "not those of a known species"
        table = "the platform's probe table" if probes else "a table of their human orthologues"
        log.note(
            f"The ids, such as {ids[0]}, are {what}. To test gene sets, upload a GMT file of these ids, or "
            f"add {table}."
        )
    elif species is Species.HUMAN:
        log.note_names("Kept {} with no known human symbol, and so in no gene set", "gene", ids[~known], 5)
    else:
        log.note(
            f"{known.sum():,} genes ({known.mean():.0%}) have a human orthologue, by which they meet gene "
            "sets and the samples of other species."
        )
    if id_type(ids, species) is IdType.SYMBOL:
        old = (symbols != "") & (ids.str.upper() != symbols.str.upper())
        renamed = (ids + " as " + symbols)[old].tolist()
        log.note_names("Showed {} under the current symbol", "gene", renamed, 5)
