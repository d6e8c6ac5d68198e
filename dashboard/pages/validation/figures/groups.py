"""Each cohort's group portraits, and the classifier's predictions in one of them."""

import numpy as np

from exprism.analysis.som import portrait_correlations
from exprism.analysis.som.images import shared_limit
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.validation import prediction
from exprism.analysis.validation.prediction import Accuracy
from exprism.analysis.validation.study import GroupPortraits
from exprism.dashboard.figures.confusion import confusion_plot
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.pages.som.figures.mosaic import Mosaic, signed

MOST_GROUPS = 8


def portraits(variable: str, cohorts: list[tuple[str, GroupPortraits]]) -> Figure:
    """The first cohort is the discovery."""
    first = cohorts[0][1]
    groups = [name for name in first.means if name in first.sizes.nlargest(MOST_GROUPS)]
    columns, names, notes = [], [], []
    for cohort, own in cohorts:
        means = own.means.reindex(columns=groups)
        r = portrait_correlations(means.fillna(0).to_numpy(), first.means[groups].to_numpy()).diagonal()
        columns.append(means.to_numpy())
        names += [f"{group}" for group in groups]
        for group, each in zip(groups, r, strict=True):
            likeness = f", r = {each:.2f}" if own is not first and own.sizes[group] else ""
            notes.append(f"{cohort[:20]}\n{'predicted, ' * own.predicted}n = {own.sizes[group]:,}{likeness}")
    limit = shared_limit(first.means[groups].to_numpy())
    drawn = Mosaic(
        np.hstack(columns), names, signed(limit), len(groups), notes, keeps_columns=True, click=None
    )
    caption = (
        "Each row is a cohort, the discovery first, on one map and colour scale. r is the correlation with "
        "the discovery’s portrait of that group."
    )
    if predicted := [name for name, own in cohorts if own.predicted]:
        caption += (
            f" Circular: {listed(predicted)} has no true labels and is shown by predicted groups, which "
            "match by construction."
        )
    if len(groups) < first.means.shape[1]:
        caption += f" These are the {len(groups)} largest groups."
    n = f"{counted(len(groups), 'group')}, {counted(len(cohorts), 'cohort')}"
    figure = drawn.figure(f"Group portraits by {variable}", n, caption, 170, 183 if len(groups) > 2 else 89)
    figure.table.columns = [
        *figure.table.columns[:3],
        *(f"{name}: {group}" for name, _ in cohorts for group in groups),
    ]
    return figure


def confusion(cohort: str, found: Accuracy) -> Figure:
    counts, (lower, upper) = found.confusion, found.interval
    caption = (
        f"{found.correct:,} of {found.n:,} are correct: {found.accuracy:.0%} (95% CI {lower:.0%} to "
        f"{upper:.0%}). The baseline, always predicting the largest group, is {found.chance:.0%}."
    )
    if unknown := [name for name in counts.index if name not in found.classes]:
        caption += f" The classifier does not know {listed(unknown)}, whose samples are not counted."
    return Figure(
        f"Predictions in {cohort}",
        counted(found.n, "sample"),
        " ".join([caption, *found.adjustment.doubts]),
        counts.stack().reset_index(name="samples"),
        confusion_plot(counts.to_numpy(), list(counts.index), list(counts.columns)),
        340,
        methods=prediction.METHODS,
    )
