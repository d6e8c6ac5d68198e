"""Turning a column of a sample table into numbers or labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from exprism.analysis.core import Array
from exprism.analysis.core.group_names import plain_label
from exprism.analysis.core.roles import holds_codes
from exprism.analysis.core.variables import as_text
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.numbers import (
    MISSING,
    decimal_mark,
    is_missing,
    is_number,
    matches,
    parse,
)


def read_variables(text: pd.DataFrame, samples: Sequence[str], log: Log) -> pd.DataFrame:
    """The variables that an expression file gives its samples."""
    variables = {}
    for name, column in text.reindex(samples).items():
        cells = np.array(["" if pd.isna(c) or c.lower() in MISSING else c for c in column], object)
        if name and cells.any():
            title = f"{name} (variable)" if name.lower() == "sample" else name
            variables[title] = read_variable(cells, title, samples, log)
    return pd.DataFrame(variables, index=pd.Index(list(samples), name="sample", dtype=object))


def read_variable(cells: Array, name: str, samples: Sequence[str], log: Log) -> Array:
    """Numbers if every value is one, else text. Codes such as `02` are text. A blank cell is missing."""
    numbers = is_number(cells)
    if numbers.any() and not matches(cells, r"0\d+|\d{16,}").any():
        odd = ~numbers & ~is_missing(cells)
        if not odd.any():
            text = pa.array(cells, pa.string())
            values = parse(text, decimal_mark([text], f"decimal:{name}", log))
            if not (odd := np.isinf(values)).any():
                if not holds_codes(column := pd.Series(values, name=name)):
                    return values
                log.note(f"Read the numbers of {name} as the names of groups, not as a quantity.")
                return np.asarray(as_text(column))
        if odd.sum() <= numbers.sum() / 2:
            strays = [f"“{cells[i]}” for {samples[i]}" for i in np.flatnonzero(odd).tolist()]
            log.note_names(f"Read {name} as text, not numbers, because of {{}}", "value", strays)

    spellings: dict[str, str] = {}
    usual = {}
    for label, _ in Counter(cells).most_common():
        usual[label] = spellings.setdefault(plain_label(label), label)
    merged = [f"“{label}” as “{other}”" for label, other in usual.items() if label != other]
    log.note_names(f"In {name}, read {{}} as the usual one", "spelling", merged)
    return np.array([usual[cell] or None for cell in cells], object)
