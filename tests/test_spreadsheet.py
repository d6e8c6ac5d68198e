import numpy as np
import openpyxl
import pandas as pd
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.util.spreadsheet import Sheet, sheet_name, write_workbook

TEXTS = [
    "SEPT2",
    "MARCH1",
    "2310009E13",
    "=1+1",
    "{=A1}",
    "7157",
    "007",
    "http://x.org",
    "<r>a & b</r>",
    " a\n",
]


def test_text_stays_text_and_tiny_numbers_survive(tmp_path):
    numbers = [1e-300, np.finfo(float).tiny, -0.25, 0, np.nan, np.inf, 2**40, 1 / 3, 1e300, 5]
    table = pd.DataFrame({"=gene": TEXTS, "p": numbers, "f32": np.float32(0.1), "flag": False, "count": 0})
    write_workbook(path := tmp_path / "a.xlsx", [Sheet("a/b: [c]", table), Sheet("Empty", table.head(0))])
    book = openpyxl.load_workbook(path)
    page = book["a b c"]
    assert [(c.value, c.data_type, c.number_format) for c in page["A"]] == [
        (t, "s", "@") for t in ["=gene", *TEXTS]
    ]
    assert [c.value for c in page["B"]][1:] == [1e-300, 1e-307, -0.25, 0, None, "inf", *numbers[6:]]
    assert [c.value for c in page[2]][2:] == [0.1, False, 0]
    assert (page.freeze_panes, page.auto_filter.ref, book["Empty"].max_row) == ("B2", "A1:E11", 1)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("text", ["'quoted'", "x" * 30 + "'s", "🧬" * 20, "???", "a\0b"])
def test_any_title_names_a_sheet(tmp_path, text):
    write_workbook(tmp_path / "a.xlsx", [Sheet(text, pd.DataFrame({"a": [1]}))])
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames == [name := sheet_name(text)]
    assert 0 < len(name.encode("utf-16-le")) <= 62


def test_a_table_that_excel_would_cut_is_refused(tmp_path):
    with pytest.raises(Refusal, match="TSV"):
        write_workbook(tmp_path / "a.xlsx", [Sheet("Wide", pd.DataFrame(np.zeros((1, 16_385))))])
