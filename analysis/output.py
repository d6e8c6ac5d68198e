"""Writing results as TSV tables with a summary of how they came about."""

import json
import math
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

FORMULA_START = r"'*[=+\-@\t\r]"
"""With any apostrophes of its own, so that taking one off always gives the text back."""
_FORMULA = re.compile(FORMULA_START)
_LIBRARIES = (
    "exprism",
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
    "umap-learn",
    "lifelines",
    "torch",
    "gseapy",
)


def to_tsv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are untouched."""
    columns = [_written(table.iloc[:, i]) for i in range(table.shape[1])]
    header = [_inert(str(name)) for name in table.columns]
    return str(pd.concat(columns, axis=1).to_csv(sep="\t", index=False, header=header, lineterminator="\n"))


def _written(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column):
        whole = ((column.abs() < 2**53) & (column.round() == column)) | column.isna()
        return column.astype("Int64") if whole.all() else column
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.astype(object).map(lambda cell: _inert(cell) if isinstance(cell, str) else cell)


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def write_folder(out: Path, tables: Mapping[str, pd.DataFrame], summary: Mapping[str, Any]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for stem, table in tables.items():
        (out / f"{stem}.tsv").write_bytes(to_tsv(table).encode())
    described = {**summary, "versions": versions()}
    (out / "summary.json").write_text(json.dumps(without_nan(described), indent=2) + "\n", encoding="utf-8")


def without_nan(value: Any) -> Any:
    """JSON has no NaN, and strict readers refuse a file that holds one."""
    if isinstance(value, Mapping):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
