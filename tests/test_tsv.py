import io
import re
import weakref

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.util import tsv
from exprism.analysis.util.output import to_tsv

TEXTS = [
    "TP53",
    "=1+1",
    "'=1",
    "'a",
    "-2",
    "+x",
    "@",
    "\tb",
    'a "b"',
    "a\tb",
    "a\nb",
    "x\n=1",
    "",
    " ",
    "é🧬",
    None,
]
EDGES = [
    0,
    -0.0,
    1,
    -7,
    0.1,
    1e-4,
    9.9999e-5,
    1e-7,
    999999.9,
    1e6,
    1e10,
    1e16,
    1e-40,
    np.inf,
    -np.inf,
    np.nan,
]


def by_pandas(table):
    def inert(cell):
        return f"'{cell}" if isinstance(cell, str) and re.match(r"'*[=+\-@\t\r]", cell) else cell

    def written(column):
        if pd.api.types.is_float_dtype(column):
            whole = ((column.abs() < 2**53) & (column.round() == column)) | column.isna()
            return column.astype("Int64") if whole.all() else column
        return column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(inert)

    columns = pd.concat([written(column) for _, column in table.items()], axis=1)
    return columns.to_csv(sep="\t", index=False, header=[inert(str(n)) for n in table], lineterminator="\n")


@pytest.fixture
def table():
    n = len(TEXTS)
    counts = np.where(np.arange(n) % 5, np.arange(n) * -1e7, np.nan)
    return pd.DataFrame(
        {
            "=text": TEXTS,
            "string": pd.array(TEXTS, "string"),
            "group": pd.Categorical(TEXTS),
            "coded": pd.Categorical([-1, 2] * (n // 2)),
            "double": EDGES,
            "single": np.float32(EDGES),
            "nullable": pd.array(np.arange(n) / 4, "Float64"),
            "whole": counts,
            "whole\tsingle": np.float32(counts),
            7: np.arange(n) - 3,
            "some": pd.array([-1, None] * (n // 2), "Int64"),
            "flag": np.arange(n) > 3,
            "maybe": [True, None] * (n // 2),
            "mixed": [-1, "-1", 0.5, None, np.nan, (1, 2), True, 'a"'] * 2,
            "objects": np.array([-1.0, None] * (n // 2), object),
            "day": pd.date_range("2020-01-01", periods=n),
            "nothing": None,
            "gaps": np.nan,
        }
    )


@pytest.mark.parametrize("cells", [1, 50, 10_000])
def test_every_kind_of_column_is_written_as_pandas_writes_it(table, cells, monkeypatch):
    monkeypatch.setattr(tsv, "_CELLS_AT_A_TIME", cells)
    twice = table.iloc[::-1, [0, 4, 0, 4]]
    for each in (table, table.head(0), twice, *(table[[name]] for name in table)):
        assert to_tsv(each) == by_pandas(each)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_numbers_of_any_size_keep_their_digits(kind):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 3)) * 10.0 ** rng.integers(-9, 18, (4000, 3))
    halfway = rng.integers(2**24, size=(4000, 1)) / 2.0 ** rng.integers(12, size=(4000, 1))
    table = pd.DataFrame(np.hstack([values, halfway]).astype(kind))
    assert to_tsv(table) == by_pandas(table)


def test_a_carriage_return_cannot_start_a_row_with_a_formula():
    assert to_tsv(pd.DataFrame({"a": ["x\r=1"], "b": 1})) == 'a\tb\n"x\r=1"\t1\n'


def test_parts_are_written_as_the_whole_is_even_if_fractions_come_late():
    table = pd.DataFrame({"late": [1, 2, 3, 4.5], "early": [0.5, 1, 2, 3], "never": [1.0, 2, np.nan, 4]})
    tsv.write_tsv(lambda: (table[i : i + 1] for i in range(4)), file := io.BytesIO())
    assert file.getvalue().decode() == by_pandas(table)


def test_only_a_few_parts_are_held_at_once():
    made, held = [], []

    def parts():
        for _ in range(40):
            made.append(weakref.ref(values := np.full((10, 1), 0.5)))
            held.append(sum(each() is not None for each in made))
            yield pd.DataFrame(values, copy=False)

    tsv.write_tsv(parts, file := io.BytesIO())
    assert file.getvalue().count(b"0.5\n") == 400
    assert 1 < max(held) < 12
