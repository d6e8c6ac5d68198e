"""Formats with rules of their own."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Source, read_cohort, read_gene_sets

TP53, EGFR = "ENSG00000141510.1", "ENSG00000146648.2"
RSEM = (
    "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n"
    f"{TP53}\tENST00000269305.9\t900\t750.5\t5.5\t1.25\t2.5\n{EGFR}\tENST00000275493.7\t80\t9\t3.25\t7.5\t9\n"
)
GDC = (
    "# gene-model: GENCODE "
    f"v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\tfpkm_unstranded\nN_unmapped\t\t\t7\t7\t7\t\t\nN_noFeature\t\t\t9\t90\t99\t\t\n{TP53}\tTP53\tprotein_coding\t40\t21\t19\t1.25\t2.5\n{EGFR}\tEGFR\tprotein_coding\t6\t4\t2\t7.5\t9\n"
)
SALMON = (
    "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    f"ENST00000269305.9|{TP53}|-|-|TP53-201|TP53|900|protein_coding|\t900\t750.5\t1\t2.5\n"
    f"ENST00000275493.7|{EGFR}|-|-|EGFR-201|EGFR|80|protein_coding|\t80\t9\t7.5\t3\n"
    f"ENST00000445888.6|{TP53}|-|-|TP53-202|TP53|500|protein_coding|\t500\t350\t0.25\t2.5\n"
)


def star(forward, reverse):
    summary = (
        "N_unmapped\t5\t5\t5\nN_multimapping\t6\t6\t6\nN_noFeature\t9\t900\t9000\nN_ambiguous\t3\t2\t1\n"
    )
    return f"{summary}{TP53}\t{forward + reverse}\t{forward}\t{reverse}\n{EGFR}\t2\t1\t1\n"


@pytest.mark.parametrize(
    ("text", "name", "counts"),
    [
        (RSEM, "a.genes.results", [5.5, 3.25]),
        (GDC, "a.rna_seq.augmented_star_gene_counts.tsv", [40, 6]),
        (SALMON, "a/quant.sf", [5, 3]),
    ],
)
def test_a_tool_s_file_gives_its_counts_or_for_a_map_of_tpm_its_tpm(upload, text, name, counts):
    reading = read_cohort([upload(text, name)])
    assert reading.tables()["expression"].to_dict("list") == {"gene": [TP53, EGFR], "a": counts}
    assert (reading.cohort.units, reading.receipt.open_questions) == (Units.COUNTS, ())
    for rates in (
        read_cohort([upload(text, name)], like=Units.LOG_TPM),
        read_cohort([upload(text, name)], None, {"measure": "tpm"}),
    ):
        assert (rates.cohort.values.ravel().tolist(), rates.cohort.units) == ([1.25, 7.5], Units.TPM)


@pytest.mark.parametrize(
    "text",
    [
        f"Gene ID\tGene Name\tReference\tStart\tCoverage\tFPKM\tTPM\n{TP53}\tTP53\t17\t5\t3.5\t2.5\t4.5\n",
        f"tracking_id\tgene_short_name\tFPKM\tFPKM_conf_lo\tFPKM_conf_hi\n{TP53}\tTP53\t4.5\t1.5\t9.5\n",
    ],
)
def test_stringtie_and_cufflinks_have_no_counts(read, text):
    cohort = read(text).cohort
    assert (cohort.values.tolist(), cohort.units) == ([[4.5]], Units.TPM)


def test_fractions_are_said_to_be_rounded_and_a_cut_file_is_refused(read, refusal):
    assert "rounded for count models" in " ".join(read(RSEM).receipt.notes)
    assert "Row 3" in refusal(RSEM[:-9])
    assert "Row 4" in refusal(SALMON[:-10])


@pytest.mark.parametrize(
    ("forward", "reverse", "strand", "count"),
    [(95, 5, "forward", 95), (5, 95, "reverse", 95), (48, 52, "unstranded", 100)],
)
def test_star_is_asked_once_for_its_strand(upload, forward, reverse, strand, count):
    reading = read_cohort([upload(star(forward, reverse), f"{name}/ReadsPerGene.out.tab") for name in "ab"])
    (question,) = reading.receipt.open_questions
    assert question.answer == strand
    assert f"102 unstranded, {forward + 1} forward, {reverse + 1} reverse" in question.text
    assert reading.tables()["expression"].iloc[0].to_dict() == {"gene": TP53, "a": count, "b": count}
    assert reading.cohort.n_genes == 2


def test_a_star_files_prefix_names_its_sample(upload):
    files = [upload(star(95, 5), f"{prefix}ReadsPerGene.out.tab") for prefix in ("a.", "b_", "c")]
    assert list(read_cohort(files).cohort.samples.index) == ["a", "b", "c"]


def test_libraries_of_opposite_strands_are_never_read_by_one_strand(upload):
    files = [upload(star(95, 5), "a.tab"), upload(star(5, 95), "b.tab")]
    assert read_cohort(files).cohort.values[0].tolist() == [100, 100]
    with pytest.raises(Refusal, match=r"b\.tab: This library seems reverse"):
        read_cohort(files, None, {"strand": "forward"})


def test_a_matrix_of_three_samples_is_not_star(read):
    assert read(f"gene\ta\tb\tc\nN_unmapped\t0\t0\t0\n{TP53}\t1\t2\t3\n").cohort.values.tolist() == [
        [1, 2, 3]
    ]


def test_files_of_different_tools_are_refused_by_the_odd_one(upload):
    files = [upload(GDC, "odd.tsv"), upload(RSEM, "a.results"), upload(RSEM, "b.results")]
    with pytest.raises(Refusal, match=r"odd\.tsv: It is from GDC STAR counts, but a\.results is from RSEM"):
        read_cohort(files)


def test_counts_and_fpkm_side_by_side_are_asked_about(read):
    text = "gene,a_FPKM,b_FPKM,a_count,b_count\nTP53,1.5,200.5,3,4\n"
    assert [(q.id, q.answer) for q in read(text).receipt.open_questions] == [("measure", "counts")]
    assert read(text).cohort.values.tolist() == [[3, 4]]
    fpkm = read(text, measure="fpkm").cohort
    assert (fpkm.values.tolist(), fpkm.units) == ([[1.5, 200.5]], Units.TPM)


GCT = "#1.3\n2\t2\t2\t2\nid\tsymbol\tscore\ta\tb\narm\tna\tna\tx\ty\nage\tna\tna\t61\t48\n"
GCT += "1_at\tTP53\t7\t5.5\t6.5\n2_at\tTP53\t8\t9.5\t8.5\n"


def test_gct(read, refusal):
    cohort = read(GCT).cohort
    assert cohort.values.tolist() == [[5.5, 6.5], [9.5, 8.5]]
    assert cohort.genes[["gene", "symbol"]].to_numpy().tolist() == [["1_at", ""], ["2_at", "TP53"]]
    assert cohort.samples.to_dict("list") == {"arm": ["x", "y"], "age": [61, 48]}
    assert read("#1.2\t\n1\t1\t\nName\tDescription\ta\nTP53\t7157\t9\n").cohort.values.tolist() == [[9]]
    assert "promises 2 genes and 2 samples, but the table has 1 and 2" in refusal(GCT[: GCT.index("2_at")])
    assert "Row 7 (2_at) has 4 cells" in refusal(GCT[:-5])


GEO = """!Series_title\t"A study"
!Series_supplementary_file\t"ftp://example.invalid/GSE1_counts.csv.gz"
!Sample_title\t"liver 1"\t"liver 2"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"age: 61"\t"arm: y"
!Sample_characteristics_ch1\t"arm: x"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
{}!series_matrix_table_end
"""
PROBES = "1\t500\t600\n2\t900\t800\n3\t20\tnull\n9\t70\t75\n"
PLATFORM = """^PLATFORM = GPL1
#ID = The probe
!platform_table_begin
ID\tRANGE_START\tgene_assignment
1\t100\tNM_1 // TP53 // tumor protein /// NM_2 // TP53 // tumor protein
2\t200\tNM_1 // TP53 // tumor protein /// NR_1 // MIR4640 // microRNA
3\t300\tNM_3 // KRAS // a GTPase /// NM_4 // NRAS // a GTPase
9\t400\tNM_5 // EGFR // a receptor
!platform_table_end
"""


def test_geo_probes_are_no_entrez_ids_and_no_counts(read):
    reading = read(GEO.format(PROBES), samples="title,sex\nliver 2,f\nliver 1,m\n")
    np.testing.assert_array_equal(reading.cohort.values, [[500, 600], [900, 800], [20, np.nan], [70, 75]])
    assert (reading.receipt.id_type, reading.receipt.recognised_genes) == ("probe", 0)
    assert reading.cohort.units is Units.LINEAR
    assert reading.cohort.samples[["arm", "sex"]].to_numpy().tolist() == [["x", "m"], ["y", "f"]]
    np.testing.assert_array_equal(reading.cohort.samples["age"], [61, np.nan])


@pytest.mark.parametrize(
    "table",
    [PLATFORM, "ID,Gene Symbol,ENTREZ_GENE_ID\n1,TP53,7157\n2,TP53,7157\n3,KRAS /// NRAS,\n9,EGFR,1956\n"],
)
def test_a_probe_table_gives_each_gene_its_brightest_probe(upload, table):
    reading = read_cohort([upload(table, "GPL1.txt"), upload(GEO.format(PROBES))])
    assert reading.tables()["expression"].to_numpy().tolist() == [["TP53", 900, 800], ["EGFR", 70, 75]]
    assert "1 probe with no gene or several: 3" in " ".join(reading.receipt.notes)


def test_geo_with_no_values_describes_the_samples_of_its_counts(upload):
    counts, series = upload("gene,liver 2,liver 1\nTP53,1,2\n"), upload(GEO.format(""), "series.txt")
    for reading in (read_cohort([counts], series), read_cohort([series, counts])):
        assert reading.cohort.samples[["accession", "arm"]].to_numpy().tolist() == [
            ["GSM2", "y"],
            ["GSM1", "x"],
        ]


def test_geo_with_no_values_or_no_end_is_refused(refusal):
    assert all(part in refusal(GEO.format("")) for part in ("2 samples", "GSE1_counts.csv.gz"))
    assert "series_matrix_table_end" in refusal(GEO.format(PROBES)[:-30])


def test_h5ad(tmp_path):
    counts, source = np.array([[1, 200, 0], [4, 0, 600]]), Source(tmp_path / "data", "a.h5ad")
    samples = pd.DataFrame({"arm": pd.Categorical(["x", None]), "age": [61, 48]}, ["a", "b"])
    data = anndata.AnnData(np.log2(counts + 0.5), samples, pd.DataFrame(index=["TP53", "EGFR", "ACTB"]))
    data.write_h5ad(source.path)
    reading = read_cohort([source])
    np.testing.assert_array_equal(reading.cohort.values, np.log2(counts + 0.5).T)
    assert reading.cohort.samples.to_dict("list") == {"arm": ["x", None], "age": [61, 48]}
    data.layers["counts"] = sparse.csr_matrix(counts)
    data.write_h5ad(source.path)
    reading = read_cohort([source])
    assert [(q.id, q.answer) for q in reading.receipt.open_questions] == [("layer", "counts")]
    assert reading.cohort.values.tolist() == counts.T.tolist()
    with h5py.File(source.path, "a") as file:
        file["uns/more"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
    with pytest.raises(Refusal, match="outside itself"):
        read_cohort([source])


def test_logs_of_counts_can_be_turned_back(read):
    counts = np.arange(40).reshape(4, 10) ** 2
    text = pd.DataFrame(np.log2(counts + 1), ["TP53", "EGFR", "ACTB", "KRAS"]).add_prefix("s").to_csv()
    assert read(text).cohort.units is Units.LOG
    restored = read(text, counts="restore").cohort
    assert (restored.values.tolist(), restored.units) == (counts.tolist(), Units.COUNTS)
    assert read(text, units="counts").cohort.values.tolist() == counts.tolist()


def test_gmt(upload, refusal):
    text = "FIRST\tEGFR\tTP53\tSEPT7,1.0\tKRAS\nSECOND\t\tTP53\n"
    assert read_gene_sets(upload(text, "a.gmt")).sets == {
        "FIRST": ["TP53", "SEPT7", "KRAS"],
        "SECOND": ["TP53"],
    }
    reading = read_cohort([upload("gene,a\nTP53,1\nSEPTIN7,2\nEGFR,3\n"), upload(text, "a.gmt")])
    assert "2 gene sets of 3 genes, of which 2 (67%) are in the cohort" in reading.receipt.notes[-1]
    assert "Upload an expression table" in refusal(text, "a.gmt")
