import gzip
from datetime import date

import numpy as np
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.species import human_genes
from exprism.analysis.readers import read_cohort

CLEAN = "gene,a,b\nTP53,10,20\nEGFR,3,0\nACTB,5000,7\n"
VALUES = {"TP53": {"a": 10, "b": 20}, "EGFR": {"a": 3, "b": 0}, "ACTB": {"a": 5000, "b": 7}}
TP53, EGFR, CD99 = "ENSG00000141510", "ENSG00000146648", "ENSG00000002586"


def values(reading):
    return reading.tables()["expression"].set_index("gene").to_dict("index")


def notes(reading):
    return " ".join(reading.receipt.notes)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.replace("\n", "\r"), id="old Mac"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="UTF-16"),
        pytest.param(CLEAN.replace(",", " ; "), id="padded semicolons"),
        pytest.param('"a" "b"\n"TP53" 10 20\n"EGFR" 3 0\n"ACTB" 5e+03 7\n', id="write.table"),
        pytest.param("        a   b\nTP53   10  20\nEGFR    3   0\nACTB 5000   7\n", id="aligned"),
        pytest.param('"","id","a","b"\n"1","TP53",10,20\n"2","EGFR",3,0\n"3","ACTB",5000,7\n', id="numbered"),
        pytest.param("Liver study\nRun,2024\n\n# by Jo, v2\n" + CLEAN, id="titles"),
        pytest.param(CLEAN.replace(",", ",\t").replace("\n", "\t\n"), id="padded with tabs"),
        pytest.param(CLEAN.replace("gene,a,b", "Hybridization REF,a,b\ngene_id,count,count"), id="Firehose"),
        pytest.param("#" + CLEAN, id="header as a comment"),
        pytest.param(",ctrl,ctrl\n" + CLEAN.replace("b\n", "b\n,reads,reads\n"), id="groups and units"),
        pytest.param(CLEAN.replace("b\n", "b\nbatch,1,2\n"), id="a row of batches"),
        pytest.param(CLEAN + ",,\nTotal,5013,27\nSource: our lab\n", id="footers"),
        pytest.param(",gene,a,,b,\n,TP53,10,,20,\n\n,EGFR,3,,0,\n,ACTB,5000,,7,\n", id="empty columns"),
        pytest.param("a,b,gene,Mean\n10,20,TP53,15\n3,0,EGFR,1.5\n5000,7,ACTB,2503.5\n", id="ids inside"),
        pytest.param("sample,TP53,EGFR,ACTB,age,arm\na,10,3,5000,61,x\nb,20,0,7,48,y\n", id="transposed"),
        pytest.param("gene;a;b\nTP53;10,0;20,0\nEGFR;3,0;0,0\nACTB;5.000,0;7,0\n", id="decimal commas"),
        pytest.param("gene;a;b\nTP53;10;20\nEGFR;3;0\nACTB;5\u00a0000;7\n", id="thousands spaces"),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(read, content):
    reading = read(content)
    assert values(reading) == VALUES
    assert reading.receipt.open_questions == ()


def test_gzip_and_excel_equal_text(read, workbook):
    rows = [[], [None, "gene", "a", "b"], *([None, gene, *row.values()] for gene, row in VALUES.items())]
    packed, excel = read(gzip.compress(CLEAN.encode()), "A.CSV.GZ"), read(workbook(data=rows), "a.xlsx")
    assert packed.cohort.expression_hash == excel.cohort.expression_hash == read(CLEAN).cohort.expression_hash
    assert packed.receipt.files[0].format == "comma-separated text, gzip"
    assert values(read(CLEAN, "text_called.xls")) == VALUES


def test_names_are_kept_as_written(read):
    names = ["65937", "007", "Müller 1", "Max", "GC"]
    text = "\t".join(names) + "\nTP53\t1\t2\t3\t4\t5\nEGFR\t6\t7\t8\t9\t10\n"
    assert read(text.encode("cp1252")).cohort.samples.index.tolist() == names


def test_numbers_are_the_nearest_float_and_narrow_only_without_loss(read):
    texts = ["0.1", "25.066520391999997", "8.98846567431158e-30", "4.35"]
    cohort = read("gene,a,b\nTP53,{},{}\nEGFR,{},{}\n".format(*texts)).cohort
    assert cohort.values.ravel().tolist() == [float(text) for text in texts]
    assert read(CLEAN).cohort.values.dtype == np.float32
    assert read(CLEAN.replace("5000", "16777217")).cohort.values[2, 0].item() == 16777217


