"""The gene sets behind plain names: cell types, processes, gene families and places in the genome."""

import gzip
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from exprism.analysis.genes.sets import Collection, some_sets
from exprism.analysis.genes.species import human_genes
from exprism.analysis.shipped import PRECOMPUTED

MARKERS = PRECOMPUTED / "atlas" / "cell_markers.gmt.gz"
CELL_TYPE, PROCESS, FAMILY, REGION = "cell type", "gene set", "gene family", "region"


class Terms(NamedTuple):
    about: pd.DataFrame
    """name, kind and source, for each of the sets."""
    sets: Collection


@cache
def vocabulary() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def cell_markers() -> dict[str, list[str]]:
    records = (line.split("\t") for line in gzip.decompress(MARKERS.read_bytes()).decode().splitlines())
    return {name: genes for name, _description, *genes in records}


def _terms() -> Iterator[tuple[str, str, str, list[str]]]:
    for name, genes in cell_markers().items():
        yield name, CELL_TYPE, f"the Human Protein Atlas’s markers of {name[:1].lower() + name[1:]}", genes
    processes = {source: name for name, sources in vocabulary()["processes"].items() for source in sources}
    for source, genes in some_sets(
        processes, ("hallmark", "reactome", "go_process", "cgp", "cell_types")
    ).items():
        yield processes[source], PROCESS, f"MSigDB’s {source}", genes
    table = human_genes().table
    for name, pattern in vocabulary()["families"].items():
        yield (
            name,
            FAMILY,
            "the members of this family",
            list(table.index[table.index.str.fullmatch(pattern)]),
        )
    for place in (r"^((?:\d+|X)[pq]\d+)", r"^((?:\d+|X)[pq])", r"^(\d+|X)[pq]"):
        for name, genes in table.index.groupby(table["band"].str.extract(place)[0].to_numpy()).items():
            whole = f"Chromosome {name}"
            yield (name if set(name) & set("pq") else whole), REGION, whole.lower(), list(genes)
    yield (
        "Y chromosome",
        FAMILY,
        "those of the Y chromosome",
        list(table.index[table["band"].str.startswith("Y")]),
    )


@cache
def terms() -> Terms:
    every, lookup = list(_terms()), human_genes().lookup
    numbered = ((str(number), term[3]) for number, term in enumerate(every))
    return Terms(
        pd.DataFrame([term[:3] for term in every], columns=["name", "kind", "source"]),
        Collection.from_pairs(numbered, lambda symbol: lookup.get(symbol.upper(), symbol)),
    )
