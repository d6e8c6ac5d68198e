"""Box plots of samples by group, and the tests that they carry."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from plotly.colors import hex_to_rgb

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.group_tests import GroupTests, Tested
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.brackets import Band, Bracket, p_text
from exprism.dashboard.figures.crowds import CROWD
from exprism.dashboard.figures.figure import (
    FONT_PIXELS,
    NEUTRAL,
    NO_GROUP,
    Figure,
    plain_all,
    plot,
    shortened,
)
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.measuring import LINE, fitted, line_count, text_width
from exprism.dashboard.figures.samples import marker_size, with_group

MOST_BRACKETS, MOST_JOINED = 6, 60
HOW_TO_READ = "Boxes show the median and quartiles, and whiskers reach the last point within 1.5 IQR."
_ON_SCREEN = 480
"""Pixels: the width of half a page."""
_X_AXIS, _Y_AXIS, _LEAST_HEIGHT, _MOST_HEIGHT = 42, 58, 150, 380
_VIOLIN = partial(draw.violin, points="outliers", box={"visible": True}, spanmode="hard", line={"width": 1.2})


@dataclass(frozen=True)
class BoxFigure(Figure):
    """It is whole once `laid_out`."""

    sizes: Sequence[tuple[str, int]] = ()
    """Each box's name and number of samples."""
    grouping: Grouping | None = None
    """Of every sample that was given, drawn or not."""
    places: dict[str, int] = field(default_factory=dict)
    """Of the groups' boxes."""
    test: Sequence[str] = ()
    """Its name and any result, to stand over the boxes."""
    brackets: Sequence[Bracket] = ()
    tests: pd.DataFrame | None = None


def box_figure(
    title: str, values: pd.Series, grouping: Grouping | None, y_title: str, caption: str
) -> BoxFigure:
    """A box per group, with every sample as a point. Without the points, a box would hide a second peak.

    `values` is indexed by sample, and named as its column is to be. The table has the samples drawn.
    """
    whole = grouping or Grouping("", pd.Categorical(["all samples"] * len(values)))
    drawn, shown = whole.shown()
    values = values[drawn]
    y, labels, groups, traces = values.to_numpy(), np.array(plain_all(values.index)), shown.groups, []
    sizes, places = list[tuple[str, int]](), dict[str, int]()
    shape = _VIOLIN if len(y) > CROWD else partial(draw.box, boxpoints="all")
    shape = partial(shape, pointpos=0, jitter=0.7, hoveron="points", hoverinfo="text")
    for position, name in [*enumerate(groups.categories), (-1, NO_GROUP)]:
        if (members := (groups.codes == position) & np.isfinite(y)).any():
            colour = shown.colours.get(name, NEUTRAL)
            looks = {
                "marker": {"color": colour, "opacity": 0.75} | marker_size(len(y), 7),
                "fillcolor": f"rgba({','.join(map(str, hex_to_rgb(colour)))},0.25)",
            }
            traces.append(shape(y=y[members], x0=len(sizes), hovertext=labels[members], **looks))
            places |= {name: len(sizes)} if position >= 0 else {}
            sizes.append((name, int(members.sum())))
    if not sizes:
        raise Refusal("None of the samples that are shown has a value.")
    x_axis = {"title": shortened(grouping.name) if grouping else None}
    figure = plot(traces, xaxis=x_axis, yaxis={"title": y_title}, showlegend=False)
    figure.entries = whole.entries()
    if len(y) > CROWD:
        figure.remark = "With so many samples, a violin shows their spread, and only the far ones are points."
    table = with_group(values.rename_axis("sample").reset_index(), shown if grouping else None)
    n = counted(int(np.isfinite(y).sum()), "sample")
    # Journals want a legend to define the boxes.
    caption = f"{caption or 'Each point is a sample.'} {HOW_TO_READ * (len(y) <= CROWD)}".strip()
    return BoxFigure(title, n, caption, table, figure, sizes=sizes, grouping=grouping, places=places)


def joined(figure: BoxFigure, places: Array, values: Array, patients: Array) -> BoxFigure:
    """With a line through each patient's boxes, if most samples are paired and the lines can be told apart.

    Each array has an entry for every sample, and one without a place is not drawn.
    """
    assert figure.plot
    means = pd.Series(values).groupby([patients, places]).mean().dropna()
    paired = means[means.groupby(level=0).transform("size") > 1]
    people, boxes = (paired.index.get_level_values(level).to_numpy() for level in (0, 1))
    if 2 * len(paired) <= len(means) or len(set(people)) > MOST_JOINED:
        return figure
    breaks = np.flatnonzero(np.diff(people)) + 1
    x, y = (np.insert(own.astype(float), breaks, np.nan) for own in (boxes, paired.to_numpy()))
    line = draw.lines(x, y, {"color": NEUTRAL, "width": 0.6}, hoverinfo="skip")
    drawn = replace(figure.plot, data=[line, *(box | {"jitter": 0} for box in figure.plot.data)])
    return replace(figure, plot=drawn, caption=f"{figure.caption} Lines join a patient’s samples.")


