"""Findings, looking one thing up, and agreement."""

import threading
from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.errors import NotFound
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.sets import collection, members
from exprism.analysis.genes.species import human_genes
from exprism.analysis.method import Components, Results
from exprism.analysis.summary import lookup
from exprism.analysis.summary.agreement import agree, mixed
from exprism.analysis.summary.annotated import to_anndata
from exprism.analysis.summary.finders import finders_of_set
from exprism.analysis.summary.findings import findings
from exprism.analysis.summary.methods_text import citations, paragraphs
from exprism.analysis.workspace import running
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.workers.supervising import supervise

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fits(analysed):
    return analysed.results()


def test_every_method_runs_and_finds_the_planted_difference(analysed, fits):
    assert all(step.done for step in analysed.steps.values()) and len(analysed.steps) == 15
    assert fits["som"].grid == 10
    found = {finding.topic: finding for _, finding in findings(fits)}
    assert all(
        found[topic].verdict == "Significant" for topic in ("Prediction", "Differences", "Pathways", "Trait")
    )
    assert not any(found[topic].verdict for topic in ("Structure", "Latent space", "Gene sets"))
    assert "E2F targets" in found["Gene sets"].statement
    assert all(finding.control for finding in found.values())
    cited = " ".join(citations(paragraphs(fits)))
    assert all(name in cited for name in ("Way GP", "Chen HIH", "Smyth GK", "Wenric S", "Löffler-Wirth H"))


def test_what_cannot_run_says_why_and_the_rest_queues_quickest_first(store, study, add_cohort):
    analysis = Analysis(store, add_cohort(store, "few", np.log2(study(14)[0] + 1.5)))
    assert {name for name, step in analysis.steps.items() if step.obstacle} == {
        "supersets",
        "outliers",
        "rank",
        "compare",
    }
    analysis.start()
    keys = [key for _, key in store.workspace.queue.waiting(quick=False)]
    assert store.jobs.get(keys[0]).request.method == "overview"
    agreement = Analysis(store, analysis.record).steps["agreement"].job
    assert not supervise(store, agreement.key, None, None)
    assert store.jobs.get(agreement.key).state is State.QUEUED


def test_two_slots_run_each_step_once_and_skip_what_follows_a_failure(store, study, add_cohort, monkeypatch):
    ran, both = [], threading.Barrier(2, timeout=30)

    def run(store, request, progress, assistants):
        key = store.submit(request).key
        ran.append(request.title(store.context))
        if len(ran) <= 2:
            both.wait()
        store.jobs.conclude(
            key, State.FAILED if request.title(store.context) == "Latent sweep" else State.DONE
        )

    monkeypatch.setattr(running, "run_now", run)
    store.workspace.config = store.workspace.config.model_copy(update={"jobs": 2})
    running.run_everything(store, add_cohort(store, "study", *study(40)).id)
    assert len(ran) == len(set(ran)) == 13
    assert "Agreement between methods" in ran and "Gene-set labels" not in ran


@pytest.mark.parametrize(
    ("text", "kind", "position"),
    [
        (" xist ", "gene", 601),
        ("ENSG00000129824.16", "gene", 600),
        ("RPS4Y", "gene", 600),
        ("<I>patient7", "sample", 6),
        ("Patient42", "sample", 41),
        ("interferon", "set", 0),
    ],
)
def test_the_search_knows_aliases_samples_and_sets(fits, text, kind, position):
    assert lookup.search(fits.cohort, text) == (kind, position)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("ALB", "not in this cohort"), ("atient1", "Several samples"), ("XISTT", "Did you mean XIST")],
)
def test_a_search_that_finds_nothing_says_why(fits, text, cause):
    with pytest.raises(NotFound, match=cause):
        lookup.search(fits.cohort, text)


def test_a_gene_and_a_sample_show_their_outlier(analysed, fits):
    gene = lookup.about_gene(fits, lookup.search(fits.cohort, analysed.lost)[1])
    assert gene["outliers"]["sample"].tolist() == ["<i>Patient7"]
    assert lookup.about_sample(fits, 6)["outliers"]["symbol"].iloc[0] == analysed.lost
    assert (lookup.about_gene(fits, 0)["ranks"]["rank"] <= 70).all()
    scores = fits["sweep"].model_scores(fits["sweep"].usual_model)
    z = stats.zscore(scores, axis=1)
    top = lookup.about_sample(fits, 6)["features"].iloc[0]
    assert abs(top["z"]) == pytest.approx(np.abs(z[:, 6]).max(), rel=1e-4)
    assert top["usual"] == np.mean(np.abs(z).max(axis=0) >= np.abs(z[:, 6]).max())


