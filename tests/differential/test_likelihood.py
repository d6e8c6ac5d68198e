import numpy as np
from scipy.stats import nbinom

from exprism.analysis.differential.dispersion import CoxReid
from exprism.analysis.differential.linear import Design


def test_the_likelihood_is_scipys_up_to_a_constant():
    rng = np.random.default_rng(0)
    design = Design.two_groups(np.arange(12) < 5)
    expected = np.geomspace(0.5, 1e5, 40)[:, None] * rng.uniform(0.5, 2, 12)
    counts = rng.negative_binomial(3, 3 / (3 + expected)).astype(float)
    x, likelihood, gaps = np.c_[np.ones(12), design.columns], CoxReid(counts, expected, design), []
    for dispersion in (1e-4, 0.01, 0.3, 50):
        information = np.einsum("gi,ia,ib->gab", expected / (1 + dispersion * expected), x, x)
        plain = nbinom.logpmf(counts, 1 / dispersion, 1 / (1 + dispersion * expected)).sum(axis=1)
        own = likelihood(np.full(40, np.log(dispersion)), slice(None))
        gaps.append(own - plain + np.linalg.slogdet(information)[1] / 2)
    assert np.ptp(gaps, axis=0).max() < 1e-6
