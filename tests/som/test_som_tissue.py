"""Other tissue gets no class, and another platform of the same tissue does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core import Cohort, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import atlas
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.tissue import Tissues
from exprism.analysis.method import silent
from exprism.analysis.readers.examples import read_example
from exprism.analysis.som import fit_classifier
from exprism.analysis.som.verdict import _in_tail
from exprism.analysis.supersets import SUPERSETS


@pytest.fixture(scope="module")
def colon():
    """Real tumours, on the atlas's genes: 24 for a map, 100 more, and 160 for a larger map."""
    cohort = read_example("colon").cohort
    rows = atlas.rows_in_atlas(cohort.genes)
    cohort = replace(cohort, values=cohort.values[rows], genes=cohort.genes.iloc[rows].reset_index(drop=True))
    order = np.random.default_rng(0).permutation(cohort.n_samples)
    return [cohort.select(part) for part in np.split(order[:284], [24, 124])]


@pytest.fixture(scope="module")
def large(colon, fit):
    som = fit(colon[2], max_genes=3000)
    return som, fit_classifier(som, colon[2], "subtype")


def turned_into(tumours, profile, share=1.0):
    """They vary as before, about another tissue's means."""
    known = atlas.profiles().loc[tumours.genes["human_symbol"]]
    return replace(
        tumours, values=tumours.values + share * (known[profile] - known["COAD"]).to_numpy()[:, None]
    )


def on_another_platform(tumours):
    rng = np.random.default_rng(0)
    values = (
        tumours.values + rng.normal(0, 1.5, (tumours.n_genes, 1)) + rng.normal(0, 1.1, tumours.values.shape)
    )
    return replace(tumours, values=values)


def test_correlations_are_spearmans_over_the_measured_genes(colon):
    genes, values = colon[0].genes, colon[0].values[:, :3].copy()
    values[::2, 1], values[400:, 2] = np.nan, np.nan
    r, stomach = atlas.correlations(genes, values), atlas.profiles()["stomach"][genes["human_symbol"]]
    expected = [stats.spearmanr(column, stomach, nan_policy="omit").statistic for column in values.T[:2]]
    np.testing.assert_allclose(r["stomach"][:2], expected)
    assert r.iloc[2].isna().all()
    assert set(atlas.CANCERS) == set(atlas.profiles().columns[50:])


def test_a_small_map_doubts_normal_tissue_and_few_of_its_own_kind(colon, fit):
    som = fit(colon[0], max_genes=3000)
    assert (som.apply(colon[1]).samples["verdict"] != "comparable").mean() <= 0.1
    assert (som.apply(turned_into(colon[1], "colon")).samples["verdict"] == "comparable").mean() <= 0.25


def test_a_sample_that_may_be_other_tissue_gets_no_class(colon, large):
    som, classifier = large
    assert (som.apply(colon[1], classifier=classifier).samples["predicted"] != "").mean() >= 0.93
    samples = som.apply(turned_into(colon[1], "colon", 0.9), classifier=classifier).samples
    other = samples.query("tissue == 'other'")
    assert len(other) > 50 and "comparable" not in set(other["verdict"])
    assert (other["predicted"] == "").all() and other["probability"].isna().all()


def test_centring_hides_no_tissue_and_still_serves_another_platform(colon, large):
    som, classifier = large
    stomach = turned_into(colon[1], "stomach")
    assert not som.apply(stomach).suggest_centring
    samples = som.apply(stomach, centre=True, classifier=classifier).samples
    assert (samples["predicted"] == "").all() and "resembles normal stomach" in samples["reason"][0]

    shifted = on_another_platform(colon[1])
    assert som.apply(shifted).suggest_centring
    samples, own = (
        som.apply(each, centre=True, classifier=classifier).samples for each in (shifted, colon[1])
    )
    assert "suspect the platform" in samples["reason"].mode()[0]
    assert (samples["predicted"] == own["predicted"]).mean() > 0.8


def as_ratios(cohort):
    logs = cohort.values
    return replace(cohort, values=logs - logs.mean(axis=1, keepdims=True), units=Units.LOG_RATIO)


def with_other_patterns(tumours, share=1.0):
    """This share of the genes keep their means, but vary as other genes do."""
    rng, means = np.random.default_rng(0), tumours.values.mean(axis=1, keepdims=True)
    rows, changes = rng.permutation(tumours.n_genes)[: int(share * tumours.n_genes)], tumours.values - means
    changes[rows] = changes[rng.permutation(rows)]
    return replace(tumours, values=means + changes)


def test_without_levels_only_a_batch_whose_genes_go_together_alike_gets_a_class(colon, large):
    som, classifier = large
    own, same, other = (
        som.apply(as_ratios(each), centre=True, classifier=classifier)
        for each in (colon[1], on_another_platform(colon[1]), with_other_patterns(colon[1], 0.5))
    )
    assert (same.samples["predicted"] == own.samples["predicted"]).mean() > 0.8
    assert "suspect the platform" in same.samples["reason"].mode()[0]
    assert "tissue could not be checked" in same.notes[-1] and "Atlas" not in same.methods_paragraph()
    assert (other.samples["predicted"] == "").all()


def test_the_right_tissue_with_none_of_its_patterns_gets_no_class(colon, large):
    samples = large[0].apply(with_other_patterns(colon[1]), centre=True, classifier=large[1]).samples
    assert (samples["tissue"] == "same").mean() > 0.9 and (samples["predicted"] == "").all()


