"""Seeded layouts must give their cohort back; seeded damage must give a cohort or a refusal."""

import csv
import gzip
import io
import random
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.species import human_genes
from exprism.analysis.readers import Reading, cohort_tables, read_samples


@cache
def known_genes():
    return human_genes().table.iloc[:3000].reset_index().query("ensembl.str.len() == 15")


def table(rng):
    """Gene ids, sample names and values, with gaps in some."""
    genes = rng.sample(
        known_genes()[rng.choice(["symbol", "ensembl", "entrez"])].tolist(), rng.randint(8, 40)
    )
    style = rng.choice(["S{}", "liver {}", "{}00", "Zoë-{}", "a,b;{}"])
    samples = [style.format(i + 1) for i in range(rng.randint(1, 6))]
    values = np.random.default_rng(rng.getrandbits(32)).lognormal(4, 2, (len(genes), len(samples)))
    values = rng.choice([values.round(), values.round(9), np.log2(values).round(2)])
    if len(samples) > 1 and rng.random() < 0.3:
        values[rng.randrange(len(genes)), rng.randrange(len(samples))] = np.nan
    return genes, samples, values


def saved(rng, genes, samples, values, workbook):
    """The bytes and the name of a file that holds the table in some layout."""
    separator = rng.choice([",", "\t", ";", " ", "Excel"])
    rows = [["gene", *samples], *([gene, *row] for gene, row in zip(genes, values.tolist(), strict=True))]
    if not genes[0].isdigit() and rng.random() < 0.3:
        rows = [list(row) for row in zip(*rows, strict=True)]
        rows[0][0] = "sample"
    elif rng.random() < 0.3:
        rows = [[row[0], "a kinase, putative", 1500, *row[1:]] for row in rows]
        rows[0][1:3] = "description", "Length"
    elif rng.random() < 0.3:
        rows.append(["Total", *np.nansum(values, axis=0).round().tolist()])
    if separator != "Excel" and rng.random() < 0.3:
        del rows[0][0]
    if rng.random() < 0.3:
        rows.insert(rng.randint(1, len(rows)), [])
    if separator != " " and rng.random() < 0.3:
        rows[:0] = [["Liver study, second run"], []]
    rows = [["NA" if cell != cell else cell for cell in row] for row in rows]
    if separator == "Excel":
        return workbook(data=rows), "a.xlsx"
    decimal = rng.choice(".,") if separator in ";\t" else "."
    text, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows(
        [f"{c:.15g}".replace(".", decimal) if isinstance(c, float) else c for c in r] for r in rows
    )
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return rng.choice([(data, "a.txt"), (gzip.compress(data, mtime=0), "a.txt.gz")])


def in_a_format(rng, genes, samples, values):
    """The bytes and the name of a GCT file, a GEO series matrix, or a zip of one-sample files."""
    cells = [["NA" if cell != cell else f"{cell:.15g}" for cell in row] for row in values.tolist()]
    table = [[gene, *row] for gene, row in zip(genes, cells, strict=True)]
    kind, arms = rng.choice(["GCT", "GEO", "RSEM", "Salmon", "STAR", "GDC"]), ["x"] * len(samples)

    def text(rows):
        return "".join("\t".join(map(str, row)) + ending for row in rows).encode(encoding)

    ending, encoding = rng.choice(["\n", "\r\n"]), rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    if kind == "GCT":
        return text(
            [["#1.3"], [len(genes), len(samples), 0, 1], ["id", *samples], ["arm", *arms], *table]
        ), "a.gct"
    if kind == "GEO":
        start = [["!Series_title", "A study"], ["!Sample_title", *arms], ["!series_matrix_table_begin"]]
        return text([*start, ["ID_REF", *samples], *table, ["!series_matrix_table_end"]]), "a.txt"
    header, row = {
        "RSEM": ("gene_id length expected_count TPM", "{0} 900 {1} 1.5"),
        "Salmon": ("Name Length TPM NumReads", "{0} 900 1.5 {1}"),
        "STAR": ("N_unmapped 5 5 5", "{0} {1} {1} {1}"),
        "GDC": ("gene_id gene_type unstranded stranded_first", "{0} coding {1} 0"),
    }[kind]
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for i, sample in enumerate(samples, 1):
            rows = [header.split(), *(row.format(line[0], line[i]).split() for line in table)]
            archive.writestr(zipfile.ZipInfo(f"{sample}/quant.genes.sf"), text(rows))
    return data.getvalue(), "a.zip"


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(data) + 1)
        pieces = [b"", b"\n", b",", b"\t", b'"', b"#", b"-", b"\0", b"NA", b"1e999", b"9", rng.randbytes(1)]
        data[start : start + rng.choice([0, 1, 1, 10, 200])] = rng.choice(pieces)
    return bytes(data)


