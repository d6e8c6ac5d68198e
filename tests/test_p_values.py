import numpy as np
import pytest
from scipy import stats

from exprism.analysis.stats.p_values import adjusted_p, overlap_p


@pytest.mark.parametrize("method", ["bh", "by"])
@pytest.mark.parametrize("shape", [0, 1, 2, 999, (30, 7)])
def test_the_fdr_is_scipys_to_the_last_digit(method, shape):
    rng = np.random.default_rng(0)
    p_values = (rng.random(shape) ** 4).round(3).T
    p_values[rng.random(p_values.shape) < 0.1] = np.nan
    expected, tested = p_values.copy(), ~np.isnan(p_values)
    expected[tested] = stats.false_discovery_control(p_values[tested], method=method)
    np.testing.assert_array_equal(adjusted_p(p_values, method), expected)


@pytest.mark.parametrize("wrong", [-0.1, 1.1, np.inf])
def test_what_is_no_p_value_is_not_adjusted(wrong):
    with pytest.raises(ValueError, match="between 0 and 1"):
        adjusted_p(np.array([0.5, wrong]))


@pytest.mark.parametrize("background", [60, 20_000])
def test_the_p_of_an_overlap_is_scipys(background):
    sizes, draws = np.array([[3], [20], [55], [background]]), np.array([10, 25, 50])
    for overlaps in np.minimum(np.arange(51)[:, None, None], np.minimum(sizes, draws)):
        expected = stats.hypergeom.sf(overlaps - 1, background, sizes, draws)
        np.testing.assert_allclose(overlap_p(overlaps, background, sizes, draws), expected, rtol=1e-9)
