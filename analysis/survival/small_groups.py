"""Testing groups of which some are too small for the log-rank statistic to follow the chi-square law."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.strata import shuffles
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.survival import estimates
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.permutation import PERMUTATIONS, in_batches

FEWEST_EXPECTED = 5
"""The events that a group's size must lead one to expect."""
SMALL_GROUPS_SHARE = 0.1
"""Of the error rate, where the large groups are tested by themselves too."""


def small_groups(patients: Patients, codes: Array) -> Array:
    """A flag for each group. Only the strata in which it can be compared with another group count."""
    risk = patients.risk_sets()
    expected = np.zeros(codes.max() + 1)
    for start in np.unique(risk.starts):
        # Those censored before the first event tell nothing.
        ends = risk.at_risk[risk.starts == start]
        followed = codes[risk.order[start : ends.max()]]
        shares = np.bincount(followed, minlength=len(expected)) / len(followed)
        expected += len(ends) * shares * (shares < 1)
    return np.asarray(expected < FEWEST_EXPECTED)


def small_group_test(patients: Patients, codes: Array, small: Array, seed: int = 0) -> tuple[float, str]:
    """The p and the test's name.

    A permutation p is exact, but cannot go below 0.001 and spends a degree of freedom on every group. So
    the large groups also get the ordinary test, and the two are joined by weighted Bonferroni.
    """
    risk = patients.risk_sets()
    members = codes[risk.order] == np.arange(len(small))[:, None]
    orders = shuffles(patients.n, PERMUTATIONS, np.random.default_rng(seed), risk.strata)
    batches = in_batches(orders, len(members))
    null = np.concatenate([risk.log_rank_deviance(members[:, batch].swapaxes(0, 1)) for batch in batches])
    p_value = float(permutation_p(risk.log_rank_deviance(members), null))
    how = f"in its likelihood-ratio form, {PERMUTATIONS} shuffles"
    if (~small).sum() < 2:
        return p_value, f"A permutation log-rank test for small groups ({how})"
    large = ~small[codes]
    of_large = estimates.log_rank_p(codes[large], patients.where(large, "in a small group"))
    return (
        min(of_large / (1 - SMALL_GROUPS_SHARE), p_value / SMALL_GROUPS_SHARE, 1),
        f"The log-rank test of the {(~small).sum()} larger groups, joined by Bonferroni’s rule with weights "
        f"{1 - SMALL_GROUPS_SHARE:g} and {SMALL_GROUPS_SHARE:g} to a permutation log-rank test of all "
        f"{len(small)} ({how})",
    )
