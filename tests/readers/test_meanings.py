"""Ordinary files whose values were read faithfully, and then taken for something else."""

import io
import tracemalloc

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest

from exprism.analysis.core.declaring import design_of
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.species import Species, catalogue, human_genes
from exprism.analysis.readers import cohort_tables, read_cohort, read_gene_sets
from exprism.analysis.survival import OutcomeSettings, select_patients
from exprism.analysis.util.output import to_tsv

GENES = human_genes().table.query("type == 'protein-coding' and ensembl != ''")[::50][:300]
NAMES = ["c1", "c2", "c3", "t1", "t2", "t3"]
_random = np.random.default_rng(0)
MEANS = 2 ** _random.uniform(1, 11, (300, 1)) * _random.lognormal(0, 0.3, (300, 6))
COUNTS = pd.DataFrame(_random.poisson(MEANS), pd.Index(GENES.index, name="gene"), NAMES)
SHEET = "sample,group\n" + "".join(f"{name},{name[0]}\n" for name in NAMES)


def is_whole(reading):
    cohort = reading.cohort
    return list(cohort.samples.index) == NAMES and np.array_equal(cohort.values, COUNTS)


@pytest.mark.parametrize("species", [Species.HUMAN, Species.MOUSE])
def test_a_column_of_entrez_ids_is_no_sample_whatever_its_title(read, species):
    known = catalogue(species).table.query("entrez.str.isdigit()")[:300]
    table = COUNTS.set_axis(known.index)
    table.insert(0, "NCBI", known["entrez"])
    assert is_whole(read(table.to_csv()))


def test_lines_in_quotation_marks(read):
    assert is_whole(read("".join(f'"{line}"\r\n' for line in COUNTS.to_csv(sep="\t").splitlines())))


def test_a_gct_with_numbered_rows(read):
    table = COUNTS.reset_index(names="Description")
    table.insert(0, "Name", GENES["ensembl"].str[:15].to_numpy())
    reading = read("#1.3\n300\t6\t2\t0\n" + table.to_csv(sep="\t", index_label="id"), "a.gct")
    assert is_whole(reading)
    assert reading.cohort.genes["gene"].tolist() == table["Name"].tolist()


def test_ncbis_annotation_is_a_side_table(upload):
    about = GENES.reset_index()[["entrez", "symbol"]].set_axis(["GeneID", "Symbol"], axis=1)
    about = about.assign(ChrStart=range(1000, 1300), ChrStop=range(5000, 5300), Length=4000)
    counts = COUNTS.set_axis(about["GeneID"]).to_csv(sep="\t")
    reading = read_cohort([upload(counts, "a.tsv"), upload(about.to_csv(sep="\t", index=False), "b.tsv")])
    assert is_whole(reading)
    assert reading.cohort.genes["symbol"].tolist() == list(GENES.index)


def test_a_small_gmt(upload):
    text = "UP\tmine\tTP53\tEGFR\tMYC\nDOWN\tmine\tKRAS\tPTEN\tRB1\tAPC\n"
    assert [len(genes) for genes in read_gene_sets(upload(text, "a.gmt")).sets.values()] == [3, 4]


def test_a_sample_table_settles_the_orientation(read):
    text = np.log2(COUNTS + 20).set_axis(17200001 + 37 * np.arange(300)).to_csv()
    assert [question.id for question in read(text).receipt.open_questions] == ["orientation"]
    assert read(text, samples=SHEET).receipt.open_questions == ()


def test_a_row_with_a_symbol_and_no_id_is_kept(read):
    genes = read(
        "gene_id,gene_name,a\nENSG00000141510,TP53,1\nENSG00000146648,EGFR,2\n,KRAS,3\n"
    ).cohort.genes
    assert genes["symbol"].tolist() == ["TP53", "EGFR", "KRAS"]


