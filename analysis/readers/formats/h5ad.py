"""AnnData files. Their rows are samples, and their columns genes."""

import io
import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Units
from exprism.analysis.core.variables import as_text
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.matrix import Matrix, narrowed
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables import limits
from exprism.analysis.readers.tables.files import Source, unpacked
from exprism.analysis.readers.tables.names import are_genes, are_symbols, named, row_numbers

_LARGEST_LOG1P = 30


def read_h5ad(source: Source, log: Log) -> Matrix | None:
    if not re.search(r"(?i)\.h5ad(\.gz)?$", source.name):
        return None
    data = _open(io.BytesIO(unpacked(source)))
    layers = {"X": data.X, **data.layers, "raw.X": data.raw.X if data.raw else None}
    options = {name: name for name, values in layers.items() if values is not None}
    if not options:
        raise Refusal("The file has no X and no layers. Save it with its expression values.")
    counts = [name for name in options if _is_whole(layers[name])]
    layer = next(iter(counts), next(iter(options)))
    if len(options) > 1:
        layer = log.ask("layer", "Which layer holds the expression values?", options, layer)
    log.settle("layer", layer)
    if layer not in options:
        raise Refusal(f"It has no layer “{layer}”, unlike the files before it. Upload it by itself.")
    samples, genes = data.obs, data.raw.var if layer == "raw.X" else data.var
    limits.check_size(len(genes), len(samples))
    values = layers[layer].toarray() if hasattr(layers[layer], "toarray") else np.asarray(layers[layer])
    if values.dtype.kind not in "iuf" or not values.size:
        raise Refusal(f"{layer} holds no numbers. Save the file with its expression values.")

    likeliest = "rows" if are_genes(_ids(samples)) and not are_genes(_ids(genes)) else "columns"
    sides = {"columns": "the columns (var)", "rows": "the rows (obs)"}
    if log.ask("orientation", "Which are the genes?", sides, likeliest, sure=True) == "rows":
        log.note("The genes are in obs and the samples in var, the reverse of AnnData's rule.")
        samples, genes, values = genes, samples, values.T
    names, table = _ids(samples), _genes(genes)
    if len(repeated := names[pd.Index(names).duplicated() | (names == "")]):
        raise Refusal(f"The sample name “{repeated[0]}” is blank or used twice. Give each sample its own.")
    for sample, gene in np.argwhere(np.isinf(values))[:1]:
        raise Refusal(f"The value of {table['gene'][gene]} in {names[sample]} is infinite. Correct it.")
    values = narrowed(np.ascontiguousarray(values.T, np.result_type(values.dtype, np.float32)) + 0.0)
    values[np.isnan(values)] = np.nan
    variables = pd.DataFrame({str(name): _text(samples[name]) for name in samples}, names, dtype=object)
    matrix = Matrix(values, table, names.tolist(), variables, source.name, f"{source.name} {layer}")
    # scanpy notes that it took logs, but not of which layer.
    if "log1p" in data.uns and layer not in counts and np.nanmax(values) < _LARGEST_LOG1P:
        base = dict(data.uns["log1p"]).get("base")
        matrix = replace(matrix, units=Units.LOG, log_base=f"{base:g}" if base in (2, 10) else "e")
    log.note_names("Set aside {} with no gene id", "column", np.flatnonzero(matrix.ids == "") + 1)
    return matrix.keep_genes(matrix.ids != "")


def _is_whole(values: Any) -> bool:
    some = np.asarray(values.data if hasattr(values, "toarray") else values).ravel()
    some = some[:: some.size // 100_000 + 1]
    return some.dtype.kind in "iuf" and not ((some > np.floor(some)) | (some < 0)).any()


def _open(file: io.BytesIO) -> Any:
    import anndata
    import h5py

    try:
        with h5py.File(file) as stored:
            links: list[tuple[str, Any]] = []
            stored.visititems_links(lambda name, link: links.append((name, link)))
            items = [stored[name] for name, link in links if isinstance(link, h5py.HardLink)]
            arrays = [item for item in items if isinstance(item, h5py.Dataset)]
            if len(items) < len(links) or any(array.external or array.is_virtual for array in arrays):
                raise Refusal("The file points to data outside itself. Save it again with write_h5ad.")
            limits.check_bytes(sum(array.nbytes for array in arrays), limits.MOST_BYTES)
        with warnings.catch_warnings(action="ignore"):
            return anndata.read_h5ad(file)
    except Refusal:
        raise
    except Exception:  # h5py and anndata raise errors of every kind at damage, bare ones too.
        raise Refusal("The file is damaged, or is not AnnData. Save it again with write_h5ad.") from None


def _text(values: pd.Series) -> Array:
    plain = values.astype(object) if values.dtype in (bool, "boolean", "category") else values
    return np.array(["" if cell is None else str(cell).strip() for cell in as_text(plain)], object)


def _ids(table: pd.DataFrame) -> Array:
    return _text(table.index.to_series())


def _genes(table: pd.DataFrame) -> pd.DataFrame:
    every = {"": _ids(table), **{str(name): _text(table[name]) for name in table.columns[:50]}}
    titled = named(every, "|.*(gene|symbol|name|ensembl|id).*")
    columns = {
        title: ids
        for (title, ids), is_id in zip(every.items(), titled, strict=True)
        if is_id and not row_numbers(ids, len(ids))
    }
    if not columns:
        raise Refusal("The genes are numbered, not named. Set var_names to their ids, and save it again.")
    (_, genes), *others = columns.items()
    labels = next((ids for title, ids in others if are_symbols(title, ids)), None)
    return pd.DataFrame({"gene": genes} | ({} if labels is None else {"label": labels}))
