from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.species import human_genes
from exprism.analysis.som import Projection, SupSom, fit_supsom, supsom
from exprism.analysis.som.lattice import coordinates
from exprism.analysis.som.portraits import paired_correlations

LENGTHS = np.random.default_rng(0).lognormal(7, 1, 1500)


def with_genes(cohort, rows):
    return replace(cohort, values=cohort.values[rows], genes=cohort.genes.iloc[rows].reset_index(drop=True))


def scrambled(cohort, samples):
    values, rng = cohort.values.copy(), np.random.default_rng(0)
    for sample in samples:
        values[:, sample] = rng.permutation(values[:, sample])
    return replace(cohort, values=values)


def on_another_platform(cohort):
    logs = np.log2(cohort.values + 1) + np.random.default_rng(0).normal(0, 1.2, (1500, 1))
    return replace(cohort, values=0.6 * logs, units=Units.LOG)


def rejected(projection):
    return (projection.samples["verdict"] == "not comparable").to_numpy()


def median_r(a, b):
    return np.median(paired_correlations(a.metagenes.T, b.metagenes.T))


def test_a_reference_sample_gets_its_own_portrait(som, reference):
    assert len(som.genes) < reference.n_genes
    shuffled = with_genes(reference.select([7]), np.random.default_rng(0).permutation(1500))
    np.testing.assert_allclose(som.apply(shuffled).metagenes[:, 0], som.metagenes[:, 7], atol=1e-6)


def test_exsom_equals_passive_columns_in_an_epoch_of_training(som, reference, batch):
    known = som.centred_values(reference)
    new = som.baseline.centre(batch.values[som.genes["gene"].str[1:].astype(int)], batch.units)
    # Only the reference's columns choose nodes, but every column is updated.
    nodes = cdist(known, som.metagenes).argmin(axis=1)
    places = coordinates(som.grid)
    weights = np.exp(-cdist(places, places[nodes], "sqeuclidean") / (2 * som.settings.sigma**2))
    trained = weights @ np.hstack([known, new]) / weights.sum(axis=1, keepdims=True)
    further = replace(som, genes=som.genes.assign(node=nodes), population=np.bincount(nodes, minlength=256))
    np.testing.assert_allclose(further.apply(batch).metagenes, trained[:, 60:], atol=1e-5)


def test_a_sample_is_the_same_alone_or_in_a_batch_with_gaps(som, batch, classifier):
    values = batch.values.copy()
    values[::3, 1], values[::2, 2] = np.nan, np.nan
    gappy = replace(batch, values=values)
    together = som.apply(gappy, classifier=classifier)
    for sample in range(4):
        alone = som.apply(gappy.select([sample]), classifier=classifier)
        np.testing.assert_allclose(alone.metagenes[:, 0], together.metagenes[:, sample], atol=1e-6)
        pd.testing.assert_series_equal(
            alone.samples.iloc[0], together.samples.iloc[sample], check_names=False
        )


def test_counts_and_their_logs_give_one_portrait(som, batch):
    logged = replace(batch, values=np.log10(batch.values * 3.0 + 1), units=Units.LOG)
    np.testing.assert_array_equal(som.apply(logged).metagenes, som.apply(batch).metagenes)


def test_symbols_find_a_map_of_ensembl_ids(reference, fit):
    genes = (
        annotate(list(human_genes().table["ensembl"][:3000]))
        .query("symbol != ''")
        .reset_index(drop=True)[:1500]
    )
    som = fit(replace(reference, genes=genes))
    projected = som.apply(replace(reference, genes=annotate(list(genes["symbol"]))))
    np.testing.assert_allclose(projected.metagenes, som.metagenes, atol=1e-6)


def test_identifiers_that_differ_only_in_case_keep_their_own_rows(reference, fit):
    cohort = replace(reference, genes=reference.genes.replace({"g1": "G0"}))
    som = fit(cohort)
    np.testing.assert_allclose(som.apply(cohort).metagenes, som.metagenes, atol=1e-6)