@pytest.mark.parametrize(("mark", "other"), [(",", "comma"), (".", "point")])
def test_a_mark_that_could_be_thousands_or_decimals_is_asked_about(read, mark, other):
    text = f"gene;a;b\nTP53;1{mark}234;20\nEGFR;3;0\n"
    assert [question.id for question in read(text).receipt.open_questions] == ["decimal"]
    assert values(read(text))["TP53"]["a"] == 1234
    assert values(read(text, decimal=other))["TP53"]["a"] == 1.234


def test_three_decimals_are_no_question(read, workbook):
    assert read("gene,a,b\nTP53,6.168,11.360\nEGFR,7.001,0\n").receipt.open_questions == ()
    excel = read(workbook(s=[["gene", "a", "b"], ["TP53", 6.168, 11], ["EGFR", 7, 8]]), "a.xlsx")
    assert values(excel)["TP53"]["a"] == 6.168


def test_blanks_are_missing_and_empty_samples_are_left_out(read):
    reading = read("gene,a,b,c\nTP53,,20,\nEGFR,3,NA,\nACTB,NA,NA,NA\n")
    np.testing.assert_array_equal(reading.cohort.values, [[np.nan, 20], [3, np.nan]])
    assert all(part in notes(reading) for part in ("no values: c.", "no values: ACTB.", "2 empty cells"))


def test_featurecounts(read):
    reading = read(
        '# Program:featureCounts v2; Command:"featureCounts" "-a" "x.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\n"
        f"{TP53}\t17;17\t1;50\t20;90\t-;-\t2500\t10\t20\n{EGFR}\t7\t5\t900\t-\t896\t3\t0\n",
        samples="sample,group\nb,y\na,x\n",
    )
    assert reading.cohort.values.tolist() == [[10, 20], [3, 0]]
    assert reading.cohort.genes["length"].tolist() == [2500, 896]
    assert reading.cohort.samples["group"].to_dict() == {"a": "x", "b": "y"}
    assert "Chr, Start, End, Strand, Length" in notes(reading)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["/r/PBS_1.Aligned.sortedByCoord.out.bam", "/r/PBS_2_sorted.bam"], ["PBS_1", "PBS_2"]),
        (["star/m1/Aligned.sortedByCoord.out.bam", "star/m2/Aligned.sortedByCoord.out.bam"], ["m1", "m2"]),
        (["run1/a.bam", "run2/a.bam"], ["run1/a.bam", "run2/a.bam"]),
    ],
)
def test_samples_named_by_bam_files_get_short_names_where_those_differ(read, columns, expected):
    table = "gene\t{}\t{}\n".format(*columns) + f"{TP53}\t10\t20\n{EGFR}\t3\t0\n"
    reading = read(table, samples="sample,group\n{1},y\n{0},x\n".format(*columns))
    assert reading.cohort.samples["group"].to_dict() == dict(zip(expected, "xy", strict=True))


def test_the_names_of_bam_files_can_be_kept(read):
    reading = read(f"gene\ta.bam\tb.bam\n{TP53}\t10\t20\n{EGFR}\t3\t0\n", names="keep")
    assert list(reading.cohort.samples.index) == ["a.bam", "b.bam"]


def test_the_best_column_of_ids_is_the_key(read):
    cbio = read("Hugo_Symbol\tEntrez_Gene_Id\ta\nTP53\t7157\t1\nEGFR\t1956\t2\n")
    assert values(cbio) == {"TP53": {"a": 1}, "EGFR": {"a": 2}}
    entrez = read("GeneID,a\n7157,1\n1956,2\n")
    assert (entrez.receipt.id_type, entrez.cohort.genes["symbol"].tolist()) == ("Entrez", ["TP53", "EGFR"])
    probes = read("ID,Symbol,a\n1007_s_at,DDR1,7.5\n1053_at,RFC2,6.5\n117_at,RFC2,9.5\n121_at,---,8.5\n")
    assert values(probes) == {"DDR1": {"a": 7.5}, "RFC2": {"a": 9.5}}
    assert "no gene id: row 5" in notes(probes)
    mouse = read("name,id,a\nActb,ENSMUSG00000029580,1\nEgfr,ENSMUSG00000020122,2\n")
    assert mouse.cohort.genes.iloc[0].tolist() == ["ENSMUSG00000029580", "Actb", "ACTB", "mouse"]


def test_htseq_has_no_header_and_ends_in_summary_rows(read):
    text = f"{TP53}.3\t10\n{EGFR}.1\t3\n__no_feature\t900\n__ambiguous\t5\n"
    reading = read(gzip.compress(text.encode()), "liver.1.htseq.counts.gz")
    assert values(reading) == {f"{TP53}.3": {"liver.1": 10}, f"{EGFR}.1": {"liver.1": 3}}
    assert "__no_feature, __ambiguous" in notes(reading)


