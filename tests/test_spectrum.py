import numpy as np
import pytest

from exprism.analysis.stats import spectrum
from exprism.analysis.stats.ranks import row_medians
from exprism.analysis.util.blocks import by_rows


def gram_of(samples, genes, factors):
    rng = np.random.default_rng(factors)
    strengths = 30 / np.arange(1, factors + 1)
    values = rng.normal(size=(genes, factors)) * strengths @ rng.normal(size=(factors, samples))
    values += rng.normal(size=(genes, samples)) * rng.lognormal(0, 0.3, samples)
    return values.T @ values / genes


@pytest.mark.parametrize(("genes", "factors"), [(1700, 5), (4000, 300)])
def test_the_median_eigenvalue_of_a_large_matrix_is_near_the_exact_one(genes, factors):
    gram = gram_of(1600, genes, factors)
    assert spectrum.median_eigenvalue(gram) == pytest.approx(np.median(np.linalg.eigvalsh(gram)), rel=0.02)


def test_a_large_matrix_of_low_rank_has_a_median_eigenvalue_of_nothing():
    gram = gram_of(1600, 100, 5)
    assert spectrum.median_eigenvalue(gram) < 1e-4 * gram.diagonal().mean()


@pytest.mark.parametrize("size", [1, 7, 400])
def test_the_inverse_is_numpys(size):
    gram = gram_of(size, 900, 3)
    np.testing.assert_allclose(spectrum.inverse(gram.copy()), np.linalg.inv(gram), atol=1e-9)


@pytest.mark.parametrize("shape", [(0, 4), (3, 1), (700, 201), (2, 70_000)])
def test_work_in_blocks_gives_what_the_whole_matrix_does(shape):
    values = np.random.default_rng(0).normal(size=shape)
    assert np.array_equal(row_medians(values), np.median(values, axis=1))
    assert np.array_equal(by_rows(np.multiply, values, values[:, :1]), values * values[:, :1])
