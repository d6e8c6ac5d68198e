"""Saved results from format 1 to 2: genes get a species and orthologues, and events several values."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import parquet

from exprism.analysis.core.migrations import Changes, Format
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identifiers import IDENTITY, species_of
from exprism.analysis.genes.species import Species

_FROZEN = {"node", "low", "mean_count", "mean", "length"}
_FROZEN_FOLDERS = {"data", "cohort", "wiring"}


def identified(genes: pd.DataFrame) -> pd.DataFrame:
    """`IDENTITY` for a table of format 1, whose `symbol` was human whatever the species."""
    ids, old = genes["gene"].tolist(), genes["symbol"].to_numpy()
    new = annotate(ids)
    if species_of(new) is Species.OTHER and old.any():  # Probes, or a table of orthologues.
        return annotate(ids, old.tolist())
    if species_of(new) is Species.HUMAN:  # The file's own symbols filled in for unknown ids.
        return annotate(ids, old.tolist(), Species.HUMAN).where(new["symbol"] == "", new, axis=0)
    from_table = (new["human_symbol"] == "") & (new["symbol"] == "")
    return new.assign(human_symbol=new["human_symbol"].mask(from_table, old))


def upgrade_result(changes: Changes, folder: Path, cohort_genes: pd.DataFrame | None = None) -> None:
    """Genes are named as in `cohort_genes` or, with none, by all the tables that the result holds."""
    paths = [
        path
        for path in folder.rglob("*.parquet")
        if {"gene", "symbol"} <= set(parquet.read_schema(path).names)
    ]
    tables = {path: pd.read_parquet(path) for path in paths if path.stem in ("genes", "ranking")}
    if tables and cohort_genes is None:
        every = sorted((table[["gene", "symbol"]] for table in tables.values()), key=len, reverse=True)
        cohort_genes = identified(pd.concat(every).drop_duplicates("gene"))
    for path, table in tables.items():
        assert cohort_genes is not None
        known = cohort_genes.set_index("gene").reindex(table["gene"]).set_axis(table.index)
        # Only a cohort, and a model that scores new samples, needs more of a gene than its symbol.
        whole = path.parent.name in _FROZEN_FOLDERS or (
            bool(_FROZEN & set(table)) and "statistic" not in table
        )
        table.assign(**known[IDENTITY[1:] if whole else ["symbol"]]).to_parquet(
            changes.replacement(path), compression="zstd"
        )
    for path in folder.rglob("fields.json"):
        if "event_value" in (fields := json.loads(path.read_bytes())).get("endpoint", ()):
            changes.replacement(path).write_text(json.dumps(_with_event_values(fields)), encoding="utf-8")


def _with_event_values(fields: dict[str, Any]) -> dict[str, Any]:
    endpoint = dict(fields["endpoint"])
    endpoint["event_values"] = list(filter(None, [endpoint.pop("event_value")]))
    return fields | {"endpoint": endpoint}


REFERENCE_FORMAT = Format("reference.json", [lambda changes: upgrade_result(changes, changes.folder)])