def test_co_expression_follows_that_of_the_raw_genes_whatever_the_batchs_size(colon, large):
    variation, known = large[0].variation, large[0].centred_values(colon[2])
    new = large[0].baseline.centre(
        colon[1].values[colon[2].rows_of(large[0].genes, large[0].samples)], Units.LOG
    )
    top = np.argsort(-known.var(axis=1))[:1000]
    plain = stats.pearsonr(*(np.corrcoef(each[top])[np.triu_indices(1000, 1)] for each in (known, new)))[0]
    assert plain < variation.co_expression(new) < plain + 0.2
    assert variation.co_expression(new[:, :20]) == pytest.approx(variation.co_expression(new), abs=0.12)
    assert abs(variation.co_expression(np.random.default_rng(0).permutation(new))) < 0.1


def test_a_platform_that_flattens_every_change_does_not_favour_a_class(colon, large):
    means = colon[1].values.mean(axis=1, keepdims=True)
    flat = on_another_platform(replace(colon[1], values=means + 0.6 * (colon[1].values - means)))
    own, found = (large[0].apply(each, centre=True, classifier=large[1]).samples for each in (colon[1], flat))
    assert (found["predicted"] == own["predicted"]).mean() > 0.85


def test_a_platform_that_leans_towards_normal_tissue_casts_doubt_only_on_that(colon, large):
    leaning = turned_into(colon[1], "colon", 0.45)
    leaning.values[:, :5] = turned_into(colon[1], "colon", 1.5).values[:, :5]
    plain, centred = (large[0].apply(leaning, centre=c).samples["tissue"] == "other" for c in (False, True))
    assert plain[5:].sum() >= 10 and centred[5:].sum() <= 3 and centred[:5].all()


def test_a_rejection_or_refusal_names_both_tissues(colon, large, fit):
    som, lung = large[0], turned_into(colon[1].select(range(3)), "lung")
    both = "resembles normal lung more than the reference’s colon adenocarcinoma."
    assert som.apply(lung).samples["reason"].str.startswith(f"It {both}").all()
    with pytest.raises(Refusal, match=f"at least 10 usable samples.*The typical new sample {both}"):
        som.apply(lung, centre=True)
    with pytest.raises(Refusal, match=r"Centre the batch.*The reference resembles colon adenocarcinoma\.$"):
        som.apply(as_ratios(lung))
    shifted = som.apply(on_another_platform(colon[1])).samples["reason"]
    assert shifted.str.contains("adenocarcinoma, as the reference does.*Suspect another platform").any()

    few_genes = fit(colon[2], max_genes=400)
    assert few_genes.tissues is None
    assert few_genes.apply(lung).samples["reason"].str.startswith("It resembles normal lung. ").all()


def test_other_tissue_in_a_batch_takes_no_part_in_its_mean(colon, large):
    values = np.c_[colon[1].values[:, :40], turned_into(colon[1], "liver").values[:, 40:55]]
    mixed, alone = replace(colon[1].select(range(55)), values=values), colon[1].select(range(40))
    found, expected = (large[0].apply(each, centre=True).metagenes for each in (mixed, alone))
    np.testing.assert_allclose(found[:, :40], expected, atol=1e-5)


def test_a_reference_of_several_tissues_knows_each(fit):
    known, rng = atlas.profiles(), np.random.default_rng(0)

    def samples_of(names):
        values = known[names].to_numpy() + rng.normal(0, 0.5, (len(known), len(names)))
        return Cohort(values, annotate(list(known.index)), pd.DataFrame(index=range(len(names))), Units.LOG)

    som = fit(samples_of(["LUSC"] * 40 + ["lung"] * 4 + ["liver"] * 6), max_genes=3000)
    found = som.apply(samples_of(["LUSC", "lung", "liver", "kidney"])).samples
    assert found["tissue"].tolist() == ["same", "same", "same", "other"]
    assert found["resembles"][3] == "normal kidney"


def test_the_supersets_doubt_other_tissue_too(colon):
    model = SUPERSETS.fit(colon[2], SUPERSETS.settings(sets="hallmark", supersets=4, epochs=2), silent)
    assert set(model.yardstick.tissues.profiles) <= {"COAD", "READ"}
    of_lung = replace(model, yardstick=replace(model.yardstick, tissues=Tissues(("LUSC",), 1)))
    own, other = (each.apply(colon[1]).samples for each in (model, of_lung))
    assert own["reason"].str.contains("may be other tissue").mean() <= 0.05
    assert (own["verdict"] == "comparable").mean() > 0.8 and (other["verdict"] == "comparable").mean() < 0.1
    liver = model.apply(turned_into(colon[1].select([0]), "liver")).samples.iloc[0]
    assert liver["verdict"] == "not comparable" and liver["reason"].startswith(
        "It resembles normal liver more"
    )


def test_a_tail_is_tested_among_too_few_samples_to_rank():
    rng = np.random.default_rng(0)
    draws = rng.lognormal(0, 0.2, (2000, 25))
    assert 0 < np.mean([_in_tail(draw[0], draw[1:]) for draw in draws]) <= 0.01
    assert np.mean([_in_tail(3 * draw[0], draw[1:]) for draw in draws]) > 0.95