def test_no_human_gene_is_taken_for_a_total_or_an_annotation(read):
    symbols = human_genes().table.index[~human_genes().table.index.str.contains(r"[\d,]")].tolist()
    across = "sample\t" + "\t".join([*symbols, "TPM1"]) + "\na" + "\t5" * (len(symbols) + 1)
    down = "gene\ta\n" + "".join(f"{symbol}\t5\n" for symbol in symbols)
    assert {"MAX", "GC", "CPM"} < set(symbols)
    assert read(across).cohort.genes["gene"].tolist() == [*symbols, "TPM1"]
    assert read(down).cohort.genes["gene"].tolist() == symbols


def test_repeated_counts_are_added_but_copies_are_not(read):
    rows = f"{CD99}.5,1,2\n{TP53},7,8\n{CD99}.5_PAR_Y,1,2\n{TP53},7,8\nAC004556.1,1,1\nAC004556.3,2,2\n"
    reading = read("gene,a,b\n" + rows)
    assert reading.cohort.genes["gene"].tolist() == [f"{CD99}.5", TP53, "AC004556.1", "AC004556.3"]
    assert reading.cohort.values.tolist() == [[2, 4], [7, 8], [1, 1], [2, 2]]
    assert f"more than once: {CD99}" in notes(reading)


def test_repeated_logs_keep_the_highest_row(read):
    reading = read("gene,a,b\nTP53,5.5,9.5\nEGFR,7.5,7.5\nTP53,8.5,8.5\n")
    assert values(reading)["TP53"] == {"a": 8.5, "b": 8.5}


def test_genes_turned_into_dates(read, workbook):
    text = read("gene,a\nTP53,1\n7-Sep,2\nMar-01,3\nMar-05,4\n01.12.2021,5\nSep-15,6\n")
    assert values(text) == {"TP53": {"a": 1}, "SEPTIN7": {"a": 2}, "MARCHF5": {"a": 4}, "SELENOF": {"a": 6}}
    assert "Mar-01, 01.12.2021" in notes(text)
    assert list(values(read("gene,a\nTP53,1\nEGFR,2\n44446,3\n"))) == ["TP53", "EGFR", "SEPTIN7"]
    rows = [["gene", "a"], ["TP53", 1], [date(2021, 9, 2), 2], [date(2007, 9, 1), 3]]
    assert list(values(read(workbook(s=rows), "a.xlsx"))) == ["TP53", "SEPTIN2"]


def test_orientation_is_asked_when_neither_side_is_known(read):
    text = ",C3,C5,C7\nfoo,1,2,3\nbar,4,5,6\nbaz,7,8,9\nqux,1,1,1\n"
    assert [(q.id, q.answer) for q in read(text).receipt.open_questions] == [("orientation", "rows")]
    answered = read(text, orientation="columns")
    assert values(answered)["C5"] == {"foo": 2, "bar": 5, "baz": 8, "qux": 1}
    assert answered.receipt.open_questions == ()


def test_orientation_can_be_changed_even_where_it_is_plain(read):
    assert list(values(read(CLEAN, orientation="columns"))) == ["a", "b"]
    replicates = read(",wt1,wt2,wt3,ko1,ko2,ko3\nsugars,1,2,3,4,5,6\nfats,7,8,9,1,2,3\n")
    assert (replicates.cohort.n_samples, replicates.receipt.open_questions) == (6, ())


def test_a_transposed_table_brings_its_sample_variables(read):
    reading = read("sample,arm,os_days,os_event,TP53,EGFR\na,x,30,1,10,3\nb,y,900,0,20,0\n")
    assert values(reading) == {"TP53": {"a": 10, "b": 20}, "EGFR": {"a": 3, "b": 0}}
    assert reading.cohort.samples.loc["b"].tolist() == ["y", 900, 0]
    assert (reading.receipt.patients, reading.receipt.events) == (2, 1)


def test_a_sum_that_float32_cannot_hold_is_exact(read):
    assert values(read("gene,a\nTP53,16777216\nTP53,1\n")) == {"TP53": {"a": 16777217}}


def test_several_sheets_are_asked_about_but_notes_are_not(read, refusal, workbook):
    raw, other, about = [["gene", "a"], ["TP53", 1]], [["gene", "a"], ["TP53", 2]], [["Read me"], ["By Jo"]]
    assert read(workbook(about=about, raw=raw), "a.xlsx").receipt.open_questions == ()
    book = workbook(about=about, raw=raw, other=other)
    (question,) = read(book, "a.xlsx").receipt.open_questions
    assert (question.id, list(question.options), question.answer) == ("sheet", ["raw", "other"], "raw")
    assert values(read(book, "a.xlsx", sheet="other")) == {"TP53": {"a": 2}}
    assert "Choose from: raw, other" in refusal(book, "a.xlsx", sheet="about")


