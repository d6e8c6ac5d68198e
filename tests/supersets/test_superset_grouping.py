"""Supersets as a few sets each: which sets, whether they recur, and how they are named."""

import json

import numpy as np
import pytest

from exprism.analysis.genes.phrases import in_words, set_title
from exprism.analysis.genes.sets import members
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.supersets.autoencoder.grouping import group_sets


def signed_sets(sums, wanted):
    groups = group_sets(sums - sums.mean(axis=1, keepdims=True), np.full(len(sums), 20), wanted)
    return [
        {int(place): int(sign) for place, sign in zip(sets, signs, strict=True) if sign}
        for sets, signs in zip(groups.sets, groups.signs, strict=True)
    ]


def test_planted_clusters_keep_their_ten_central_sets_and_a_lone_signal_its_own_superset():
    """Nine clusters of 14: one set is inverse, and the last four are noisy. One of those has a signal too."""
    rng = np.random.default_rng(0)
    signs, noise = np.tile([-1] + [1] * 13, 9)[:, None], np.tile([0.3] * 10 + [0.8] * 4, 9)[:, None]
    sums = signs * np.repeat(rng.normal(size=(9, 36)), 14, axis=0) + noise * rng.normal(size=(126, 36))
    sums[27] *= 3
    *clusters, lone = signed_sets(sums, 10)
    expected = [{14 * k + i: -1 if i == 0 else 1 for i in range(10)} for k in range(9)]
    assert sorted(clusters, key=min) == expected
    assert lone == {27: 1}


def test_too_few_sets_are_followed_by_their_closest_pairs_and_never_by_copies():
    sums = np.random.default_rng(0).normal(size=(5, 50))
    sums[3], sums[4] = sums[1] + 0.1 * sums[3], 0
    groups = signed_sets(sums, 200)
    assert len({frozenset(group) for group in groups}) == len(groups) == 5 + 10
    assert groups[5] == {1: 1, 3: 1}


def test_the_planted_set_is_a_superset_of_its_own_in_other_patients_too(model, train, make_tumours, tumours):
    def hypoxia(trained):
        table = trained.superset_table()
        assert table["sets"].max() <= 10
        (row,) = table.index[table["leading_sets"] == "HALLMARK_HYPOXIA (+)"]
        assert trained.title(row) == f"Superset {row + 1}: Hypoxia"
        assert set(table["leading_genes"][row].split(", ")) <= set(members("HALLMARK_HYPOXIA"))
        return trained.apply(tumours).scores[row]

    first, second = hypoxia(model), hypoxia(train(make_tumours(seed=2), seed=1))
    assert np.corrcoef(first, second)[0, 1] > 0.95
    assert np.corrcoef(second, tumours.samples["group"] == "b")[0, 1] > 0.8


def test_a_model_saved_before_supersets_were_sparse_is_told_as_dense(model, train, tumours, tmp_path):
    train(tumours, preset="dense", epochs=2).save(tmp_path)
    fields = json.loads((tmp_path / "fields.json").read_text())
    del fields["sparse"]
    fields["settings"]["preset"] = "standard"
    (tmp_path / "fields.json").write_text(json.dumps(fields))
    old = SupersetResult.load(tmp_path)
    assert (old.preset, model.preset) == ("dense", "standard")
    assert (
        old.title(0) == f"Superset 1: {', '.join(old.superset_table()['leading_genes'][0].split(', ')[:3])}"
    )
    assert (old.superset_table()["sets"] == len(old.wiring.sets)).all()
    assert ["Ward" in each.methods_paragraph() for each in (old, model)] == [False, True]


@pytest.mark.parametrize(
    ("name", "collection", "phrase"),
    [
        ("ABE_VEGFA_TARGETS", "cgp", "Abe VEGFA targets"),
        ("KIM_MYC_AMPLIFICATION_TARGETS_DN", "cgp", "Kim MYC amplification targets down"),
        ("HALLMARK_TNFA_SIGNALING_VIA_NFKB", "hallmark", "TNFA signaling via NFKB"),
        ("REACTOME_MRNA_SPLICING", "reactome", "mRNA splicing"),
        ("GOBP_CELL_CYCLE", "go_process", "Cell cycle"),
        ("AAGWWRNYGGC_UNKNOWN", "tft", "AAGWWRNYGGC UNKNOWN"),
        ("chr10q11", "bands", "chr10q11"),
    ],
)
def test_names_are_phrases_that_keep_symbols(name, collection, phrase):
    assert in_words(name, collection) == phrase


def test_a_set_is_titled_by_its_own_collection_and_a_users_as_they_spelt_it():
    titles = map(set_title, ("HALLMARK_E2F_TARGETS", "ABE_VEGFA_TARGETS", "OUR_MARKER_GENES"))
    assert list(titles) == ["E2F targets", "Abe VEGFA targets", "OUR MARKER GENES"]
