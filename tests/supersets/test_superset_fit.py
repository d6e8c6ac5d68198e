import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.species import human_genes
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.supersets.autoencoder.training import train as train_network
from exprism.analysis.supersets.fit import dead_supersets, roles


def test_it_stops_early_and_beats_ten_components_with_no_dead_supersets(model):
    summary = model.summary()
    assert summary["heldout_mse"] < summary["pca_mse"]["10"] < summary["gene_mean_mse"]
    assert summary["dead_fraction"] <= 0.05
    assert summary["epochs"] < model.settings.epochs


def test_the_baselines_are_scikit_learns(model, impact):
    seen, unseen = (impact.levels.T[model.samples["role"] == role] for role in ("training", "held out"))
    pca = PCA(10, svd_solver="full").fit(seen)
    assert model.error("pca") == pytest.approx(
        np.mean((pca.inverse_transform(pca.transform(unseen)) - unseen) ** 2), rel=1e-3
    )
    assert model.error("gene_means") == pytest.approx(np.mean((seen.mean(axis=0) - unseen) ** 2), rel=1e-4)


def test_genes_shuffled_across_samples_leave_nothing_to_learn(train, tumours):
    shuffled = train(replace(tumours, values=np.random.default_rng(0).permuted(tumours.values, axis=1)))
    assert shuffled.error("supersets") > 0.98 * shuffled.error("gene_means")


def test_the_papers_optimiser_is_labelled_and_does_worse(train, tumours, model):
    published = train(tumours, preset="paper", epochs=30)
    assert published.error("supersets") > model.error("gene_means")
    assert "as in Chen et al." in published.methods_paragraph()


def test_held_out_samples_have_no_effect_on_the_weights_but_the_seed_has(model, impact):
    def weights(levels, seed):
        settings = model.settings.model_copy(update={"epochs": 2, "seed": seed})
        return train_network(
            model.wiring, levels, np.arange(90), np.arange(90, 99), settings
        ).encoder.set_weights

    altered = impact.levels.copy()
    altered[:, 99:] = 0
    np.testing.assert_array_equal(weights(altered, 0), weights(impact.levels, 0))
    assert not np.array_equal(weights(altered, 1), weights(altered, 0))


def test_a_patients_samples_share_a_role():
    role = roles(np.repeat(np.arange(100), 2), 0)
    assert (role[::2] == role[1::2]).all()
    assert [(role == name).sum() for name in ("training", "stopping", "held out")] == [170, 10, 20]


def test_a_dead_superset_is_judged_against_the_median():
    wave = np.array([1.0, -1, 1, -1])
    assert dead_supersets(np.outer([1, 1, 1, 0.11, 0.09], wave)).tolist() == [False] * 4 + [True]
    assert dead_supersets(np.outer([1, 0, 0], wave)).tolist() == [False, True, True]


def test_a_saved_model_scores_its_cohort_as_before_in_any_unit_order_or_id(model, tumours, tmp_path):
    model.save(tmp_path)
    loaded, few = SupersetResult.load(tmp_path), tumours.select([4, 9])
    ensembl = few.genes["symbol"].map(human_genes().table["ensembl"].str.split("|").str[0]).fillna("")
    named = annotate(ensembl.tolist())
    genes = named.where(named["symbol"] == few.genes["symbol"], few.genes).iloc[::-1].reset_index(drop=True)
    logs = replace(few, values=np.log2(few.values[::-1] * 3 + 1), genes=genes, units=Units.LOG)
    for batch in (few, logs):
        np.testing.assert_allclose(loaded.apply(batch).scores, model.scores[:, [4, 9]], atol=1e-4)


def test_new_samples_are_judged_one_by_one(model, make_tumours):
    new, rng = make_tumours(40, seed=7), np.random.default_rng(0)
    values = new.values.copy()
    values[:, 0] = rng.permutation(values[:, 0])
    values[::4, 1] = values[200:, 2] = np.nan
    whole, scored = model.apply(new), model.apply(replace(new, values=values))
    assert (whole.samples["verdict"] == "comparable").mean() >= 0.85
    assert scored.samples["verdict"][:3].tolist() == ["not comparable", "unusual", "not comparable"]
    assert np.isnan(scored.scores[:, [0, 2]]).all()
    usual = model.scores.mean(axis=1)
    assert np.corrcoef(scored.scores[:, 1] - usual, whole.scores[:, 1] - usual)[0, 1] > 0.9
    np.testing.assert_allclose(scored.scores[:, 3:], whole.scores[:, 3:], atol=1e-5)


@pytest.mark.parametrize(("units", "cause"), [(Units.TPM, "gene length"), (Units.LOG_RATIO, "log ratios")])
def test_a_unit_that_cannot_be_compared_is_refused(model, tumours, units, cause):
    with pytest.raises(Refusal, match=cause):
        model.apply(replace(tumours.select([0]), units=units))


def test_what_cannot_be_learnt_or_scored_is_refused_by_its_cause(train, model, tumours):
    worms = replace(tumours, genes=annotate([f"AT1G{i:05}" for i in range(tumours.n_genes)]))
    repeated = replace(tumours, samples=tumours.samples.assign(patient=[f"P{i % 20}" for i in range(160)]))
    copies = replace(tumours, values=np.outer(tumours.values[:, 0], np.arange(1, 161)), units=Units.LINEAR)
    gaps = replace(tumours, values=np.where(np.arange(160) < 50, np.nan, tumours.values))
    for cohort, cause in (
        (worms, "AT1G"),
        (repeated, "has 20"),
        (copies, "all the same"),
        (gaps, "0 usable"),
    ):
        with pytest.raises(Refusal, match=cause):
            train(cohort)
    with pytest.raises(Refusal, match="Only 0%"):
        model.apply(worms)


def test_reading_and_applying_a_model_loads_no_heavy_library(model, tumours, tmp_path):
    model.save(tmp_path / "model")
    tumours.save(tmp_path / "cohort")
    script = """
import sys
from pathlib import Path
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.supersets import SupersetResult
SupersetResult.load(Path("model")).apply(Cohort.load(Path("cohort")))
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"torch", "numba", "sklearn", "umap"} & set(loaded)