def test_a_faulty_first_sheet_leaves_a_choice(read, refusal, workbook):
    book = workbook(first=[["gene", "a"], ["TP53", "x"], ["EGFR", 1]], second=[["gene", "a"], ["TP53", 2]])
    reading = read(book, "a.xlsx")
    assert [question.answer for question in reading.receipt.open_questions] == ["second"]
    assert "Cell B2" in notes(reading)
    assert "Cell B2" in refusal(book, "a.xlsx", sheet="first")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Title\n\n" + CLEAN.replace("20", "about 20"), "Cell C4 (TP53, b) holds “about 20”"),
        ("gene,a\nTP53,low\nEGFR,3\nACTB,4\n", "Cell B2 (TP53, a) holds “low”"),
        (CLEAN.replace("5000", "Inf"), "Cell B4"),
        ("gene;a;b\nTP53;1.5;2.5\nEGFR;3,25;0.5\n", "Cell B3"),
        (CLEAN + "KRAS,4", "Row 5 (KRAS) has 2 cells"),
        (CLEAN.replace("5000", "5,000"), "Row 4 (ACTB) has 4 cells"),
        ("gene,a,note\nTP53,1,x\nEGFR,2,y\nACTB,5,000,z\n", "Row 4 (ACTB) has 4 cells"),
        ("gene,a,b\nTP53,1,2,3\nEGFR,4,5,6\n", "has 4 cells, but the first row has 3"),
        (CLEAN.replace("gene,a,b", "gene,a,a"), "Cells B1 and C1 both name the sample “a”"),
        ("a,b,c,\nTP53,1,2,3\nEGFR,4,5,6\n", "Cell D1 is blank"),
        (CLEAN.replace("EGFR", '"EGFR'), "Row 3 has a quotation mark"),
        (CLEAN.partition("\n")[2], "no row above it names the samples"),
        ("a,b\n7157,20\n1956,0\n", "Add gene ids"),
        (",a,b\n1,5,6\n2,7,8\n9,9,9\n", "numbered (1, 2, 9)"),
        ("gene,logFC,P.Value\nTP53,1.5,0.01\n", "logFC, P.Value"),
        ("id,a\nENST00000513300.5,4\nENST00000282507.7,5\n", "transcripts"),
        ('!Series_title\t"x"\nID_REF\tGSM1\n7892501\t7.2\n', "GEO"),
        ("sample,age,os_event\nS1,61,0\nS2,48,1\n", "Upload it as the sample table"),
        ("gene,a_count,a_TPM,b_count\nTP53,1,2.5,3\n", "different measures (a_count, a_TPM)"),
        ("gene,sample,count\nTP53,a,1\nTP53,b,2\nEGFR,a,3\nEGFR,b,4\n", "Pivot it"),
        ("", "No table"),
        (bytes(range(256)) * 4, "It is not text"),
    ],
)
def test_refusals_name_the_file_and_the_cause(refusal, content, cause):
    message = refusal(content)
    assert message.startswith("counts.txt: ")
    assert cause in message


def test_a_count_formatted_as_a_date_is_refused(refusal, workbook):
    rows = [["gene", "a"], ["TP53", 4], [], ["EGFR", date(1907, 9, 3)], ["ACTB", 5]]
    assert "Cell B4 (EGFR, a) is a date" in refusal(workbook(s=rows), "a.xlsx")


def test_files_are_joined_by_gene(upload):
    files = [upload("TP53\t1\nEGFR\t2\n", "x.tsv"), upload("gene,count\nEGFR,4\nTP53,3\nBy Jo\n", "y.csv")]
    assert values(read_cohort(files)) == {"TP53": {"x": 1, "y": 3}, "EGFR": {"x": 2, "y": 4}}


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("gene,c\nTP53,1\nEGFR,2\nKRAS,3\n", "odd.csv: Its genes differ .* lacks ACTB; it adds KRAS"),
        ("gene,a\nTP53,1\nEGFR,2\nACTB,3\n", "odd.csv: The sample “a” is also in counts.txt"),
        ("gene,c\nTP53,7.5\nEGFR,8.25\nACTB,12.5\n", "odd.csv seems to hold log2"),
    ],
)
def test_the_odd_file_of_a_batch_is_named(upload, second, cause):
    with pytest.raises(Refusal, match=cause):
        read_cohort([upload(CLEAN), upload(second, "odd.csv")])
