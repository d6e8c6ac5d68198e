"""Figures of a map and its portraits. Those of groups serve reference and projected samples alike."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis import som
from exprism.analysis.core import Array
from exprism.analysis.core.contrast import Contrast, group_masks
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import shuffles, strata_of
from exprism.analysis.core.variables import CIRCULAR, from_expression
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SomResult, Spots
from exprism.analysis.som.images import shared_limit
from exprism.analysis.stats.clustering import cluster_order, evenly_spaced
from exprism.analysis.survival import Patients, Screen
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures.boxes import BoxFigure, box_figure
from exprism.dashboard.figures.figure import DOTTED, SEQUENTIAL, Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import correlation_heatmap
from exprism.dashboard.figures.survival import tally
from exprism.dashboard.pages.som.figures.mosaic import (
    Mosaic,
    node_table,
    outline,
    scale_sentence,
    signed,
    unsigned,
)
from exprism.dashboard.pages.som.figures.spot_marks import letter_places, short_title, spot_marks

MOST_COMPARED_SAMPLES = 600
HOW_TO_READ = (
    "Each cell is a metagene, in the same place in every portrait: red is above the cohort’s mean, blue "
    "below."
)


def node_extremes(result: SomResult, low: bool) -> Array:
    return np.quantile(result.metagenes, 0.02 if low else 0.98, axis=1)


def spot_map(extreme: Array, kind: str, spots: Spots, chosen: Array | None, narrow: bool) -> Figure:
    """A `narrow` one lists the names in a key."""
    low = kind == "underexpression"
    name = f"{'2nd' if low else '98th'} percentile"
    marks = spot_marks(
        spots,
        spots.names if narrow else None,
        [] if chosen is None else [outline(chosen, color="#FFC400", width=2.5)],
    )
    colours = unsigned(f"Centred log expression, {name}", DIVERGING[:6] if low else DIVERGING[5:])
    click = {"page": "portraits", "tab": "spots", "at": None, "only": ""}
    drawn = Mosaic(extreme[:, None], [name], colours, titled=False, click=click, **marks)
    caption = (
        f"Colour shows how far each metagene {'falls' if low else 'rises'} in its most extreme samples. "
        "Each spot is labelled with its name or its top genes. Click a spot, or any node."
    )
    figure = drawn.figure(f"Spots: {som.SPOT_KINDS[kind]}", counted(len(spots.names), "spot"), caption, 310)
    figure.table["spot"] = np.array([*spots.names, ""])[spots.labels]
    figure.table["spot_name"] = np.array([*spots.about["name"], ""])[spots.labels]
    return figure


def region_expression(
    result: SomResult, name: str, nodes: Array, grouping: Grouping | None, threshold: float
) -> BoxFigure:
    if not (n_genes := int(result.population[nodes].sum())):
        raise Refusal(f"{name} holds no genes. Its colour comes from the nodes around it.")
    values = pd.Series(result.node_expression(nodes), result.samples, name="expression")
    caption = (
        f"Each point is a sample’s mean over the {counted(n_genes, 'gene')}, centred on the cohort’s mean."
    )
    if np.isfinite(threshold):
        active = counted(int((values > threshold).sum()), "sample")
        caption += f" The spot is active above the dotted line, in {active}."
    figure = box_figure(f"{name}: expression by group", values, grouping, "Centred log expression", caption)
    if figure.plot and np.isfinite(threshold):
        figure.plot.add_rule(y=threshold, line=DOTTED)
    return figure


def sample_portrait(
    name: str, portrait: Array, limit: float | None, spots: Spots, active: Sequence[str]
) -> Figure:
    drawn = Mosaic(portrait[:, None], [name], signed(limit), **spot_marks(spots, active))
    caption = f"{HOW_TO_READ} The active spots are named. Click anywhere for the genes there."
    return drawn.figure(f"Portrait of {name}", "1 sample", caption, 310)


def sample_portraits(
    portraits: Array,
    names: Sequence[str],
    notes: Sequence[str],
    limit: float | None,
    columns: int,
    total: int,
) -> Figure:
    drawn = Mosaic(portraits, names, signed(limit), columns, notes)
    n = counted(total, "sample") if total == len(names) else f"{len(names)} of {total:,} samples"
    return drawn.figure("Sample portraits", n, f"{HOW_TO_READ} {scale_sentence(limit)}", 130, 183)


def group_portraits(
    metagenes: Array,
    grouping: Grouping,
    shared: bool,
    columns: int,
    whose: str = "Group",
    spots: Spots | None = None,
) -> Figure:
    """Given `spots`, each portrait names its highest."""
    kept, shown = grouping.shown()
    name, groups = shown.name, shown.groups
    means, sizes = som.group_portraits(metagenes[:, kept], groups), pd.Series(groups).value_counts()
    limit = shared_limit(means.to_numpy()) if shared else None
    notes, letters = [f"n = {sizes[group]:,}" for group in means], []
    for i, group in enumerate(means):
        if not spots:
            break
        levels = means[group].groupby(spots.labels).mean().drop(-1, errors="ignore")
        highest = [spots.names[spot] for spot in levels[levels > 0].nlargest(2).index]
        notes[i] = "\n".join([notes[i], *(short_title(spots, each, ":") for each in highest)])
        letters.append(letter_places(spots, highest))
    drawn = Mosaic(means.to_numpy(), list(means), signed(limit), columns, notes, letters=letters)
    caption = (
        f"Each group’s mean portrait{', with its highest spots named' * bool(spots)}. {HOW_TO_READ} "
        f"{scale_sentence(limit)}"
    )
    pixels, width = (180, 183) if len(notes) > 3 else (250, 89)
    figure = drawn.figure(
        f"{whose} portraits by {name}", counted(int(sizes.sum()), "sample"), caption, pixels, width
    )
    assert figure.plot
    figure.plot.entries = [entry for entry in grouping.entries() if entry.label in grouping.colours]
    return figure


def difference(
    metagenes: Array, grouping: Grouping, first: str, second: str | None, samples: pd.DataFrame
) -> Figure:
    """`second` is None for all the other groups. `samples` is the table that says who and what each is."""
    variable, groups = grouping.name, grouping.groups
    in_a, in_b = group_masks(groups, first, second)
    contrast = Contrast.of(samples, in_a, in_b, about=variable)
    found, name = som.difference_portrait(metagenes, contrast), f"{first} − {second or 'the rest'}"
    circular = contrast.circular
    differs = (found.p_value < LEVEL) & (not circular)
    caption = f"Red genes are higher in {first}, and blue ones lower. "
    if circular:
        caption += CIRCULAR
    elif np.isnan(found.p_value).all():
        caption += "These groups are too small to test."
    elif differs.any():
        caption += (
            f"The {counted(int(differs.sum()), 'node')} inside the lines differ significantly (permutation "
            f"test, {LEVEL:.0%} family-wise error rate)."
        )
        if differs.mean() > 0.5:
            caption += " As that is most of the map, small islands are the nodes that do not differ."
    else:
        caption += "This pattern is not significant: no node passes the permutation test."
    caption = f"{caption} {contrast.adjustment}".strip()
    colours = signed(float(np.abs(found.difference).max()) or 1.0, "Difference in log expression")
    drawn = Mosaic(found.difference[:, None], [name], colours, overlays=[outline(differs)])
    figure = drawn.figure("Difference portrait", f"{in_a.sum():,} vs {in_b.sum():,} samples", caption, 320)
    if not circular:
        figure.table["corrected_p_value"] = found.p_value
    return figure


def silhouettes(result: SomResult, grouping: Grouping, samples: pd.DataFrame) -> BoxFigure:
    groups, patients = grouping.groups, patient_codes(samples)
    labelled = np.flatnonzero(groups.codes >= 0)
    indicators = np.eye(len(groups.categories))[groups.codes[labelled]]
    strata, adjustment = strata_of(samples, labelled, indicators, about=grouping.name)
    order = np.arange(len(groups))
    order[labelled] = labelled[shuffles(len(labelled), 1, np.random.default_rng(0), strata)[0]]
    scores, shuffled = (som.silhouettes(result.metagenes, each, patients) for each in (groups, groups[order]))
    if np.isnan(scores).all():
        raise Refusal("This needs two groups, one of them with at least two patients.")
    scored, grouping_scored = np.isfinite(scores), grouping.among(np.isfinite(scores))
    names = np.array(result.samples)[scored]
    caption = (
        "Above zero, a sample’s portrait is closer to its own group than to any other. That holds for "
        f"{np.mean(scores[scored] > 0):.0%} of the samples, vs "
        f"{np.mean(shuffled[np.isfinite(shuffled)] > 0):.0%} with labels permuted"
        + (f" within each {' and '.join(adjustment.within)}." if adjustment.within else ".")
    )
    if len(set(patients)) < len(patients):
        caption += " A sample is compared only with other patients’."
    caption = " ".join([caption, *adjustment.doubts])
    if from_expression(grouping.name):
        caption += (
            " Circular: these groups were derived from the expression data, so they separate by construction."
        )
    caption += " Silhouettes are computed from these groups, so there is no p."
    values, y_title = pd.Series(scores[scored], names, name="silhouette"), "Silhouette (difference in r)"
    return box_figure("Silhouette by group", values, grouping_scored, y_title, caption)


def similarity(result: SomResult, grouping: Grouping | None) -> Figure:
    shown = evenly_spaced(len(result.samples), MOST_COMPARED_SAMPLES)
    r = som.portrait_correlations(result.metagenes[:, shown], result.metagenes[:, shown])
    order = cluster_order(r)
    figure, table = correlation_heatmap(
        r[np.ix_(order, order)], result.samples, shown[order], grouping, colorscale=DIVERGING, zmin=-1, zmax=1
    )
    caption = (
        "Correlation between portraits: red is the same pattern, and blue the opposite. The clustering "
        "does not use the groups."
    )
    if len(shown) < len(result.samples):
        caption += f" It shows {len(shown):,} of the samples, evenly spaced."
    return Figure("Sample similarity", counted(len(shown), "sample"), caption, table, figure, 620, 0.95)


def supporting_map(result: SomResult, name: str) -> Figure:
    about, values = som.SUPPORTING_MAPS[name], result.supporting_map(name)
    drawn = Mosaic(values[:, None], [about.title], unsigned(about.unit, SEQUENTIAL))
    figure = drawn.figure(about.title, counted(len(values), "node"), about.reading, 340)
    return replace(figure, table=node_table(values[:, None], [name]))


def located(result: SomResult, name: str, rows: Sequence[int], spots: Spots, remark: str) -> Figure:
    counts = np.bincount(result.genes["node"].to_numpy()[list(rows)], minlength=result.grid**2)
    most = int(counts.max())
    first = 1 / (most + 1)  # Where the band of no genes ends.
    scale = [[0, "#F1F4F8"], [first, "#F1F4F8"], [first, "#F6B26B"], [1, "#8E1B0B"]]
    colours: dict[str, Any] = unsigned("Genes on the node", scale) | {"zmin": -0.5, "zmax": most + 0.5}
    colours["colorbar"]["dtick"] = max(most // 5, 1)
    holding = np.bincount(spots.labels + 1, counts, len(spots.names) + 1)[1:] >= max(len(rows) / 20, 1)
    drawn = Mosaic(
        counts[:, None], [name], colours, **spot_marks(spots, list(compress(spots.names, holding)))
    )
    caption = (
        "Where these genes lie on the map. Genes that gather in one region are co-expressed in this "
        f"cohort. Spots that hold at least 5% of them are named. {remark}"
    )
    figure = drawn.figure(name, counted(len(rows), "gene"), caption, 310)
    return replace(figure, table=node_table(counts[:, None], ["genes"]))


def prognosis(found: Screen, patients: Patients, spots: Spots) -> Figure:
    beyond = found.p_value < LEVEL
    colours = signed(max(float(np.nanmax(np.abs(found.z))), found.threshold), "Cox z (red: worse outcome)")
    marks = spot_marks(spots, spots.names, [outline(beyond, width=2.5)])
    finding = (
        f"The {counted(int(beyond.sum()), 'node')} inside the thick line are significant"
        if beyond.any()
        else "This pattern is not significant"
    )
    caption = (
        f"Where the map is red, high expression means a worse outcome. {finding} (permutation threshold |z| "
        f"= {found.threshold:.2f}, 5% family-wise error rate). {patients.stratification}"
    ).strip()
    n = tally(patients)
    figure = Mosaic(found.z[:, None], ["z"], colours, titled=False, **marks).figure(
        "Prognostic map", n, caption, 420
    )
    figure.table["corrected_p_value"] = found.p_value
    return figure
