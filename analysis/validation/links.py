"""Whether the links of programmes and spots with groups and survival hold in other cohorts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.describing import groups_of_interest
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.programmes import traits
from exprism.analysis.stats import meta_analysis
from exprism.analysis.stats.p_values import adjusted_p
from exprism.analysis.validation.matching import same_groups, same_patients

HOLDS, VARIES, CANNOT_TELL, DOES_NOT_HOLD = CLAIMED = (
    "Holds",
    "Varies by cohort",
    "Cannot tell",
    "Does not hold",
)
"""The verdicts on a link that the discovery had."""
ONLY_NEW = "New cohorts only"
DISCOVERY, VALIDATION, POOLED = "discovery", "validation", "pooled"
COLUMNS = ["position", "level", "cohort", "role", "n", "effect", "lower", "upper", "p_value", "fdr"]
COLUMNS += ["i_squared", "heterogeneity_p", "verdict", "doubts"]
EXPORTED = ["kind", "id", "name", "trait", *COLUMNS[1:]]
"""With each module's name in place of its position."""
METHODS = (
    "A programme’s or spot’s score was the weighted mean of its genes’ z-scores within each cohort, with "
    "the discovery’s weights, and was rank-normalised. Its effect was a group’s difference from the other "
    "groups, or a Cox hazard ratio, per standard deviation, with a patient’s samples combined and within "
    f"any declared batch and stratum. {meta_analysis.METHODS} The discovery cohort took no part in that. An "
    f"association with {LEVEL:.0%} FDR in the discovery held if its pooled estimate had the same direction "
    f"and {LEVEL:.0%} FDR (Benjamini-Hochberg) among those associations."
)


class Trait(NamedTuple):
    name: str
    """Of a variable, or the title of an endpoint."""
    groups: tuple[str, ...] = ()
    """None for an endpoint."""


class Scored(NamedTuple):
    name: str
    samples: pd.DataFrame
    scores: Array
    """Modules x samples."""


def traits_of(cohort: Cohort) -> list[Trait]:
    samples, worth_testing = cohort.samples, traits.traits(cohort)
    names = [name for name in groups_of_interest(samples) if name in worth_testing]
    return [
        *(Trait(patients.title) for patients in traits.usual_patients(samples)),
        *(
            Trait(name, tuple(variables.groups(samples, name).categories))
            for name in names
            if not variables.from_expression(name)
        ),
    ]


def estimates(trait: Trait, scored: Scored) -> pd.DataFrame:
    """Of each module that the cohort measured. Refuses if it lacks the trait."""
    measured, samples = np.flatnonzero(np.isfinite(scored.scores).all(axis=1)), scored.samples
    if not len(measured):
        raise Refusal("It measured too few genes of every programme and spot.")
    if trait.groups:
        groups = same_groups(samples, trait.name, trait.groups).set_categories(trait.groups)
        samples = samples.assign(**{trait.name: np.asarray(groups, object)})[groups.codes >= 0]
        scores = traits.normal_scores(scored.scores[np.ix_(measured, groups.codes >= 0)])
        table = traits.with_variable(scores, samples, trait.name)
        # Of two groups, the first is the mirror image of the second.
        table = table[table["level"] != trait.groups[0]] if len(trait.groups) == 2 else table
    else:
        table = traits.with_survival(scored.scores[measured], same_patients(samples, trait.name))
    if (table := table[table["upper"] > table["lower"]]).empty:
        raise Refusal(f"It has too few patients in the groups of “{trait.name}”.")
    doubts = [" ".join(each.doubts) for each in table["adjustment"]]
    return table.assign(position=measured[table["position"]], cohort=scored.name, doubts=doubts)


def links(trait: Trait, kinds: Array, discovery: Scored | None, cohorts: Sequence[Scored]) -> pd.DataFrame:
    """`COLUMNS`: a row for each module and group in each cohort, and a pooled one, which has the verdict.

    The FDR is taken within the modules' `kinds`.
    """
    found, reasons = [], []
    for cohort in cohorts:
        try:
            found.append(estimates(trait, cohort).assign(role=VALIDATION))
        except Refusal as refusal:
            reasons.append(f"{cohort.name}: {refusal}")
    if not found:
        raise Refusal(" ".join(reasons))
    pooled = _pooled(pd.concat(found), ratios=not trait.groups)
    before = pd.DataFrame(np.nan, pooled.index, ["effect", "fdr"])
    if discovery:
        with suppress(Refusal):
            own = estimates(trait, discovery).assign(role=DISCOVERY)
            own["fdr"] = _fdr(own["p_value"], kinds[own["position"]])
            before = own.set_index(["position", "level"]).reindex(pooled.index)
            found.insert(0, own)
    pooled = _judged(pooled, before, kinds, 0 if trait.groups else 1).reset_index()
    table = pd.concat([*(each.assign(verdict="") for each in found), pooled], ignore_index=True)
    table.loc[table["role"] == VALIDATION, "fdr"] = np.nan
    return table[COLUMNS]


def _pooled(table: pd.DataFrame, ratios: bool) -> pd.DataFrame:
    rows = {}
    for key, own in table.groupby(["position", "level"], sort=False):
        row = meta_analysis.pooled(own, ratios)._asdict()
        if len(own) == 1:
            row["p_value"] = own["p_value"].iloc[0]
        confounded = any(each.confounded for each in own["adjustment"])
        rows[key] = row | {"n": own["n"].sum(), "confounded": confounded}
    pooled = pd.DataFrame.from_dict(rows, "index").rename_axis(["position", "level"])
    return pooled.assign(cohort="Pooled", role=POOLED, doubts="")


def _fdr(p_values: pd.Series, families: Array) -> pd.Series:
    return p_values.groupby(families).transform(lambda own: adjusted_p(own.to_numpy()))


def _judged(pooled: pd.DataFrame, before: pd.DataFrame, kinds: Array, no_effect: float) -> pd.DataFrame:
    """The discovery's links are one family, so that they pay for no search of the others."""
    claimed = (before["fdr"] <= LEVEL).to_numpy()
    kind = pd.factorize(kinds)[0][pooled.index.get_level_values("position")]
    fdr = _fdr(pooled["p_value"], 2 * kind + claimed)
    significant = fdr <= LEVEL
    same_way = (pooled["effect"] > no_effect) == (before["effect"] > no_effect)
    verdicts = {
        Verdict.CONFOUNDED.value: significant & pooled["confounded"],
        HOLDS: claimed & significant & same_way,
        VARIES: claimed & (pooled["heterogeneity_p"] <= LEVEL),
        CANNOT_TELL: claimed & before["effect"].between(pooled["lower"], pooled["upper"]),
        DOES_NOT_HOLD: claimed,
        ONLY_NEW: significant & before["fdr"].notna(),
        Verdict.SIGNIFICANT.value: significant,
    }
    verdict = np.select(list(verdicts.values()), list(verdicts), Verdict.NOT_SIGNIFICANT.value)
    return pooled.assign(fdr=fdr, verdict=verdict)
