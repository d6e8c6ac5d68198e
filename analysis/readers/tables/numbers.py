"""Turning cells into numbers, whichever marks they use for decimals and thousands."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exprism.analysis.core import Array
from exprism.analysis.readers.receipt import Log

_NO_VALUE = "na|n/a|n.a.|nan|#n/a|<na>|--|'--|[not available]|[not applicable]|[not evaluated]|[unknown]"
MISSING = ("", "[discrepancy]", *_NO_VALUE.split("|"))
"""In any column, in any case."""
_MISSING_NUMBER = pa.array([*MISSING, "null", "none", "-", "---", ".", "?"])
_LARGEST = 1e30
_ENOUGH_MARKS = 100_000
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


def decimal_mark(blocks: Iterable[pa.Array], key: str, log: Log, commas: bool = True) -> str:
    """`point` or `comma`. The cells decide; if every mark could also divide thousands, ask.

    Knowing that no cell has `commas` spares reading them all.
    """
    example, marked, whole, ungrouped = "", 0, 0, False
    for block in blocks:
        digits = pc.ascii_is_decimal(block)
        rest = block.filter(pc.invert(digits))
        point, comma = (matches(rest, pattern) for pattern in _PATTERNS.values())
        if (point != comma).any():
            log.settle(key, mark := "point" if point.sum() >= comma.sum() else "comma")
            return mark
        doubtful = rest.filter(point & matches(rest, ".*[.,].*"))
        example, marked = example or (doubtful[0].as_py() if len(doubtful) else ""), marked + len(doubtful)
        if not ungrouped:
            lengths = np.array(pc.binary_length(block))[np.array(pc.and_(digits, pc.not_equal(block, "0")))]
            whole, ungrouped = whole + len(lengths), bool((lengths > 3).any())
        if marked > _ENOUGH_MARKS or (ungrouped and not commas):
            break
    # Three decimals throughout are the ordinary way to write logs.
    if not example or ("." in example and (ungrouped or not whole) and key not in log.answers):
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
    values = _plain_numbers(cells, mark)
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
    values += 0.0
    values[np.isnan(values)] = np.nan
    return values


def _plain_numbers(cells: pa.Array, mark: str) -> Array | None:
    """The quick way, for cells that are all missing or numbers with no thousands marks."""
    if mark == "comma":
        _, offsets, data = cells.buffers()
        if b"." in (text := data.to_pybytes()):
            return None
        pointed = pa.py_buffer(text.replace(b",", b"."))
        cells = pa.StringArray.from_buffers(len(cells), offsets, pointed, offset=cells.offset)
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so some cells go first.
        cells[:1000].cast(pa.float64())
        return np.array(cells.cast(pa.float64()))
    with suppress(pa.ArrowInvalid):
        values, present = np.full(len(cells), np.nan), ~is_missing(cells)
        values[present] = cells.filter(present).cast(pa.float64())
        return values
    return None
