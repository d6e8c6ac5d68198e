"""One identity for a gene in any species, and one meaning for a typed name."""

import pytest

from exprism.analysis.errors import NotFound
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identifiers import guess_species, is_control, match, species_remark
from exprism.analysis.genes.resolver import Ambiguous, Resolver, find, find_one
from exprism.analysis.genes.sets import Collection, collection, rows_in_set
from exprism.analysis.genes.species import Species, catalogue, human_genes
from exprism.analysis.genes.typed import split_names


@pytest.fixture(scope="module")
def coding():
    """Every human coding gene, by its Ensembl id."""
    table = human_genes().table.query("type == 'protein-coding' and ensembl != ''")
    return annotate(table["ensembl"].str[:15].tolist())


def test_an_id_that_two_records_share_names_the_coding_gene():
    ids = ["ENSG00000143384", "ENSG00000204209", "ENSG00000156273", "ENSG00000213809", "ENSG00000198712"]
    assert annotate(ids)["symbol"].tolist() == ["MCL1", "DAXX", "BACH1", "KLRK1", "MT-CO2"]


def test_every_coding_gene_is_found_by_its_id_and_its_symbol(coding):
    assert (coding["symbol"] != "").all()
    assert find(coding, coding["symbol"][::20])[0] == list(range(0, len(coding), 20))


@pytest.mark.parametrize(
    ("name", "meanings"),
    [
        ("GARS", {"GARS1", "GART"}),
        ("TAZ", {"TAFAZZIN", "WWTR1"}),
        ("GBA", {"GBA1"}),
        ("MT-ND1", {"MT-ND1"}),
        ("COX10.", {"COX10"}),
        ("CD20", {"MS4A1", "KRT20"}),
        ("p21", {"CDKN1A", "TCEAL1", "NSG1"}),
        ("PD-1", {"PDCD1", "RPL17", "RPL17-C18orf32"}),
        ("COX2", {"PTGS2", "MT-CO2"}),
        ("SMAD1", {"SMAD1"}),
        ("mki-67", {"MKI67"}),
        ("XQZW7", set()),
    ],
)
def test_what_a_name_can_mean(coding, name, meanings):
    assert {each.symbol for each in Resolver(coding).meanings(name)} == meanings


def test_an_ambiguous_name_is_a_choice_even_if_only_one_meaning_was_measured():
    genes = annotate(["WWTR1", "TP53", "EGFR"])
    for ask in (lambda: find_one(genes, "TAZ"), lambda: find(genes, ["TP53", "TAZ"])):
        with pytest.raises(Ambiguous, match=r"WWTR1 \(WW domain.* or TAFAZZIN \(tafazzin"):
            ask()
    with pytest.raises(NotFound, match=r"KRAS .* is a known gene, but"):
        find_one(genes, "KRAS")
    # CDH1 is also an old name of FZR1.
    assert find(annotate(["FZR1", "TP53"]), ["CDH1"]) == ([], ["CDH1"])


def test_a_table_settles_its_own_old_names():
    genes = annotate(["GARS", "GART", "TAZ", "WWTR1", "COX2", "PTGS2", "TP53"])
    assert genes["symbol"][::2].tolist() == ["GARS1", "TAFAZZIN", "MT-CO2", "TP53"]
    assert find(genes, ["TAZ", "GARS1"])[0] == [2, 0]
    with pytest.raises(Ambiguous, match="PTGS2"):
        find_one(genes, "COX2")
    assert annotate(["TAZ", "TP53"])["symbol"].tolist() == ["", "TP53"]


@pytest.mark.parametrize("species", [each for each in Species if each is not Species.OTHER])
def test_each_species_is_known_by_its_ids_and_has_orthologues(species):
    table = catalogue(species).table.query("human_symbol != '' and ensembl != ''")[::40]
    genes = annotate(table["ensembl"].str.split("|").str[0].tolist())
    assert set(genes["species"]) == {species}
    assert genes["human_symbol"].tolist() == table["human_symbol"].tolist()
    assert len(rows_in_set(genes, "HALLMARK_MYC_TARGETS_V1")) > 0
    if species not in (Species.PIG, Species.MACAQUE):
        assert guess_species(list(table.index)) is species


def test_a_gene_keeps_its_own_name():
    genes = annotate(["Trp53", "Saa3", "H2-K1", "Actb", "Gm999999", "Sept7"])
    assert genes["symbol"].tolist() == ["Trp53", "Saa3", "H2-K1", "Actb", "Gm999999", "Sept7"]
    assert genes["human_symbol"].tolist() == ["TP53", "", "HLA-A", "ACTB", "", "SEPTIN7"]
    assert find(genes, ["trp53", "TP53", "ENSMUSG00000029580"])[0] == [0, 3]
    assert annotate(["ENSDARG00000011373", "ENSDARG00000027109"])["symbol"].tolist() == ["mknk2a", "zfr"]
    plant = annotate(["AT5G52310", "AT1G65480", "AT1G01010"], ["RD29A", "FT", "AT1G01010"])
    assert (plant["symbol"].tolist(), set(plant["human_symbol"])) == (["RD29A", "FT", ""], {""})


def test_case_tells_fly_genes_apart():
    genes = annotate(["dl", "Dlic", "dpp", "wg", "l(2)gl", "Su(H)", "eve"])
    assert find(genes, split_names("l(2)gl, Su(H). dl"))[0] == [4, 5, 0]


def test_species_meet_through_orthologues_and_it_is_said():
    human, mouse = annotate(["TP53", "CA9", "EGFR"]), annotate(["Car9", "Saa3", "Trp53"])
    assert match(human, mouse).tolist() == [2, 0, -1]
    assert "sample is mouse and the reference is human" in species_remark(human, mouse)
    assert species_remark(human, human) == ""


def test_own_gene_sets_meet_a_cohort_by_id_symbol_or_orthologue():
    plant = annotate(["AT5G52310", "AT2G42540", "AT1G01010"], ["RD29A", "COR15A", ""])
    for written in (["AT5G52310", "AT2G42540"], ["RD29A", "COR15A"]):
        assert Collection.from_sets({"a": written}).symbols_of(plant).tolist() == [*written, "AT1G01010"]
    sets = Collection.from_sets({"a": ["Trp53", "Car9", "Actb"]})
    assert sets.symbols_of(annotate(["CA9", "KRAS"])).tolist() == ["Car9", "KRAS"]
    assert not collection("hallmark").symbols_of(plant).any()


def test_no_gene_is_taken_for_a_control():
    assert is_control(["ERCC-00002", "ERCC_00130", "AFFX-BioB-5_at", "SIRV101", "NEG_A", "DarkCorner"]).all()
    assert not any(is_control(catalogue(species).table.index).any() for species in Species)
