"""In which samples the captured gene sets are high."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.contrast import Contrast, group_masks
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.stats.max_t import testable, welch_search
from exprism.analysis.sweep.top_genes import FEWEST_IN_SET, top_weights

NAMED_SAMPLES = 3


def leading_members(weights: Array, members: Array) -> Array:
    """Of a set's rows, those among a feature's positive top genes, and at least its few heaviest."""
    on_top = (top_weights(weights[None]).toarray()[0, members] > 0).sum()
    return np.asarray(members[np.argsort(-weights[members], kind="stable")[: max(on_top, FEWEST_IN_SET)]])


def set_score(values: Array) -> Array:
    """The mean z-score of samples x genes, as a z-score itself."""
    mean = (values / np.maximum(values.std(axis=0), 1e-6)).mean(axis=1)
    return np.asarray((mean - mean.mean()) / max(mean.std(), 1e-6))


def distinct_sets(genes: pd.Series, most: int) -> list[int]:
    """The first few positions whose leading genes are not mostly those of an earlier one of them."""
    kept: dict[int, set[str]] = {}
    for position, own in enumerate(set(line.split(", ")) for line in genes):
        if len(kept) < most and all(2 * len(own & other) <= len(own) for other in kept.values()):
            kept[position] = own
    return list(kept)


def where_high(scores: Array, samples: pd.DataFrame, by: str | None) -> tuple[pd.DataFrame, str]:
    """For sets x samples: the groups that each is `high_in` and its `highest_samples`; and the test.

    Each group is compared with the rest by maxT over the sets, with Bonferroni's correction for the groups.
    """
    scores = np.asarray(scores, float)
    highest = samples.index.to_numpy(str)[np.argsort(-scores, axis=1)[:, :NAMED_SAMPLES]]
    table = pd.DataFrame({"high_in": "", "highest_samples": [", ".join(row) for row in highest]})
    if not by or table.empty:
        return table, ""
    groups = variables.groups(samples, by)
    if variables.from_expression(by):
        means = pd.DataFrame(scores.T).groupby(groups, observed=True).mean()
        remark = f"Each set’s highest group of {by} is named. {variables.CIRCULAR}"
        return table.assign(high_in=means.idxmax().astype(str)), remark
    contrasts = {
        name: Contrast.of(samples, *group_masks(groups, name, None), by) for name in groups.categories
    }
    if not (contrasts := {name: each for name, each in contrasts.items() if testable(each)}):
        return table, f"The groups of {by} are too small to test."
    # Each p is two-sided, and only one side is named.
    level = min(2 * LEVEL / len(contrasts), LEVEL)
    searches = {name: welch_search(scores, contrast) for name, contrast in contrasts.items()}
    t = pd.DataFrame({name: np.where(each.p_values <= level, each.t, 0) for name, each in searches.items()})
    table["high_in"] = [", ".join(row[row > 0].sort_values(ascending=False).index) for _, row in t.iterrows()]
    test = (
        f"A set is high in a group of {by} if it exceeds the rest by a permutation t-test, corrected for "
        "all sets and groups."
    )
    remarks = dict.fromkeys(remark for each in contrasts.values() for remark in each.design.sentences)
    return table, " ".join([test, *remarks])
