"""The feature that best separates two groups, judged against the whole search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.contrast import Contrast, contrast_variables, group_masks, usual_contrast
from exprism.analysis.core.describing import required_grouping
from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Finding, Progress, Result, Results, silent, with_conditions
from exprism.analysis.stats.max_t import welch_search
from exprism.analysis.stats.ranks import auroc, rank_sum_p
from exprism.analysis.stats.two_groups import ContrastSettings
from exprism.analysis.sweep.result import SweepResult

FEWEST_A_SIDE = 4
FEWEST_HELD_OUT = 3
"""On each side and in the same strata, for the held-out samples to say anything."""


@dataclass(frozen=True, eq=False)
class OfTrait(Result):
    settings: ContrastSettings
    names: tuple[str, str]
    counts: tuple[int, int, int, int]
    """Cases and controls in training, and then held out."""
    adjustment: Adjustment = field(default=Adjustment(), kw_only=True)

    def renamed(self, names: Mapping[str, str]) -> Self:
        settings = self.settings.renamed(names)
        return replace(self, settings=settings, names=settings.side_names if settings.case else self.names)


@dataclass(frozen=True, eq=False)
class Trait(OfTrait):
    searched: int
    best: pd.DataFrame
    """For each algorithm and size, the best first. `feature` is a row of the sweep's features."""
    threshold: float | None
    """The |t| that some feature passes in 5% of relabellings. None for groups found from expression."""
    held_out_p: float | None
    """Of the best feature alone, in the direction that training gave."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(self.best["p_value"].iloc[0], self.adjustment, self.threshold is None)

    def findings(self, results: Results) -> Iterator[Finding]:
        if not (sweep := results.find(SweepResult)):
            return
        best, control = self.best.iloc[0], CIRCULAR
        genes = sweep.leading_genes(np.array([best["feature"]]), 3)[0]
        if self.threshold is not None:
            shuffled = f"the permutation threshold for the search is {self.threshold:.1f}"
            control = with_conditions(f"Its |t| is {abs(best['t']):.1f}; {shuffled}.", self.adjustment)
        statement = f"The feature that best separates {self.names[0]} from {self.names[1]} is led by {genes}."
        yield Finding("Trait", statement, control, self.verdict, diagnostic=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"trait": self.best.drop(columns="feature").rename(columns={"unit": "feature"})}

    def summary(self) -> dict[str, Any]:
        return {
            **self.tables()["trait"].to_dict("records")[0],
            "held_out_p_value": self.held_out_p,
            "verdict": self.verdict,
        }

    def methods_paragraph(self) -> str:
        tests = (
            "As the groups were derived from expression, nothing was tested."
            if self.threshold is None
            else "Each |t| was ranked among the largest of any feature after relabelling the patients "
            "(Westfall and Young’s maxT), and the best feature alone was tested on the held-out patients by "
            "a one-sided Mann-Whitney test."
        )
        return (
            f"Welch’s t compared {self.counts[0]:,} {self.names[0]} with {self.counts[1]:,} {self.names[1]} "
            f"training patients on all {self.searched:,} features. {tests} {self.adjustment}"
        ).strip()


def find_trait(
    sweep: SweepResult, cohort: Cohort, settings: ContrastSettings, progress: Progress = silent
) -> Trait:
    """Welch's t of every feature with maxT p-values, and the best one's rank-sum test among the held out."""
    training, held_out = trait_contrasts(cohort.samples, sweep.design.held_out, settings, FEWEST_A_SIDE)
    progress(0.1, "Relabelling the patients")
    # A t does not depend on the unit of the scores.
    search = welch_search(sweep.stored_scores, training, settings.seed)
    tested = not training.circular
    table = sweep.feature_table[["algorithm", "k", "seed", "unit"]].reset_index(names="feature")
    table = table.assign(t=search.t, p_value=search.p_values if tested else np.nan)
    ranked = table.sort_values("t", key=np.abs, ascending=False, kind="stable")
    best = ranked.drop_duplicates(["algorithm", "k"]).copy()

    confirmable, held_out_p = held_out.matches >= FEWEST_HELD_OUT, None
    unseen = held_out.means(sweep.scores(best["feature"].to_numpy())) * np.sign(best[["t"]].to_numpy())
    best["held_out_auroc"] = auroc(unseen, held_out.is_case, held_out.stratum) if confirmable else np.nan
    if tested and confirmable:
        held_out_p = float(rank_sum_p(unseen[:1], held_out.is_case, held_out.blocks)[0])
    return Trait(
        settings=settings,
        names=training.names,
        counts=(*training.sizes, *held_out.sizes),
        searched=len(table),
        best=best.reset_index(drop=True),
        threshold=search.threshold if tested else None,
        held_out_p=held_out_p,
        adjustment=training.adjustment,
    )


def usual_trait(cohort: Cohort) -> dict[str, Any]:
    case, control = usual_contrast(cohort.samples, by := required_grouping(cohort.samples))
    return {"by": by, "case": case, "control": "" if cohort.samples[by].nunique() > 2 else control}


def trait_variables(samples: pd.DataFrame, settings: ContrastSettings) -> list[str]:
    return [str(variables.variable(samples, settings.by).name), *contrast_variables(samples)]


def trait_groups(samples: pd.DataFrame, settings: ContrastSettings) -> pd.Categorical:
    """Each sample's side, the case first. A measurement is split at its median."""
    values = variables.variable(samples, settings.by)
    if variables.is_measurement(values):
        middle = values.median()
        names = [f"{settings.by} above {middle:.4g}", f"{settings.by} up to {middle:.4g}"]
        is_case, is_control = values > middle, values <= middle
    else:
        names = list(settings.side_names)
        groups = variables.groups(samples, settings.by)
        is_case, is_control = group_masks(groups, settings.case, settings.control)
    if names[0] == names[1]:
        raise Refusal("Choose two different groups.")
    return pd.Categorical.from_codes(np.select([is_case, is_control], [0, 1], -1), names)


def trait_contrasts(
    samples: pd.DataFrame,
    held_out: Array,
    settings: ContrastSettings,
    fewest: int,
    usable: Array | bool = True,
) -> tuple[Contrast, Contrast]:
    """Among the patients that the sweep trained on, and among those whose samples were all `held_out`."""
    groups = trait_groups(samples, settings)
    is_case, is_control = ((groups.codes == code) & usable for code in (0, 1))
    everyone = replace(Contrast.of(samples, is_case, is_control, settings.by), names=tuple(groups.categories))
    seen = np.isin(everyone.patient, everyone.patient[everyone.sums(~held_out) > 0])
    training = everyone.select(seen)
    if training.matches < fewest:
        within = f", matched by {' and '.join(everyone.design.within)}" if everyone.design.within else ""
        raise Refusal(
            f"This needs {fewest} training patients on each side{within}. There are "
            f"{training.sizes[0]:,} {training.names[0]} and {training.sizes[1]:,} {training.names[1]}."
        )
    return training, everyone.select(~seen)