def laid_out(figure: BoxFigure, room: draw.Room) -> BoxFigure:
    """A copy with its groups' names and p-values placed for this size. It grows to hold them."""
    assert figure.plot
    width_mm = room.width_mm or (183 if len(figure.sizes) > 12 else 89)
    drawn, width = replace(figure.plot, layout=deepcopy(figure.plot.layout)), room.width(width_mm, _ON_SCREEN)
    step, axis = (width - _Y_AXIS) / len(figure.sizes), drawn.layout["xaxis"]
    names = [fitted(name, step - 4, 3) or fitted(name, 1.3 * step, 3) or "" for name, _ in figure.sizes]
    # A long name may borrow room from its neighbours.
    widths = np.array([step - 12, *(text_width([name]) for name in names), step - 12])
    counts = [f"n = {n:,}" for _, n in figure.sizes]
    if all(names) and step > text_width(counts) + 4 and ((widths[1:] + widths[:-1]) / 2 <= step - 3).all():
        angle, ticks = 0, [f"{name}<br>{count}" for name, count in zip(names, counts, strict=True)]
        below = LINE * FONT_PIXELS * line_count(ticks)
    else:
        angle, ticks = (
            -45 if step > 24 else -90,
            [f"{shortened(name)}, n = {n:,}" for name, n in figure.sizes],
        )
        below = text_width(ticks) * (1 if angle == -90 else 0.72) + 6
    axis |= draw.labelled_axis(ticks, tickangle=angle, range=[-0.5, len(ticks) - 0.5])
    axis["tickfont"] = {"size": float(np.clip(step, 7, FONT_PIXELS))}
    band = Band.of(figure.test, figure.brackets, len(ticks), width - _Y_AXIS)
    boxes = np.clip(0.6 * width, _LEAST_HEIGHT, _MOST_HEIGHT)
    height = room.height or boxes + band.height + below + _X_AXIS
    band.add_to(drawn, max(height - below - _X_AXIS, band.height + 30))
    return replace(figure, plot=drawn, height=int(height), aspect=float(height / width), width_mm=width_mm)


def with_tests(figure: BoxFigure, tests: GroupTests, reference: str | None, caveat: str) -> BoxFigure:
    """`reference` is the group that is in every pair, if one is."""
    overall, doubts = tests.overall, tests.adjustment.doubts
    name, two = overall.test[0].upper() + overall.test[1:], len(overall.groups) == 2
    pairs = [each for each in tests.pairs if np.isfinite(each.adjusted_p)]
    which, over_boxes = "brackets give", reference is not None and len(pairs) > MOST_BRACKETS // 2
    if over_boxes:
        which = f"over each box is its difference from {reference}, as"
    elif len(pairs) > MOST_BRACKETS:
        passing = sorted(
            (each for each in pairs if each.adjusted_p < LEVEL), key=lambda each: each.adjusted_p
        )
        pairs = passing[:MOST_BRACKETS]
        least = f"the {len(pairs)} smallest of " * (len(pairs) < len(passing))
        which = (
            f"brackets give {least}the {len(passing)} significant" if passing else "no pair has a significant"
        )

    def bracket(pair: Tested) -> Bracket:
        places = [figure.places[group] for group in pair.groups if not (over_boxes and group == reference)]
        return Bracket(min(places), max(places), "p = " * two + _marked(pair, pair.adjusted_p))

    heading = [name] if two else [name, f"p = {_marked(overall, overall.p_value)}"]
    within = f" within {' and '.join(overall.adjustment.within)}" * bool(overall.adjustment.within)
    result = f"{name}{within}, p = {p_text(overall.p_value)} (n = {counted(overall.n, tests.unit)})"
    if tests.pairwise:
        result += f"; {which} p by {tests.pairwise}, Holm-corrected for {counted(len(tests.pairs), 'pair')}"
    marked = [f"† {doubt}" if "confounded" in doubt else doubt for doubt in doubts]
    notes = [note for note in tests.notes if note not in doubts and not note.startswith("Groups were")]
    caption = " ".join(filter(None, [f"{result}.", *marked, caveat, figure.caption, *notes]))
    methods = " ".join(filter(None, [figure.methods, tests.methods, caveat]))
    figure = replace(figure, caption=caption, methods=methods, tests=tests.table)
    brackets = list(map(bracket, pairs))
    if over_boxes and reference:
        brackets.append(Bracket(figure.places[reference], figure.places[reference], "ref."))
    return replace(figure, test=heading, brackets=brackets)


def _marked(tested: Tested, p: float) -> str:
    return p_text(p, markup=True) + "†" * bool(tested.adjustment.confounded)
