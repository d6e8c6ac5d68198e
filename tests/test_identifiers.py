import pytest

from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identifiers import IdType, id_type, labels, match, plain_id
from exprism.analysis.genes.resolver import find

TP53, EGFR = "ENSG00000141510", "ENSG00000146648"


def test_only_ensembl_ids_lose_their_version():
    assert plain_id(f" {TP53.lower()}.17_PAR_Y") == TP53
    assert plain_id("AC004556.1") == "AC004556.1"
    assert [plain_id(name) for name in ("TP53|7157", f"{TP53}.3_TP53")] == ["7157", TP53]


@pytest.mark.parametrize(
    ("ids", "kind"),
    [
        ([f"{TP53}.3", "ENSMUSG00000029580"], IdType.ENSEMBL),
        (["7157", "1956"], IdType.ENTREZ),
        (["Actb", "EGFR", "novel"], IdType.SYMBOL),
        (["7892501", "7892502", "7157"], IdType.UNKNOWN),
        (["novel"] * 5000 + ["TP53"] * 5000, IdType.SYMBOL),
        ([], IdType.UNKNOWN),
    ],
)
def test_id_type(ids, kind):
    assert id_type(ids) is kind


def test_old_names_get_the_current_symbol_unless_another_row_has_it():
    assert annotate(["SEPT7", "tp53"])["symbol"].tolist() == ["SEPTIN7", "TP53"]
    genes = annotate(["SEPT7", "SEPTIN7"])
    assert (genes["symbol"].tolist(), labels(genes).tolist()) == (["", "SEPTIN7"], ["SEPT7", "SEPTIN7"])


def test_an_id_shared_with_a_provisional_record_names_the_real_gene():
    assert annotate(["ENSG00000100197"])["symbol"].tolist() == ["CYP2D6"]


def test_a_probe_number_is_not_an_entrez_id():
    assert annotate(["7892501", "7892502", "7157"])["symbol"].tolist() == ["", "", ""]


def test_genes_match_by_id_and_then_by_symbol():
    wanted = annotate([f"{TP53}.3", EGFR, "ENSG00000075624"])
    assert match(wanted, annotate([EGFR, f"{TP53}.9"])).tolist() == [1, 0, -1]
    assert match(wanted, annotate(["ACTB", "KRAS", "TP53"])).tolist() == [2, -1, 0]


def test_find_takes_any_spelling():
    assert find(annotate([TP53, EGFR]), ["erbb1", "7157", "TP53", "KRAS"]) == ([1, 0], ["KRAS"])
