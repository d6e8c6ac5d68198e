import gzip

import openpyxl
import pytest

from exprism.analysis.readers.tables import grid, limits, text

TEXT = b"gene,a,b\nTP53,10,20\nEGFR,3,0\nACTB,5000,7\n"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (gzip.compress(TEXT, mtime=0)[:-12], "a.csv.gz", "cut short"),
        (TEXT, "a.csv.gz", "not the gzip file"),
        (b"PK\x03\x04" + TEXT, "a.xlsx", "damaged"),
        (TEXT, "a.h5ad", "is not AnnData"),
        (TEXT, "a.tar.gz", "archive is damaged"),
        (TEXT, "a.rds", ".rds file cannot be read"),
    ],
)
def test_unreadable_files(refusal, content, name, cause):
    assert cause in refusal(content, name)


def test_a_small_file_that_swells_is_stopped(refusal):
    assert "limit of 64 MB" in refusal(gzip.compress(b"0" * 2**24) * 8, "a.gz")


@pytest.mark.parametrize("noun", ["rows", "columns", "cells"])
def test_limits_of_a_table(refusal, monkeypatch, noun):
    monkeypatch.setattr(limits, f"MOST_{noun.upper()}", 2)
    assert f"more than 2 {noun}" in refusal(TEXT)


def test_limits_of_a_workbook(refusal, workbook, monkeypatch, tmp_path):
    book = openpyxl.Workbook()
    for i in range(1, 200):
        book.active.cell(300 * i, 40 * i, 1)
    book.save(tmp_path / "sparse.xlsx")
    assert "reaches to row 59,700 and column KTD" in refusal(
        (tmp_path / "sparse.xlsx").read_bytes(), "a.xlsx"
    )
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 10_000)
    assert "over the limit" in refusal(workbook(s=[["TP53", 1]] * 500), "a.xlsx")


def test_cells_are_found_across_blocks(read, refusal, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_CHARACTERS", 4)
    monkeypatch.setattr(grid, "_BYTES_IN_MEMORY", 4)
    monkeypatch.setattr(text, "_PIECE", 4)
    assert read(TEXT).cohort.values.tolist() == [[10, 20], [3, 0], [5000, 7]]
    assert read(b"gene;a\nTP53;1\nEGFR;2\nKRAS;3\nACTB;4,5\n").cohort.values[3, 0] == 4.5
    assert read(b"gene,a\nTP53,1\nEGFR,2\nKRAS,1000.1\n").cohort.values.ravel().tolist() == [1, 2, 1000.1]
    assert read(b'gene,note,a\nTP53,"two\nlines",1\n"EGFR","x,y",2\n').cohort.values.tolist() == [[1], [2]]
    assert "Cell C4" in refusal(TEXT.replace(b"7", b"x"))
