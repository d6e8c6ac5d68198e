"""Gene rankings judged by how well their leading genes predict survival."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Stored
from exprism.analysis.core.strata import crossed, shuffles
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.method import Progress, silent
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.survival import permutation
from exprism.analysis.survival.comparison import Comparison
from exprism.analysis.survival.estimates import concordance
from exprism.analysis.survival.expression import gene_flags, random_signatures, standardised
from exprism.analysis.survival.held_out import CoxCrossValidation, compare_held_out
from exprism.analysis.survival.patients import Patients

LARGEST_SIZE = 20


@dataclass(frozen=True, eq=False)
class Judged(Stored):
    signatures: pd.DataFrame
    """method, size, genes, z, concordance, p_value, percentile, best_size_p, published_p."""
    band: pd.DataFrame
    """size, and low, median, high: the 5th, 50th and 95th percentile of random signatures' z."""
    patients: Patients
    scores: Array
    """Signatures x patients: held-out risk, high above zero."""
    shuffled: Array
    """Signatures x shuffles: z."""
    within_groups: bool
    """Whether survival was shuffled within the ranked groups, so that p asks what the genes add to them."""

    @property
    def overall_p(self) -> float:
        """Of the best signature of any ranking and size, against the best in each shuffle."""
        return float(permutation_p(self.signatures["z"].max(), self.shuffled.max(axis=0)))

    def curves(self, method: str, size: int) -> Comparison:
        rows = np.flatnonzero((self.signatures["method"] == method) & (self.signatures["size"] == size))
        if not len(rows):
            raise NotFound(f"There is no signature of size {size} from “{method}”.")
        row, signature = rows[0], self.signatures.iloc[rows[0]]
        remarks = [
            "This p is for a size chosen beforehand. For the best of this ranking's sizes, "
            f"p is {signature['best_size_p']:.3g}."
        ]
        if self.within_groups:
            remarks.append(
                "The ranking saw these patients' groups, so survival was shuffled within each group: "
                "p asks whether the genes predict more than the groups do."
            )
        return compare_held_out(self.patients, self.scores[row], self.shuffled[row], signature["z"], remarks)

    def wins(self, against: str) -> pd.DataFrame:
        """method, wins, losses, sizes: at how many sizes its `published_p` is below that of `against`."""
        table = self.signatures.pivot(index="size", columns="method", values="published_p")
        if against not in table:
            raise NotFound(f"There is no ranking “{against}”.")
        rows = []
        for method in self.signatures["method"].unique():
            if method != against:
                own, other = table[[method, against]].dropna().to_numpy().T
                rows.append((method, int((own < other).sum()), int((own > other).sum()), len(own)))
        return pd.DataFrame(rows, columns=["method", "wins", "losses", "sizes"])


def judge_ranking(
    cohort: Cohort,
    patients: Patients,
    rankings: Mapping[str, Array],
    seed: int = 0,
    progress: Progress = silent,
    *,
    groups: Array | None = None,
    permutations: int = permutation.PERMUTATIONS,
) -> Judged:
    """Signatures of 1 to 20 leading genes of each ranking (cohort rows, best first), on shared folds.

    If the rankings saw any of these patients, pass `groups`: for each cohort sample, a code for the group
    that they saw it in, and another code (-1, say) where they did not see it. Genes picked for telling the
    groups apart inherit any difference in the groups' survival, even if they were picked from noise.
    Shuffling within groups keeps that inheritance in every shuffle, and so keeps the p valid.
    """
    fold_rng, shuffle_rng, gene_rng = np.random.default_rng(seed).spawn(3)
    validation = CoxCrossValidation(patients, fold_rng)
    seen = np.zeros(patients.n, int) if groups is None else np.asarray(groups)[patients.positions]
    orders = shuffles(patients.n, permutations, shuffle_rng, crossed(seen, patients.strata))
    usable, expressed = gene_flags(cohort, patients)
    leading = {name: np.asarray(rows, int)[usable[rows]][:LARGEST_SIZE] for name, rows in rankings.items()}
    for name, rows in leading.items():
        if not len(rows):
            raise Refusal(f"No gene ranked by {name} varies among the patients and has a value in each.")

    def reporter(stage: int, step: str) -> Callable[[int], None]:
        return lambda done: progress((stage + min(done / permutations, 1)) / (len(leading) + 1), step)

    all_sizes = range(1, max(map(len, leading.values())) + 1)
    drawn = random_signatures(cohort, patients, expressed, len(all_sizes), gene_rng)
    random = validation.z_of_each(drawn, all_sizes, reporter(0, "Trying random genes against survival"))
    labels = identifiers.labels(cohort.genes).to_numpy()
    tables, all_scores, nulls = [], [], []
    for stage, (name, rows) in enumerate(leading.items(), 1):
        x, sizes = standardised(cohort, patients, rows), all_sizes[: len(rows)]
        scores = validation.scores(x, sizes)
        z = validation.z(scores)
        tell = reporter(stage, f"Testing {name} against shuffled survival")
        null = validation.z_of_each((x.take(order, axis=1) for order in orders), sizes, tell)
        table = {
            "method": name,
            "size": sizes,
            "genes": [" ".join(labels[rows[:size]]) for size in sizes],
            "z": z,
            "concordance": [concordance(score, patients) for score in scores],
            "p_value": [float(permutation_p(z[i], null[:, i])) for i in range(len(z))],
            "percentile": [permutation.percentile(z[i], random[:, i]) for i in range(len(z))],
            "best_size_p": float(permutation_p(z.max(), null.max(axis=1))),
            "published_p": validation.published_p(x, sizes),
        }
        tables.append(pd.DataFrame(table))
        all_scores.append(scores)
        nulls.append(null.T)

    band = pd.DataFrame({"size": all_sizes})
    band[["low", "median", "high"]] = np.percentile(random, [5, 50, 95], axis=0).T if len(random) else np.nan
    return Judged(
        signatures=pd.concat(tables, ignore_index=True),
        band=band,
        patients=patients,
        scores=np.vstack(all_scores),
        shuffled=np.vstack(nulls),
        within_groups=len(np.unique(seen)) > 1,
    )


class Tried(NamedTuple):
    """A signature that was tested on held-out patients."""

    p_value: float
    rows: Array
    """Of its genes in the cohort."""
    comparison: Comparison


@runtime_checkable
class TriesSignatures(Protocol):
    """A result whose signatures compete to give a reference's risk groups."""

    def tried_signatures(self, cohort: Cohort) -> Iterator[Tried]: ...