@pytest.mark.parametrize("which", ["random", "lowest"])
def test_half_the_genes_missing_keeps_shape_and_amplitude(som, batch, which):
    order = np.random.default_rng(0).permutation(1500) if which == "random" else batch.values.sum(1).argsort()
    whole, half = som.apply(batch), som.apply(with_genes(batch, order[750:]))
    assert median_r(whole, half) > 0.985
    assert np.polyfit(whole.metagenes.ravel(), half.metagenes.ravel(), 1)[0] == pytest.approx(1, abs=0.05)
    assert half.samples["genes_measured"].between(0.35, 0.6).all()
    assert not rejected(half).any()


def test_missing_genes_written_as_zeros_are_caught(som, batch):
    values = batch.values.copy()
    values[::5] = 0
    assert rejected(som.apply(replace(batch, values=values))).all()


def test_clean_samples_are_comparable_and_another_organ_is_not(som, simulate, classifier):
    clean = som.apply(simulate("abc" * 60, seed=3))
    assert not rejected(clean).any()
    assert (clean.samples["verdict"] == "unusual").mean() < 0.12
    assert clean.samples["misfit"].median() == pytest.approx(1, abs=0.06)
    other = som.apply(simulate("abc" * 4, seed=3, organ=1), classifier=classifier)
    assert rejected(other).all()
    assert (other.samples["predicted"] == "").all()
    assert other.samples["probability"].isna().all()


def test_an_exaggerated_sample_is_unusual(som, simulate):
    assert set(som.apply(simulate("abc", seed=3, effect=4.5)).samples["verdict"]) == {"unusual"}


def test_foreign_identifiers_are_refused_with_examples(som, batch):
    with pytest.raises(Refusal, match=r"Only 0 of the map's 1,200 genes.*g0, g1, g2.*xg0, xg1, xg2"):
        som.apply(replace(batch, genes=batch.genes.assign(gene="x" + batch.genes["gene"])))


@pytest.mark.parametrize("centre", [False, True])
def test_a_scrambled_batch_is_refused_and_a_scrambled_or_empty_sample_is_marked(som, batch, centre):
    with pytest.raises(Refusal, match="do not belong to these gene identifiers"):
        som.apply(scrambled(batch, range(24)), centre=centre)
    damaged = scrambled(batch, [0])
    damaged.values[:, 1], damaged.values[:, 2] = 0, np.nan
    projection = som.apply(damaged, centre=centre)
    assert np.flatnonzero(rejected(projection)).tolist() == [0, 1, 2]
    assert "scrambled" in projection.samples["reason"][0]
    without = som.apply(batch.select(range(3, 24)), centre=centre)
    np.testing.assert_allclose(projection.metagenes[:, 3:], without.metagenes, atol=1e-5)


@pytest.mark.parametrize("units", [Units.TPM, Units.LOG_TPM])
def test_tpm_is_converted_only_where_lengths_are_known(som, batch, units):
    values = batch.values / LENGTHS[:, None]
    tpm = replace(batch, values=np.log2(values + 1) if units.logged else values, units=units)
    unconverted = som.apply(tpm)
    assert rejected(unconverted).all()
    assert "gene lengths" in unconverted.samples["reason"][0]
    assert unconverted.suggest_centring

    converted = som.apply(replace(tpm, genes=tpm.genes.assign(length=LENGTHS)))
    assert median_r(converted, som.apply(batch)) > 0.9999
    assert "multiplied by gene length" in converted.notes[0]


def test_counts_are_converted_by_the_references_lengths(reference, fit):
    values, genes = reference.values / LENGTHS[:, None], reference.genes.assign(length=LENGTHS)
    som = fit(replace(reference, values=values, genes=genes, units=Units.TPM))
    np.testing.assert_allclose(som.apply(reference).metagenes, som.metagenes, atol=1e-5)


def test_centring_rescues_another_platform_but_not_another_organ(som, batch, simulate):
    shifted = on_another_platform(batch)
    assert som.apply(shifted).suggest_centring
    assert not som.apply(batch).suggest_centring
    centred = som.apply(shifted, centre=True)
    assert median_r(centred, som.apply(batch)) > 0.95
    assert not rejected(centred).any()
    assert rejected(som.apply(simulate("abc" * 8, seed=3, organ=1), centre=True)).all()