def test_a_files_own_names_stand(read):
    plant = read("gene_id,gene_name,a\nAT5G52310,RD29A,1\nAT5G52320,COR15A,2\nAT1G65480,FT,3\n")
    assert (plant.cohort.genes["symbol"].tolist(), plant.receipt.species) == (
        ["RD29A", "COR15A", "FT"],
        "other",
    )
    mouse = read("gene_id,gene_name,a\nENSMUSG00000090000,Lyz2,1\nENSMUSG00000090004,Saa3,2\n")
    assert mouse.cohort.genes["symbol"].tolist() == ["Lyz2", "Saa3"]


def test_files_named_after_geo_accessions_meet_their_sheet(upload):
    files = [
        upload(COUNTS[name].to_csv(header=False), f"GSM{10 + i}_{name}.txt") for i, name in enumerate(NAMES)
    ]
    sheet = "accession,group\n" + "".join(f"GSM{10 + i},{name[0]}\n" for i, name in enumerate(NAMES))
    assert "".join(read_cohort(files, upload(sheet, "a.csv")).cohort.samples["group"]) == "cccttt"


def test_a_stray_cell_costs_no_memory(read, workbook):
    book = openpyxl.load_workbook(io.BytesIO(workbook(s=[["gene", *NAMES], *COUNTS.itertuples()])))
    book["s"]["ALL30000"], file = "note", io.BytesIO()
    book.save(file)
    tracemalloc.start()
    reading = read(file.getvalue(), "a.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert is_whole(reading) and peak < 60e6
    assert "a.xlsx: Ignored 1 cell far outside the table: ALL30000." in reading.receipt.notes


@pytest.fixture(scope="module")
def lanes():
    split = np.random.default_rng(1).multinomial(COUNTS, [0.25] * 4).reshape(300, 24)
    return pd.DataFrame(split, COUNTS.index, [f"{name}_L00{lane}" for name in NAMES for lane in range(1, 5)])


def test_lanes_are_added_up_whichever_the_sheet_lists(read, lanes):
    by_lane = "sample,group,lane\n" + "".join(f"{name},{name[0]},{name[-4:]}\n" for name in lanes)
    nf_core = "sample,fastq_1,group\n" + "".join(f"{name[:2]},{name}.fq.gz,{name[0]}\n" for name in lanes)
    for sheet in (SHEET, by_lane, nf_core):
        reading = read(lanes.to_csv(), samples=sheet)
        assert is_whole(reading) and not reading.receipt.open_questions
        assert reading.cohort.samples.to_dict("list") == {"group": list("cccttt")}
    assert read(lanes.to_csv(), samples=SHEET, lanes="keep").cohort.samples["group"].count() == 24
    with pytest.raises(Refusal, match="c1 has several values of group"):
        read(lanes.to_csv(), samples=by_lane.replace("c1_L002,c", "c1_L002,t"))


def test_replicates_that_are_named_as_lanes_are_asked_about(read):
    table = COUNTS.set_axis([f"{name[0]}_L00{name[1]}" for name in NAMES], axis=1)
    assert [question.id for question in read(table.to_csv()).receipt.open_questions] == ["lanes"]


def test_scaled_counts_and_old_arrays(read):
    scaled = pd.DataFrame(MEANS, COUNTS.index, NAMES).to_csv(sep="\t")
    assert read(scaled, "salmon.merged.gene_counts_length_scaled.tsv").cohort.units == "counts"
    rng = np.random.default_rng(0)
    old = pd.DataFrame(rng.lognormal(3, 2.5, (300, 1)) + rng.normal(-10, 60, (300, 6)), COUNTS.index, NAMES)
    assert (old < 0).mean(axis=None) > 0.3
    assert read(old.round().to_csv()).cohort.units == "linear"


def test_xenas_averaged_samples(read):
    counts = COUNTS.assign(t3=(COUNTS["t2"] + COUNTS["t3"]) / 2)
    text = np.log2(counts + 1).to_csv(sep="\t")
    for reading in (read(text, "TCGA-BRCA.star_counts.tsv"), read(text, counts="restore")):
        assert reading.cohort.units == "counts"
        np.testing.assert_array_equal(reading.cohort.values, counts)
    assert read(text, "TCGA-BRCA.star_counts.tsv", units="log").cohort.units == "log"


def test_natural_logs_and_the_layer_of_counts_in_h5ad(read, tmp_path):
    data = anndata.AnnData(np.log1p(COUNTS.T / 3), uns={"log1p": {}})
    data.write_h5ad(path := tmp_path / "a.h5ad")
    np.testing.assert_allclose(read(path.read_bytes(), "a.h5ad").cohort.values, np.log2(COUNTS / 3 + 1))
    anndata.AnnData(COUNTS.T, layers={"normed_counts": COUNTS.T / 3}).write_h5ad(path)
    assert is_whole(read(path.read_bytes(), "a.h5ad"))


@pytest.mark.parametrize(
    "answer",
    ["counts=restore", "strand=reverse", "sheet=raw", "layer=X", "event=1", "log_base=e", "unit=tpm"],
)
def test_an_answer_that_cannot_be_followed_is_refused(refusal, answer):
    assert f"The answer {answer} cannot be followed" in refusal(COUNTS.to_csv(), **dict([answer.split("=")]))


def test_an_answer_outranks_what_seemed_plain(read, refusal):
    sheet = "sample,os_days,os_event\n" + "".join(
        f"{name},{i}00,{int(i < 2)}\n" for i, name in enumerate(NAMES)
    )
    assert read(COUNTS.to_csv(), samples=sheet).receipt.events == 2
    assert read(COUNTS.to_csv(), samples=sheet, event="0").receipt.events == 4
    assert "allows only “days”" in refusal(COUNTS.to_csv(), samples=sheet, time_unit="months")
    assert "allows only “point”" in refusal("gene,a\nTP53,1.5\nEGFR,200.25\n", decimal="comma")


def test_spike_ins_empty_libraries_and_copies(read):
    spikes = pd.DataFrame(10**6, ["ERCC-00002", "ERCC-00130"], NAMES)
    assert is_whole(read(pd.concat([COUNTS, spikes]).to_csv()))
    warnings = read(COUNTS.assign(c2=0, t3=COUNTS["t1"]).to_csv()).receipt.warnings
    assert warnings == ("Sample c2: it has no reads.", "Sample t3: it is a copy of t1.")


def test_a_likely_pair_is_offered_and_made_only_on_request(read):
    counts, sheet = COUNTS.rename(columns={"t2": "LT15"}).to_csv(), SHEET.replace("t2", "LT51") + "spare,t\n"
    reading = read(counts, samples=sheet)
    (offer,) = (question for question in reading.receipt.questions if question.offered)
    assert (offer.id, offer.suggested, len(reading.receipt.warnings)) == ("pair:LT15", "LT51", 2)
    assert reading.cohort.samples["group"]["LT15"] is None
    paired = read(counts, samples=sheet, **{"pair:LT15": "LT51"})
    assert (paired.cohort.samples["group"]["LT15"], paired.receipt.warnings) == ("t", ())


def test_two_values_mean_death_with_no_question(read):
    status = ["DOD", "DOC", "AWD", "NED", "DOD", "NED"]
    sheet = pd.DataFrame({"os_months": range(10, 16), "os_status": status}, NAMES).to_csv()
    reading = read(COUNTS.to_csv(), samples=sheet)
    assert (reading.receipt.events, reading.receipt.open_questions) == (3, ())
    of_disease = read(COUNTS.to_csv(), samples=sheet, event="DOD").cohort.samples
    assert design_of(of_disease).outcomes[0].event_values == ("DOD",)
    assert select_patients(of_disease, OutcomeSettings(time="os_months", event="os_event")).events == 2
    assert select_patients(of_disease, OutcomeSettings(event_value="DOD,DOC")).events == 3


def test_labels_that_look_like_formulas_come_back_as_they_were(read):
    labels = ["+/+", "+/-", "-/-", "=x", "'+", "@a"]
    cohort = read(COUNTS.to_csv(), samples=SHEET).cohort
    tables = cohort_tables(cohort)
    exported = to_tsv(tables["samples"].assign(genotype=labels))
    assert "\t'+/+" in exported
    assert read(to_tsv(tables["expression"]), samples=exported).cohort.samples["genotype"].tolist() == labels
