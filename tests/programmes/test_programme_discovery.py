"""Finding, naming and scoring programmes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.decomposition import fastica

from exprism.analysis.core.design import StudyDesign, declare
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.naming import names_of
from exprism.analysis.genes.sets import Collection
from exprism.analysis.genes.species import Species, catalogue, human_genes
from exprism.analysis.genes.vocabulary import cell_markers, terms, vocabulary
from exprism.analysis.preprocess.expression import log_expression, preprocessed
from exprism.analysis.programmes import KNOWN, KnownSettings, Programmes, discovery


def test_the_planted_programmes_are_found_by_name_and_nothing_else(found, planted, modules):
    truth = planted()[1]
    assert sorted(found.names) == sorted(modules)
    for i, name in enumerate(found.names):
        assert np.corrcoef(found.scores[i], truth[name])[0, 1] > 0.97
        assert found.genes_of(i)["symbol"][: len(modules[name])].isin(modules[name]).all()
    assert found.names[0] == "Hepatocytes" and (found.programmes["stability"] > 0.8).all()
    exported = {name: genes for name, _, *genes in (line.split("\t") for line in found.gmt().splitlines())}
    assert set(modules["8q24"]) <= set(exported["8q24"]) and len(exported["8q24"]) < 36


def test_noise_an_outlier_and_one_patients_replicates_make_no_programme(planted, fitted, tmp_path):
    cohort = planted(70, strength=0)[0]
    values = cohort.values.copy()
    values[300:350, 0] *= 30
    values[400:450, 1:9] *= 30
    samples = cohort.samples.assign(patient=[str(1 if 1 <= i < 9 else i) for i in range(70)])
    samples = declare(samples, StudyDesign(roles={"patient": "patient"}))
    fitted(replace(cohort, values=values, samples=samples)).save(tmp_path)
    none = Programmes.load(tmp_path)
    assert none.summary() == {"programmes": 0, "named": 0, "discovered": True} and none.gmt() == ""
    tables = none.tables() | none.trait_tables(cohort)
    assert all(tables[name].empty for name in ("programmes", "genes", "scores", "associations"))


def test_a_new_sample_scores_alone_as_in_a_batch_and_without_some_genes(found, planted):
    cohort, (new, truth) = planted()[0], planted(30, seed=5)
    np.testing.assert_allclose(
        found.score_samples(cohort.genes, log_expression(cohort)), found.scores, atol=1e-3
    )

    def scores(samples):
        return found.score_samples(
            samples.genes, preprocessed(cohort).scale.factors(samples).logs(samples.values)
        )

    together = scores(new)
    np.testing.assert_allclose(scores(new.select([3]))[:, 0], together[:, 3], atol=1e-5)
    assert all(
        np.corrcoef(own, truth[name])[0, 1] > 0.97 for own, name in zip(together, found.names, strict=True)
    )
    lost = found.genes_of(0)["gene"], found.genes_of(1)["gene"][::4]
    kept = ~new.genes["gene"].isin(pd.concat(lost)).to_numpy()
    fewer = scores(replace(new, values=new.values[kept], genes=new.genes[kept].reset_index(drop=True)))
    assert np.isnan(fewer[0]).all() and np.abs(fewer[1] - together[1]).max() < 0.3


def test_a_small_cohort_gets_known_programmes_and_its_own_lists(planted, fitted, modules):
    cohort, truth = planted(6, strength=2)
    known = fitted(cohort)
    assert known.known and known.names[0] == "Hepatocytes" and known.programmes["stability"].isna().all()
    assert "Macrophages" not in known.names  # Too few of their markers are expressed.
    lists = Collection.from_sets({"=mine": modules["8q24"], "absent": ["A", "B"]})
    own = KNOWN.run(known, cohort, KnownSettings(sets="x"), None, lambda name: lists)
    z = stats.zscore(log_expression(cohort)[cohort.genes["symbol"].isin(modules["8q24"])], axis=1).mean(
        axis=0
    )
    np.testing.assert_allclose(own.scores, [stats.zscore(z, ddof=1)], atol=1e-4)
    assert own.names == ["=mine"] and own.gmt().startswith("'=mine\t")
    assert np.corrcoef(own.scores[0], truth["8q24"])[0, 1] > 0.97
    with pytest.raises(Refusal, match="are in the gene sets"):
        fitted(replace(cohort, genes=annotate([f"probe{i}" for i in range(cohort.n_genes)])))


def test_independent_weights_are_scikit_learns(monkeypatch):
    rng = np.random.default_rng(0)
    mixed = rng.exponential(size=(3000, 4)) @ rng.normal(size=(4, 4))
    white, start = np.linalg.qr(mixed - mixed.mean(axis=0)).Q * np.sqrt(3000), rng.normal(size=(4, 4))

    def rectifier(u):
        return np.maximum(u - 1, 0), (u > 1).mean(axis=-1)

    theirs = fastica(white, whiten=False, fun=rectifier, w_init=start, tol=1e-3)[2]
    np.testing.assert_allclose(discovery.independent_weights(white, start), theirs.T, atol=1e-6)


def test_coherence_is_the_weighted_mean_over_pairs():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(6, 20)), rng.random(6)
    values[5] = 1
    r, pairs = np.pad(np.corrcoef(values[:5]), (0, 1)), np.outer(weights, weights) * (1 - np.eye(6))
    assert discovery.mean_correlation(sparse.csr_array(weights[None]), values) == pytest.approx(
        [(r * pairs).sum() / pairs.sum()]
    )


@pytest.fixture(scope="module")
def genome():
    table = human_genes().table
    return annotate(list(table.index[table["type"] == "protein-coding"]))


def named(genes, *lists):
    return names_of([pd.Index(genes["symbol"]).get_indexer(each.split()) for each in lists], genes)


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        ("Goblet cells", "SPINK4 MUC2 FCGBP CLCA1 ITLN1 ATOH1 TFF3 REP15 HEPACAM2 B3GNT6"),
        ("Endothelium", "CDH5 VWF PECAM1 ROBO4 TIE1 CLDN5 EMCN ESAM CD34 KDR"),
        ("Smooth muscle", "DES MYH11 ACTG2 CNN1 ACTA2 TAGLN LMOD1 MYLK SYNM TPM2"),
        ("T and NK cells", "CD3E CD3D CD2 CD8A GZMA GZMK NKG7 CCL5 PRF1 CD247"),
        ("Proliferation", "MKI67 TOP2A CCNB1 CDK1 BUB1 CENPF TPX2 AURKA KIF11 PLK1"),
        ("HOX genes", "HOXA9 HOXA10 HOXA11 HOXA13 HOXA7 HOXA5 HOXA6 HOXA3 EVX1 SKAP2"),
        ("ALB/TP53/ACTB", "ALB TP53 ACTB INS CFTR MYH7 KRT5 HBB OPN1SW XPA"),
    ],
)
def test_textbook_lists_get_their_textbook_names(genome, name, symbols):
    assert named(genome, symbols)["name"].tolist() == [name]


def test_a_name_must_describe_the_top_and_random_lists_get_none(genome):
    rng = np.random.default_rng(0)
    lists = [rng.choice(len(genome), 50, replace=False) for _ in range(200)]
    assert (names_of(lists, genome)["kind"] == "").all()
    liver = " ".join(genome["symbol"][genome["symbol"].isin(cell_markers()["Hepatocytes"])][:30])
    others = " ".join(genome["symbol"].iloc[lists[0][:12]])
    table = named(genome, f"{others} {liver}", liver, " ".join(liver.split()[::-1]))
    assert table["kind"].tolist() == ["", "cell type", "cell type"] and table["name"].is_unique
    assert table["evidence"][1].startswith("30 of its top 30 genes")


def test_a_mouse_gets_cell_types_but_no_human_bands(modules):
    table = catalogue(Species.MOUSE).table
    orthologues = table["human_symbol"][table["human_symbol"] != ""]
    genes = pd.DataFrame({"gene": orthologues.index, "symbol": orthologues.index, "species": "mouse"})
    genes["human_symbol"] = orthologues.to_numpy()
    lists = [np.flatnonzero(genes["human_symbol"].isin(modules[name])) for name in ("Hepatocytes", "8q24")]
    assert names_of(lists, genes)["kind"].tolist() == ["cell type", ""]


def test_every_word_of_the_vocabulary_has_its_genes():
    sources = {f"MSigDB’s {name}" for names in vocabulary()["processes"].values() for name in names}
    assert sources <= set(terms().about["source"]) and list(cell_markers()) == list(vocabulary()["cells"])
    families = terms().about["name"].isin(vocabulary()["families"]).to_numpy()
    assert terms().sets.membership[families].sum(axis=1).min() >= 10