def test_a_centred_batch_of_one_group_is_not_called_comparable(som, simulate):
    assert "comparable" not in set(som.apply(simulate("a" * 20, seed=3), centre=True).samples["verdict"])


def test_too_few_samples_cannot_be_centred(som, batch):
    with pytest.raises(Refusal, match="at least 10 usable samples, and this one has 9"):
        som.apply(batch.select(range(9)), centre=True)


@pytest.mark.parametrize("z_scores", [False, True])
def test_ratios_are_projected_only_centred_and_regain_their_scale(som, batch, z_scores):
    logs = np.log10((batch.values + 1) / batch.values.sum(axis=0))
    logs -= logs.mean(axis=1, keepdims=True)
    ratios = replace(
        batch, values=logs / (logs.std(axis=1)[:, None] if z_scores else 1), units=Units.LOG_RATIO
    )
    with pytest.raises(Refusal, match="Centre the batch"):
        som.apply(ratios)
    true, found = som.apply(batch, centre=True), som.apply(ratios, centre=True)
    assert median_r(true, found) > 0.97
    assert found.metagenes.std() == pytest.approx(true.metagenes.std(), rel=0.1)


def test_a_reference_without_gene_levels_does_not_call_its_own_samples_scrambled(reference, fit):
    logs = np.log2(reference.values / reference.values.sum(axis=0) + 1e-7)
    flattened = replace(reference, values=logs - logs.mean(axis=1, keepdims=True), units=Units.LOG)
    assert not rejected(fit(flattened).apply(flattened)).any()


def test_a_small_reference_says_that_it_cannot_judge(reference, batch, fit):
    samples = fit(reference.select(range(6))).apply(batch).samples
    assert set(samples["verdict"]) == {"unusual"}
    assert "only 6 samples" in samples["reason"][0]


def test_active_spots_follow_the_group(som, batch):
    by_group = som.apply(batch).samples["active_spots"].str.split().groupby(list("abc" * 8))
    always = [set.intersection(*map(set, spots)) for _, spots in by_group]
    assert all(always)
    assert len(set.union(*always)) == sum(map(len, always))


@pytest.fixture(scope="module")
def regressions(som, reference):
    return fit_supsom(som, reference)


def test_supsom_matches_a_loop_of_sklearn_regressions(som, reference, batch, regressions):
    from sklearn.svm import SVR

    known = som.centred_values(reference)
    new = som.baseline.centre(batch.values[som.genes["gene"].str[1:].astype(int)], batch.units)
    found, places = som.apply(batch, supsom=regressions).metagenes, coordinates(som.grid)
    for node in np.flatnonzero(som.population)[::20]:
        near = cdist(places[[node]], places[som.genes["node"]])[0] <= supsom.radius(som.grid)
        scale, target = known[near].std(axis=1, ddof=1), som.metagenes[node]
        model = SVR(gamma=supsom.GAMMA / near.sum(), C=supsom.COST, epsilon=supsom.EPSILON)
        model.fit(known[near].T / scale, target / target.std())
        np.testing.assert_allclose(found[node] / target.std(), model.predict(new[near].T / scale), atol=0.01)


def test_supsom_agrees_with_exsom_even_with_genes_missing(som, batch, regressions, tmp_path):
    regressions.save(tmp_path)
    half = som.apply(with_genes(batch, np.arange(0, 1500, 2)), supsom=SupSom.load(tmp_path))
    assert half.method == "supsom"
    assert half.samples["agreement"].median() > 0.995
    assert median_r(half, som.apply(batch)) > 0.985


def test_a_projection_survives_saving(som, batch, classifier, tmp_path):
    projection = som.apply(batch, classifier=classifier, centre=True)
    projection.save(tmp_path)
    loaded = Projection.load(tmp_path)
    assert loaded.summary() == projection.summary()
    pd.testing.assert_frame_equal(loaded.samples, projection.samples)
    np.testing.assert_array_equal(
        loaded.spot_expression(som.spots()), projection.spot_expression(som.spots())
    )
