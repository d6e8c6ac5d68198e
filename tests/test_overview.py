import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import sex
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.overview import OVERVIEW, UMAP
from exprism.analysis.overview.heatmap import gene_heatmap


def cohort_of(values, samples, units=Units.COUNTS):
    return Cohort(
        values.to_numpy(float), annotate(list(values.index)), samples, units, Normalisation.LIBRARY_SIZE
    )


def overview(*tables, **settings):
    return OVERVIEW.fit(cohort_of(*tables), OVERVIEW.settings(**settings))


def log_cpm(counts):
    return np.log2(counts / counts.sum() * 1e6 + 1)


def test_the_figures_equal_those_of_pandas_and_scikit_learn(study):
    counts, samples = study()
    result, logs = overview(counts, samples, genes=200), log_cpm(counts)
    np.testing.assert_array_equal(result.samples["library_size"], counts.sum())
    np.testing.assert_allclose(result.samples["q3"], logs.quantile(0.75), rtol=1e-5)
    order, r = result.correlation_samples, logs.corr()
    np.testing.assert_allclose(result.correlation, r.iloc[order, order], atol=1e-5)
    np.testing.assert_allclose(result.samples["median_r"], r.mask(np.eye(24, dtype=bool)).median(), atol=1e-5)
    variable = logs.loc[logs.var(axis=1).nlargest(200).index].T
    pca = PCA(10, svd_solver="full").fit(variable)
    np.testing.assert_allclose(result.variance_shares, pca.explained_variance_ratio_, rtol=1e-3)
    np.testing.assert_allclose(abs(result.scores.iloc[:, :3]), abs(pca.transform(variable)[:, :3]), atol=0.01)


def test_only_the_planted_component_stands_above_shuffled_genes(study):
    result = overview(*study())
    assert result.variance_shares[0] > 5 * result.shuffled_shares[0]
    assert (result.variance_shares[1:] < result.shuffled_shares[1:]).all()


def with_sex(study, units):
    counts, samples = study()
    female = np.arange(24) < 12
    counts.loc["XIST"], counts.loc["RPS4Y1"] = np.where(female, 300, 0), np.where(female, 0, 500)
    counts.loc[["XIST", "RPS4Y1"], "S1"] = 0, 500
    counts.loc["RPS4Y1", ["S2", "S24"]] = 400, 0
    samples["Gender"] = np.where(female, "F", "Male")
    return log_cpm(counts) if units.logged else counts, samples, units


@pytest.mark.parametrize("units", [Units.COUNTS, Units.LOG])
def test_the_sex_check_tells_a_swap_from_a_mixture_and_from_loss_of_y(study, units):
    tables = with_sex(study, units)
    findings = sex.sex_check(overview(*tables).samples, tables[1])["finding"].tolist()
    assert findings == [sex.CONTRADICTS, sex.MIXED, *[sex.AGREES] * 21, sex.UNCONFIRMED]


def test_one_sex_on_an_array_is_not_split_in_two(study):
    counts, samples = study(60)
    logs = log_cpm(counts)
    logs.loc["XIST"] = np.random.default_rng(0).normal(5, 1.5, 60)
    samples["sex"] = "male"
    assert set(sex.sex_check(overview(logs, samples, Units.LOG).samples, samples)["finding"]) == {
        sex.UNDECIDED
    }


def test_planted_faults_are_named_and_clean_samples_are_not(study):
    counts, samples = study()
    assert overview(counts, samples).doubts(samples) == {}
    counts["S3"] //= 10
    counts["S8"] = np.random.default_rng(0).permutation(counts["S8"])
    doubts = overview(counts, samples).doubts(samples)
    assert list(doubts) == [2, 7]
    assert "library" in doubts[2]
    assert "unlike the others" in doubts[7]


def test_the_heatmap_holds_z_scores_and_sorts_the_groups_apart(study):
    counts, samples = study()
    logs = log_cpm(counts)
    logs.iloc[0, 0], logs.iloc[1] = np.nan, 3.0
    drawn = gene_heatmap(cohort_of(logs, samples, Units.LOG), np.arange(20))
    expected = logs.sub(logs.mean(axis=1), axis=0).div(logs.std(axis=1), axis=0)
    np.testing.assert_allclose(drawn.z_scores, expected.iloc[drawn.genes, drawn.samples], atol=1e-4)
    assert drawn.constant.tolist() == [1]
    assert np.count_nonzero(np.diff(pd.factorize(samples["group"])[0][drawn.samples])) == 1


def test_too_few_samples_are_refused_with_what_is_needed(study):
    with pytest.raises(Refusal, match="UMAP needs at least 10 samples"):
        UMAP.check(cohort_of(*study(6)))
