"""Settling the species, and giving each gene its own symbol and that of its human orthologue."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identifiers import IdType, guess_species, id_type, labels, species_of
from exprism.analysis.genes.species import Species, human_genes
from exprism.analysis.readers.expression.annotations import Lookup, find_lookup
from exprism.analysis.readers.expression.matrix import Matrix, Rows, row_blocks
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.upload import Extra


def describe(matrix: Matrix, extras: Sequence[Extra], log: Log) -> tuple[pd.DataFrame, list[Extra]]:
    """The cohort's table of genes, and the side tables that were about them."""
    ids, probes = matrix.ids, matrix.rows is Rows.PROBES
    names = matrix.genes["label"].to_numpy() if "label" in matrix.genes else None
    # A probe's number is no Entrez id, whatever gene happens to have it.
    telling = [""] * len(ids) if probes else ids.tolist()
    likeliest = guess_species(telling, () if names is None else names.tolist())
    used, orthologues = [], None
    # A table of orthologues may know the genes only by the symbols that another table gives them.
    for extra in (*extras, *extras):
        sides = [ids] if names is None else [ids, names]
        lookups = (find_lookup(grid, side) for side in sides for grid in extra.grids if extra not in used)
        if not (lookup := next(filter(None, lookups), None)):
            continue
        human, own = lookup.human_column(), lookup.symbol_column()
        foreign = likeliest is not Species.HUMAN and (
            likeliest is not Species.OTHER or (human is not None and lookup.says_human(human))
        )
        if human is not None and foreign and orthologues is None:
            orthologues = (extra.name, lookup, human)
        elif own is not None and names is None and id_type(ids, likeliest) is not IdType.SYMBOL:
            names = lookup.genes(own)
            likeliest = guess_species(telling, names.tolist())
            log.note(f"Took the symbols of {(names != '').sum():,} genes from {extra.name}.")
        elif own is not None or human is not None or lookup.has_transcripts():
            log.note(f"{extra.name} describes these genes, and was not needed.")
        else:
            continue
        used.append(extra)
    options = {str(species): species.label for species in Species}
    species = Species(log.ask("species", "What is the species?", options, likeliest, sure=True))
    names = _brightest_only(names, matrix) if probes and names is not None else names
    genes = annotate(telling, () if names is None else names.tolist(), species).assign(gene=ids)
    if orthologues:
        genes["human_symbol"] = _through(*orthologues, genes, log)
    _note(genes, probes, log)
    return genes.assign(length=matrix.genes["length"]) if "length" in matrix.genes else genes, used


def _brightest_only(names: Array, matrix: Matrix) -> Array:
    """Of a gene's probes, the brightest has its symbol."""
    means = np.concatenate([np.nanmean(block, axis=1) for block in row_blocks(matrix.values) if len(block)])
    repeated = pd.Series(names).iloc[np.argsort(-means, kind="stable")].duplicated().sort_index()
    return np.where(repeated, "", names)


def _through(name: str, lookup: Lookup, column: int, genes: pd.DataFrame, log: Log) -> Array:
    """One to one. Where the table gives a choice, the usual orthologue settles it."""
    current, usual, written = human_genes().lookup, genes["human_symbol"].to_numpy(), labels(genes).to_numpy()
    answers = lookup.answers(column)
    offered = [
        {current.get(gene.upper().partition(".")[0], "") for gene in genes or ()} - {""} for genes in answers
    ]
    claims = Counter(symbol for symbols in offered for symbol in symbols)
    symbols = np.full(len(answers), "", object)
    for row, choices in enumerate(offered):
        if usual[row] in choices:
            symbols[row] = usual[row]
        elif len(choices) == 1 and claims[only := next(iter(choices))] == 1:
            symbols[row] = only
    doubtful = np.array([bool(choices) for choices in offered]) & (symbols == "")
    share, unlisted = (symbols != "").mean(), np.array([genes is None for genes in answers])
    kept = unlisted & (usual != "") & ~pd.Index(usual).isin(claims)
    log.note(f"{share:.0%} of the genes have a human orthologue in {name}.")
    log.note_names("Gave {} that the table lacks the usual orthologue", "gene", written[kept])
    log.note_names("Gave no orthologue to {} for which it is not one to one", "gene", written[doubtful])
    return np.where(kept, usual, symbols)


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
        log.note_names(
            "Showed {} under the current symbol", "gene", (ids + " as " + symbols)[old].tolist(), 5
        )
