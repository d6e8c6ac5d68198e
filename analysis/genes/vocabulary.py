"""The gene sets behind plain names: cell types, processes, gene families and places in the genome."""

import gzip
import re
import tomllib
from collections import defaultdict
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
    bands = human_genes().table["band"]
    symbols, on_band = bands.index.tolist(), bands.index.groupby(bands.to_numpy())
    for name, pattern in vocabulary()["families"].items():
        yield name, FAMILY, "the members of this family", list(filter(re.compile(pattern).fullmatch, symbols))
    on_y = [gene for band, own in on_band.items() if band.startswith("Y") for gene in own]
    yield "Y chromosome", FAMILY, "those of the Y chromosome", on_y
    regions = defaultdict[str, list[str]](list)
    for band, own in on_band.items():
        if place := re.match(r"(\d+|X)([pq])(\d*)", band):
            for name in dict.fromkeys([place[0], place[1] + place[2], place[1]]):
                regions[name] += own.tolist()
    for name in sorted(regions, key=len, reverse=True):
        whole = f"Chromosome {name}"
        yield (name if set(name) & set("pq") else whole), REGION, f"chromosome {name}", regions[name]


@cache
def terms() -> Terms:
    every = list(_terms())
    numbered = ((str(number), term[3]) for number, term in enumerate(every))
    return Terms(
        pd.DataFrame([term[:3] for term in every], columns=["name", "kind", "source"]),
        Collection.of_human(numbered),
    )
