"""Tables as TSV, a few rows at a time. The text is that of pandas's `to_csv`, which Arrow makes far sooner.

Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers keep every digit, and a
column of whole ones has no decimal point.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from exprism.analysis.config import CORES

Table: TypeAlias = pd.DataFrame | Callable[[], Iterable[pd.DataFrame]]
"""One that is too large to hold is a function that gives its rows, in parts of the same columns and types."""
FORMULA_START = r"'*[=+\-@\t\r]"
"""With any apostrophes of its own, so that taking one off always gives the text back."""
_FORMULA = re.compile(FORMULA_START)
_NEEDS_QUOTES = re.compile(r'["\t\n\r]')
_PLAIN_FROM, _PLAIN_BELOW = 1e-4, 1e6
"""Between these, NumPy and Arrow write a fraction alike, with no exponent."""
_CELLS_AT_A_TIME = 200_000
_THREADS = min(CORES, 4)


class _Column(NamedTuple):
    values: NDArray[Any]
    spell: Callable[[NDArray[Any]], pa.Array]


class _FractionsAfterAll(Exception):
    def __init__(self, columns: set[int]) -> None:
        self.columns = columns


def inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def write_tsv(table: Table, file: IO[bytes]) -> None:
    """It starts again if a column that began with whole numbers has a fraction in a later part."""
    fractional: set[int] = set()
    while True:
        try:
            return _write([table] if isinstance(table, pd.DataFrame) else table(), fractional, file)
        except _FractionsAfterAll as found:
            fractional |= found.columns
            file.seek(0)
            file.truncate()


def _write(parts: Iterable[pd.DataFrame], fractional: set[int], file: IO[bytes]) -> None:
    whole: set[int] | None = None
    ahead: deque[Future[pa.Buffer]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:  # Arrow lets go of the GIL.
        for part in parts:
            columns = [_column(values) for _, values in part.items()]
            own = {i for i, each in enumerate(columns) if each.spell is _floats and _are_whole(each.values)}
            if whole is None:
                whole = own - fractional
                file.write(_lines([_Column(np.array([str(name)], object), _texts) for name in part.columns]))
            if whole - own:
                raise _FractionsAfterAll(whole - own)
            for i in whole:
                columns[i] = _Column(columns[i].values, _whole_numbers)
            step = max(_CELLS_AT_A_TIME // len(columns), 1)
            for start in range(0, len(part), step):
                ahead.append(pool.submit(_lines, columns, slice(start, start + step)))
                if len(ahead) > _THREADS:
                    file.write(ahead.popleft().result())
        for lines in ahead:
            file.write(lines.result())


def _column(column: pd.Series) -> _Column:
    kind = column.dtype
    if pd.api.types.is_float_dtype(kind):
        wide = np.promote_types(getattr(kind, "numpy_dtype", kind), np.float32)
        return _Column(column.to_numpy(wide, na_value=np.nan), _floats)
    if isinstance(kind, np.dtype) and kind.kind in "iub":
        return _Column(column.to_numpy(), _booleans if kind.kind == "b" else _integers)
    if not pd.api.types.is_numeric_dtype(kind):
        if pd.api.types.infer_dtype(column := column.astype(object)) == "string":
            return _Column(column.to_numpy(), _texts)
        column = column.map(lambda cell: inert(cell) if isinstance(cell, str) else cell)
    return _Column(np.where(column.notna(), column.astype(str), ""), _others)


def _are_whole(values: NDArray[Any]) -> bool:
    return bool((((np.abs(values) < 2**53) & (values.round() == values)) | np.isnan(values)).all())


def _lines(columns: Sequence[_Column], rows: slice = slice(None)) -> pa.Buffer:
    """Columns of a kind are spelt together, as a table can have thousands."""
    alike = defaultdict(list)
    cells: dict[int, pa.Array] = {}
    for i, (values, spell) in enumerate(columns):
        alike[spell, values.dtype].append(i)
    for (spell, _), positions in alike.items():
        spelt = spell(np.concatenate([columns[i].values[rows] for i in positions]))
        count = len(spelt) // len(positions)
        cells |= {i: spelt.slice(n * count, count) for n, i in enumerate(positions)}
    lines = pc.binary_join_element_wise(*map(cells.get, range(len(columns))), "\t", null_handling="replace")
    if len(columns) == 1:  # A blank line would be taken for no row.
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)
    rows_and_end = pa.concat_arrays([lines, pa.array([""])])
    return pc.binary_join(pa.ListArray.from_arrays([0, len(rows_and_end)], rows_and_end), "\n")[0].as_buffer()


def _floats(values: NDArray[Any]) -> pa.Array:
    """The shortest text that gives each back. Arrow and NumPy agree on the digits, but not on the form."""
    sizes = np.abs(values, dtype=float)
    plain = (sizes >= _PLAIN_FROM) & (sizes < _PLAIN_BELOW) & (values.round() != values)
    spelt = pa.array(values, mask=~plain).cast(pa.string())
    if not (other := ~plain & ~np.isnan(values)).any():
        return spelt
    # NumPy spells each of the rest once: most FDRs are 1.0. Bits are compared, as -0.0 equals 0.0.
    codes, bits = pd.factorize(values[other].view(f"u{values.itemsize}"))
    places = np.arange(len(values))
    places[other] = len(values) + codes
    return pa.concat_arrays([spelt, pa.array(bits.view(values.dtype).astype(str), pa.string())]).take(places)


def _whole_numbers(values: NDArray[Any]) -> pa.Array:
    return pa.array(np.nan_to_num(values).astype(np.int64), mask=np.isnan(values)).cast(pa.string())


def _integers(values: NDArray[Any]) -> pa.Array:
    return pa.array(values).cast(pa.string())


def _booleans(values: NDArray[Any]) -> pa.Array:
    return pc.if_else(values, "True", "False")


def _texts(values: NDArray[Any]) -> pa.Array:
    spelt = pa.array(values, pa.string(), from_pandas=True)
    distinct = pc.unique(spelt)
    special = distinct.filter(pc.match_substring_regex(distinct, f"^{FORMULA_START}|{_NEEDS_QUOTES.pattern}"))
    if texts := special.to_pylist():
        safe = pa.array([_quoted(inert(text)) for text in texts])
        return pc.coalesce(safe.take(pc.index_in(spelt, special)), spelt)
    return spelt


def _others(values: NDArray[Any]) -> pa.Array:
    return pa.array(list(map(_quoted, values)), pa.string())


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
