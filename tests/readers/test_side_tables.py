"""Tables of transcripts and orthologues, dropped in with the expression files."""

import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.genes.species import human_genes
from exprism.analysis.readers import read_cohort

TP53, EGFR = "ENSG00000141510", "ENSG00000146648"
T1, T2, T3 = (f"ENST0000000000{i}" for i in (1, 2, 3))
KALLISTO = (
    ""
    f"target_id\tlength\teff_length\test_counts\ttpm\n{T1}.4\t9\t8\t10.5\t1\n{T2}.1\t9\t8\t7\t1\n{T3}.2\t9\t8\t10.5\t1\n"
)


@pytest.fixture
def together(upload):
    """Reads files, given by name, as one upload."""
    return lambda **files: read_cohort([upload(text, name) for name, text in files.items()])


def notes(reading):
    return " ".join(reading.receipt.notes)


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(f"TXNAME,GENEID\n{T1}.4,{TP53}\n{T2}.1,{EGFR}\n{T3}.2,{TP53}\n", id="tximport"),
        pytest.param(
            f"{T1}\t{TP53}\tTP53\n{T2}\t{EGFR}\tEGFR\n{T3}\t{TP53}\tTP53\n", id="no header or versions"
        ),
        pytest.param(
            "Gene name,Gene stable ID,Transcript stable ID,Transcript start (bp),Transcript length\n"
            f"TP53,{TP53},{T3},5,90\nEGFR,{EGFR},{T2},7,80\nTP53,{TP53},{T1},5,70\nTP53,{TP53},{T1},5,70\n",
            id="BioMart",
        ),
        pytest.param(
            f'"","tx","gene"\n"1","{T1}","{TP53}"\n"2","{T2}","{EGFR}"\n"3","{T3}","{TP53}"\n', id="write.csv"
        ),
    ],
)
def test_transcripts_are_added_up_by_their_table(together, table):
    reading = together(table=table, a=KALLISTO, b=KALLISTO)
    assert reading.tables()["expression"].to_numpy().tolist() == [[TP53, 21, 21], [EGFR, 7, 7]]
    assert reading.cohort.genes["symbol"].tolist() == ["TP53", "EGFR"]


def test_equal_transcripts_beside_their_gene_are_not_taken_for_copies(read):
    reading = read(f"tx\tgene_id\ta\tb\n{T1}\t{TP53}\t1\t2\n{T2}\t{TP53}\t1\t2\n")
    assert reading.cohort.values.tolist() == [[2, 4]]


def test_a_table_of_entrez_ids_is_no_sample(together):
    entrez = human_genes().table["entrez"].iloc[5000:5030]
    table = "".join(f"NM_{i}\t{number}\n" for i, number in enumerate(entrez))
    reading = together(a="".join(f"NM_{i}.1\t{i}\n" for i in range(30)), table=table)
    assert (reading.cohort.samples.index.tolist(), reading.cohort.genes["symbol"].tolist()) == (
        ["a"],
        entrez.index.tolist(),
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": KALLISTO}, "a: Its ids, such as ENST.* Add a transcript-to-gene table"),
        (
            {"a": KALLISTO, "t": "ENSMUST00000000001,Gnai3\n"},
            "t has too few of them: it has ENSMUST00000000001",
        ),
        (
            {"a": KALLISTO, "t": f"{T1},{TP53}\n{T2},{EGFR}\n"},
            "38% of the expression is in transcripts with no gene",
        ),
        (
            {"a": f"id,a\n{T1},7.5\n{T3},8.25\n", "t": f"{T1},{TP53}\n{T3},{TP53}\n"},
            "logs, which cannot be added",
        ),
        (
            {"a": "gene,a\nTP53,1\nEGFR,2\n", "b": "gene,b\nTP53,x\nEGFR,y\n"},
            "b: No table of numbers .* leave it out",
        ),
    ],
)
def test_refusals(together, files, cause):
    with pytest.raises(Refusal, match=cause):
        together(**files)


MOUSE = "gene,a\nActb,1\nCyp2d22,2\nIns1,3\nIns2,4\nEgfr,5\nGm42,6\n"
MGI = "DB Class Key\tCommon Organism Name\tNCBI Taxon ID\tSymbol\tEntrezGene ID\n" + "".join(
    f"{n}\tmouse, laboratory\t10090\t{mouse}\t{900 + n}\n{n}\thuman\t9606\t{human}\t{n}\n"
    for n, (mouse, human) in enumerate(
        [("Actb", "ACTB"), ("Cyp2d22", "CYP2D6"), ("Ins1", "INS"), ("Ins2", "INS")]
    )
)


def test_mouse_genes_need_no_table_of_orthologues(read):
    genes = read(MOUSE).cohort.genes
    assert genes["symbol"].tolist() == genes["gene"].tolist()
    assert genes["human_symbol"].tolist() == ["ACTB", "CYP2D6", "INS", "INS", "EGFR", ""]


@pytest.mark.parametrize(
    "table",
    [
        "human,mouse\nACTB,Actb\nCYP2D6,Cyp2d22\nINS,Ins1\nINS,Ins2\n",
        "Gene name,Human gene name,Human orthology confidence [0 "
        "low]\nActb,ACTB,1\nCyp2d22,CYP2D6,1\nIns1,INS,0\nIns2,INS,1\n",
        MGI,
    ],
)
def test_a_table_of_orthologues_outranks_the_shipped_ones(together, table):
    reading = together(counts=MOUSE, table=table.replace("CYP2D6", "CYP2D7"))
    assert reading.cohort.genes["human_symbol"].tolist() == ["ACTB", "CYP2D7", "INS", "INS", "EGFR", ""]
    assert reading.cohort.samples.index.tolist() == ["a"]
    assert "lacks the usual orthologue: Egfr" in notes(reading)


def test_ids_of_any_species_reach_human_symbols_through_either_table_or_both(together):
    first, second = "ENSMUSG99999999991", "ENSMUSG99999999992"
    counts, names = f"id,a\n{first}.3,1\n{second}.1,2\n", f"id,name\n{first},Actb\n{second},Cyp2d22\n"
    by_id = f"Gene stable ID,Human gene stable ID\n{first},ENSG00000075624\n{second},ENSG00000100197\n"
    symbols = [
        together(counts=counts, **tables).cohort.genes["human_symbol"].tolist()
        for tables in ({}, {"n": names}, {"o": by_id}, {"o": MGI, "n": names})
    ]
    assert symbols == [["", ""], *[["ACTB", "CYP2D6"]] * 3]


def test_gene_sets_refuse_genes_that_are_hardly_among_them(read):
    genes = read("gene,a\nAT1G01010,1\nAT1G01020,2\n").cohort.genes
    with pytest.raises(
        Refusal, match=r"Only 0 of these 2 genes .* has AT1G01010, .* the sets have \w+, \w+, \w+\."
    ):
        collection("hallmark").require_overlap(genes)