def test_a_genes_weight_in_a_superset_is_the_sum_of_its_paths(fits):
    model, encoder = fits["supersets"], fits["supersets"].encoder
    dense = model.wiring.matrix(encoder.gene_weights).toarray()
    paths = [
        sum(
            dense[5, s] * encoder.set_scales[s] * float(encoder.set_weights[j, s])
            for s in range(dense.shape[1])
        )
        for j in model.alive
    ]
    np.testing.assert_allclose(model.as_components().weights[:, 5], paths, rtol=1e-3)


def test_the_planted_set_is_found_and_random_ones_are_not(fits):
    found = finders_of_set(fits, members("HALLMARK_E2F_TARGETS")).set_index("method")
    assert (found.loc[["som", "sweep", "rank", "compare"], "p_value"] < 1e-4).all()
    assert np.isnan(found["p_value"]["supersets"]) and found["overlap"]["supersets"] > 0
    top, genes = found.loc["rank"], fits["rank"].ranking.drop_duplicates("gene")["symbol"]
    inside = genes.isin(members("HALLMARK_E2F_TARGETS"))
    size, genes = inside.sum(), genes[inside | genes.map(human_genes().is_coding)]
    tail = stats.hypergeom.sf(top["overlap"] - 1, len(genes), size, top["list_size"])
    assert top["p_value"] == pytest.approx(tail * top["lists"], abs=0, rel=1e-6)
    rng = np.random.default_rng(0)
    null = [
        finders_of_set(fits, rng.choice(fits.cohort.genes["symbol"], 40, replace=False)) for _ in range(20)
    ]
    assert (pd.concat(null)["p_value"].dropna() < 0.05).mean() <= 0.07


def test_groups_that_do_not_differ_find_no_set(fits):
    rank = replace(fits["rank"], out_of_bag_p=0.4)
    compare = replace(fits["compare"], genes=fits["compare"].genes.assign(fdr=0.5))
    found = finders_of_set(
        Results(fits.cohort, {"rank": rank, "compare": compare}), members("HALLMARK_E2F_TARGETS")
    )
    np.testing.assert_array_equal(found["p_value"], [np.nan, 1])


def test_agreement_is_beyond_chance_only_where_methods_find_the_same_programmes():
    rng = np.random.default_rng(0)
    symbols = collection("hallmark").symbols[:2000]
    genes = annotate(symbols)
    scores, blocks = rng.normal(size=(12, 100)), np.kron(np.eye(12, 20), np.ones(100))
    programmes = Components(
        "Programmes", [f"P{i}" for i in range(12)], np.arange(12), genes, scores, blocks, signed=False
    )
    flipped = (-1.0) ** np.arange(12)[::-1, None]
    noisy = (flipped * each[::-1] + rng.normal(0, 0.1, each.shape) for each in (scores, blocks))
    features = Components("Features", [f"F{i}" for i in range(12)], np.arange(12), genes, *noisy)
    same = agree({"programmes": programmes, "som": None, "sweep": features})
    assert sorted(zip(same.programmes["name"], same.programmes["sweep"], strict=True)) == sorted(
        (f"P{i}", f"F{11 - i}") for i in range(12)
    )
    assert same.summary()["p_value"] == 1 / 40
    assert (
        agree({"programmes": programmes, "sweep": mixed(features, np.random.default_rng(99))}).summary()[
            "p_value"
        ]
        > 0.05
    )


def test_h5ad_holds_the_counts_and_every_score(fits, tmp_path):
    to_anndata(fits).write_h5ad(tmp_path / "cohort.h5ad")
    data = anndata.read_h5ad(tmp_path / "cohort.h5ad")
    np.testing.assert_array_equal(data.X, fits.cohort.values.T)
    assert data.obs["group"].tolist() == fits.cohort.samples["group"].tolist()
    assert set(data.obsm) == {
        "programmes",
        "pca",
        "spots",
        "metagenes",
        "latent",
        "supersets",
        "outliers",
        "subtypes",
    }
    np.testing.assert_array_equal(
        data.obsm["latent"].T, fits["sweep"].model_scores(fits["sweep"].usual_model)
    )
