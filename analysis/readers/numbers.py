"""Turning cells into numbers, whichever marks they use for decimals and thousands."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exprism.analysis.readers.receipt import Log
from exprism.analysis.stored import Array

_NO_VALUE = "na|n/a|n.a.|nan|#n/a|<na>|--|'--|[not available]|[not applicable]|[not evaluated]|[unknown]"
MISSING = ("", *_NO_VALUE.split("|"))
"""In any column, in any case."""
_MISSING_NUMBER = pa.array([*MISSING, "null", "none", "-", "---", ".", "?"])
_LARGEST = 1e30
_GAPS = " '’\u00a0\u2009\u202f"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_GAPS}]\d{{3}})+)"
    return rf"[-+−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


def matches(cells: Array | pa.Array, pattern: str) -> Array:
    """Which cells match the whole pattern, in any case."""
    text = pa.array(cells.ravel(), pa.string()) if isinstance(cells, np.ndarray) else cells
    found = pc.match_substring_regex(text, f"(?i)^(?:{pattern})$").to_numpy(zero_copy_only=False)
    return np.array(found).reshape(getattr(cells, "shape", -1))


def is_number(cells: Array) -> Array:
    return matches(cells, "|".join(_PATTERNS.values()))


def is_missing(cells: Array | pa.Array) -> Array:
    """Which cells, if they stand among numbers, say that there is no value."""
    text = pa.array(cells.ravel(), pa.string()) if isinstance(cells, np.ndarray) else cells
    return np.array(pc.is_in(pc.ascii_lower(text), _MISSING_NUMBER)).reshape(getattr(cells, "shape", -1))


def decimal_mark(blocks: Iterable[pa.Array], key: str, log: Log) -> str:
    """`point` or `comma`. The cells decide; if every mark could also divide thousands, ask."""
    example, marked, whole, ungrouped = "", 0, 0, False
    for block in blocks:
        digits = pc.ascii_is_decimal(block)
        rest = block.filter(pc.invert(digits))
        point, comma = (matches(rest, pattern) for pattern in _PATTERNS.values())
        if (point != comma).any():
            return "point" if point.sum() >= comma.sum() else "comma"
        doubtful = rest.filter(point & matches(rest, ".*[.,].*"))
        example, marked = example or (doubtful[0].as_py() if len(doubtful) else ""), marked + len(doubtful)
        lengths = np.array(pc.binary_length(block))[np.array(pc.and_(digits, pc.not_equal(block, "0")))]
        whole, ungrouped = whole + len(lengths), ungrouped or bool((lengths > 3).any())
    # Three decimals throughout are the ordinary way to write logs.
    if not example or ("." in example and (ungrouped or not whole)):
        return "point"
    decimal, thousands = ("point", "comma") if "." in example else ("comma", "point")
    options = {
        thousands: f"{example.replace('.', '').replace(',', '')}: the {decimal} marks thousands",
        decimal: f"{example.replace(',', '.')}: the {decimal} marks decimals",
    }
    likeliest = thousands if whole > marked / 10 and not ungrouped else decimal
    return log.ask(key, f"What number is “{example}”?", options, likeliest)


def parse(cells: pa.Array, mark: str) -> Array:
    """The nearest float64 to each cell. NaN is missing; infinity is a cell that is no usable number."""
    values = None
    if mark == "point":
        with suppress(pa.ArrowInvalid):
            values = np.array(cells.cast(pa.float64()))
    if values is None:
        valid = matches(cells, _PATTERNS[mark])
        text = pc.replace_substring_regex(
            cells.filter(valid), f"[{',' if mark == 'point' else '.'}{_GAPS}]", ""
        )
        text = pc.replace_substring(pc.replace_substring(text, ",", "."), "−", "-")
        values = np.where(is_missing(cells), np.nan, np.inf)
        values[valid] = text.cast(pa.float64())
    values[np.abs(values) > _LARGEST] = np.inf
    # Zero and NaN each have several bit patterns, which would hash differently.
    return np.where(np.isnan(values), np.nan, values + 0.0)
