"""Cox signatures scored on patients whom they were not fitted to, and the same on shuffles."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.strata import crossed
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.p_values import permutation_p, two_sided_p
from exprism.analysis.stats.splitting import assign_folds, splits
from exprism.analysis.survival import permutation
from exprism.analysis.survival.comparison import Comparison, compare
from exprism.analysis.survival.estimates import concordance
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.risk import RiskSets

FOLDS = 5
PENALTY = 1.0
"""Half of this times the sum of the squared coefficients is taken from the log likelihood."""
_ALL_BUT_NONE = 1e-6
_TIED = 1e-9


class CoxCrossValidation:
    """The patients' outcomes and folds, against which expression is tried.

    Expression `x` is `standardised` genes x patients, and a signature of size m is its first m genes.
    A shuffle moves the expression and leaves outcomes and folds in place, so risk sets are found once.
    """

    def __init__(self, patients: Patients, rng: np.random.Generator) -> None:
        patients.require_events("A fitted signature")
        self.n = patients.n
        self.risk, self._pooled = patients.risk_sets(), RiskSets.of(patients.time, patients.event)
        # Every fold has its share of each stratum's events.
        self.fold = assign_folds(patients.positions, FOLDS, rng, crossed(patients.strata, patients.event))
        self._folds = []
        for training, held_out in splits(self.fold):
            risk = patients.risk_sets(training)
            self._folds.append((training[risk.order], risk, held_out))

    def coefficients(self, x: Array, sizes: Sequence[int]) -> Array:
        """Sizes x genes, fitted to all patients."""
        return ridge_cox(x.take(self.risk.order, axis=1), sizes, PENALTY, self.risk)

    def scores(self, x: Array, sizes: Sequence[int], scaled: bool = True) -> Array:
        """Sizes x patients: held-out risk above the training patients' median.

        Scaling by their standard deviation makes the folds comparable, and moves no one between groups.
        """
        scores = np.empty((len(sizes), self.n))
        for training, risk, held_out in self._folds:
            predicted = ridge_cox(x.take(training, axis=1), sizes, PENALTY, risk) @ x
            seen = predicted.take(training, axis=1)
            spread = np.maximum(seen.std(axis=1, keepdims=True), _TIED) if scaled else 1
            scores[:, held_out] = (predicted[:, held_out] - _median_cut(seen)) / spread
        return scores

    def z(self, scores: Array) -> Array:
        """The signed log-rank statistic of high against low risk."""
        return self.risk.log_rank_z((scores > 0)[:, self.risk.order])

    def z_of_each(
        self, expressions: Iterable[Array], sizes: Sequence[int], tell: Callable[[int], None]
    ) -> Array:
        """Expressions x sizes. `tell` hears how many are done."""
        found = []
        for done, x in enumerate(expressions):
            if done % 50 == 0:
                tell(done)
            found.append(self.z(self.scores(x, sizes, scaled=False)))
        return np.reshape(found, (-1, len(sizes)))

    def published_p(self, x: Array, sizes: Sequence[int]) -> Array:
        """As Wenric and Shemirani (2018), who fit and test on the same patients. It is no valid p."""
        x = x.take(self._pooled.order, axis=1)
        predicted = ridge_cox(x, sizes, _ALL_BUT_NONE, self._pooled) @ x
        return two_sided_p(self._pooled.log_rank_z(predicted > _median_cut(predicted)))


def compare_held_out(
    patients: Patients, score: Array, null: Array, statistic: float, remarks: Sequence[str] = ()
) -> Comparison:
    """The held-out groups, with the p and the interval that the shuffles' statistics give."""
    high = score > 0
    if high.all() or not high.any():
        raise Refusal("The signature puts every patient in one group: its genes hardly vary among them.")
    test = permutation.PermutationTest(
        float(permutation_p(statistic, null)),
        f"A one-sided permutation log-rank test of held-out groups ({len(null):,} shuffles)",
        permutation.critical_value(null),
    )
    return compare(
        patients,
        high.astype(int),
        ["Low risk", "High risk"],
        score=score,
        shuffled=test,
        concordance=concordance(score, patients),
        remarks=remarks,
    )


def ridge_cox(x: Array, sizes: Sequence[int], penalty: float, risk: RiskSets) -> Array:
    """Sizes x genes: for each m, β of the first m rows of x that maximises ln PL(β) − penalty ‖β‖² / 2."""
    from exprism.analysis.survival.kernels import fit_nested

    sets = risk.places, risk.starts, risk.at_risk, risk.survivors, risk.tie_share
    return np.asarray(fit_nested(x, np.asarray(sizes), penalty, sets))


def _median_cut(predicted: Array) -> Array:
    """Of each row. Those tied at the median join the smaller side."""
    ordered, n = np.sort(predicted, axis=1), predicted.shape[1]
    median = (ordered[:, (n - 1) // 2, None] + ordered[:, n // 2, None]) / 2
    if (ordered[:, n // 2] - ordered[:, n // 2 - 1]).min() > 2 * _TIED:
        return np.asarray(median + _TIED)
    above = (ordered > median + _TIED).sum(axis=1, keepdims=True)
    below = (ordered < median - _TIED).sum(axis=1, keepdims=True)
    return np.asarray(median + np.where(above >= below, _TIED, -_TIED))