def damaged_sheet(rng, data):
    source, copy = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, damaged(rng, source.read(name)) if "sheet1" in name else source.read(name))
    return copy.getvalue()


@pytest.mark.parametrize("seed", range(80))
def test_every_layout_gives_its_table_back(read, workbook, seed):
    rng = random.Random(seed)
    genes, samples, values = table(rng)
    cohort = read(*saved(rng, genes, samples, values, workbook)).cohort
    assert (cohort.genes["gene"].tolist(), cohort.samples.index.tolist()) == (genes, samples)
    np.testing.assert_array_equal(cohort.values, values)


@pytest.mark.parametrize("seed", range(24))
def test_every_format_gives_its_table_back_and_refuses_or_survives_damage(read, seed):
    rng = random.Random(seed)
    genes, samples, values = table(rng)
    data, name = in_a_format(rng, genes, samples, np.abs(values))
    cohort = read(data, name).cohort
    assert (cohort.genes["gene"].tolist(), cohort.samples.index.tolist()) == (genes, samples)
    np.testing.assert_array_equal(cohort.values, np.abs(values))
    try:
        assert read(damaged(rng, data), name).cohort.genes["gene"].is_unique
    except Refusal as refusal:
        assert str(refusal).startswith(name)


@pytest.mark.parametrize("seed", range(12))
def test_exported_and_stored_cohorts_come_back_the_same(read, tmp_path, seed):
    rng = random.Random(seed)
    genes, samples, values = table(rng)
    values = values.astype(rng.choice([np.float32, np.float64])).astype(float)
    design = pd.DataFrame({"sample": samples, "site": "02", "dose": 1.125, "note": 'said "no", twice'})
    design = design.iloc[:, : rng.choice([1, 4])]
    text = pd.DataFrame(values, genes, samples).to_csv(index_label="gene")
    first = read(text, samples=design.to_csv(index=False))
    first.save(tmp_path / "saved")
    stored = Reading.load(tmp_path / "saved")
    expression, design = (t.to_csv(sep="\t", index=False) for t in cohort_tables(stored.cohort).values())
    second = read(expression, samples=design)
    np.testing.assert_array_equal(second.cohort.values, values)
    assert second.cohort.expression_hash == first.cohort.expression_hash
    assert stored.receipt == first.receipt
    pd.testing.assert_frame_equal(second.cohort.samples, first.cohort.samples)


@pytest.mark.parametrize("seed", range(100))
def test_damage_gives_a_cohort_or_a_refusal(read, upload, workbook, seed):
    rng = random.Random(seed)
    data, name = saved(rng, *table(rng), workbook)
    data = (damaged_sheet if name == "a.xlsx" and seed % 2 else damaged)(rng, data)
    design = damaged(rng, b"sample,group,os_event,os_days\nS1,wt,1,30\nS2,ko,0,1.5\nS3,wt,,9\n")
    try:
        cohort = read(data, name).cohort
        assert cohort.genes["gene"].is_unique and cohort.samples.index.is_unique
        assert not np.isinf(cohort.values).any()
    except Refusal as refusal:
        assert str(refusal).startswith(name)
    try:
        assert read_samples(upload(design), ["S1", "S2"]).table.index.tolist() == ["S1", "S2"]
    except Refusal as refusal:
        assert str(refusal).startswith("counts.txt")
