"""The heatmap of genes by samples, laid out as ComplexHeatmap's are. Lengths here are in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview.heatmap import MOST_NAMED, MOST_SAMPLES, GeneHeatmap, Slice
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.figures import annotation_bars as bars
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import PALETTE, Figure, plot, shortened, wrapped
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.measuring import fitted, line_count, text_width
from exprism.dashboard.figures.samples import KEY_ONLY, coloured_groups

LIMIT = 2
"""The z-score at which the colours end."""
_FONT, _LINE, _ENTRY, _BAR, _TREE, _GAP, _EDGE = 11, 14, 19, 13, 30, 4, 8
_WIDEST_CELL, _NAMED_COLUMN = 34, 10
_SMALLEST_TEXT_MM = 1.75
"""5 pt, below which no journal takes text."""
_ON_SCREEN, _NARROW = 960, 560


class Looks(NamedTuple):
    bars: Sequence[Colouring] = ()
    """From the top. Each has an entry for every sample of the cohort."""
    column_titles: Sequence[str] = ()
    row_titles: Sequence[str] = ()
    """Of the slices, by their codes. The last stands for −1."""
    dendrograms: bool = True


def _longest(texts: Sequence[str]) -> float:
    return text_width(texts, _FONT)


def _places(slices: Sequence[Slice], pixels: float) -> Array:
    """Of the cells, which are 1 wide, with a gap between slices."""
    sizes = [each.size for each in slices]
    gap = min(_GAP * sum(sizes) / pixels, 0.15 * sum(sizes) / len(sizes))
    return np.asarray(np.arange(sum(sizes)) + gap * np.repeat(np.arange(len(sizes)), sizes))


def _spans(slices: Sequence[Slice]) -> list[slice]:
    ends = np.cumsum([each.size for each in slices])
    return [slice(end - each.size, end) for each, end in zip(slices, ends, strict=True)]


@dataclass(frozen=True)
class _Layout:
    drawn: GeneHeatmap
    genes: list[str]
    samples: list[str]
    looks: Looks
    """With its bars' samples as they are drawn."""
    room: draw.Room

    @cached_property
    def width(self) -> float:
        """A few samples are not stretched across the screen."""
        return self.room.width(self.width_mm, min(_ON_SCREEN, 330 + _WIDEST_CELL * len(self.samples)))

    @property
    def width_mm(self) -> float:
        return self.room.width_mm or (183 if len(self.samples) > 18 else 89)

    @cached_property
    def legend_side(self) -> str:
        """Below, where at the right it would take much of the cells' width, or be far taller than they."""
        roomy = self.width > min(_NARROW, 260 + _NAMED_COLUMN * len(self.samples))
        roomy &= sum(height for _, height in self.legend_sizes) < self.rows_height + 150
        return self.room.legend or ("right" if roomy else "bottom") if self.listed else "none"

    @cached_property
    def legend_sizes(self) -> list[tuple[float, float]]:
        """The width and height of each bar's part."""
        return [
            (
                max(45 + _longest(own), 18 + _longest([shortened(self.looks.bars[level].name)])),
                _ENTRY * (len(own) + 1) + 5,
            )
            for level, own in self.listed.items()
        ]

    @cached_property
    def legend_height(self) -> float:
        """Above or below, the parts stand side by side, in as many rows as they need."""
        rows, used = [0.0], 0.0
        for width, height in self.legend_sizes * (self.legend_side in ("top", "bottom")):
            if used and used + width > self.width - self.left - _EDGE:
                rows, used = [*rows, 0], 0
            rows[-1], used = max(rows[-1], height), used + width
        return sum(rows)

    @cached_property
    def row_titles(self) -> tuple[list[str], bool]:
        """And whether they run along their slices, as they do where width is short and all fit."""
        slices, row = self.drawn.gene_slices * bool(self.looks.row_titles), self.rows_height / len(self.genes)
        titles = [(self.looks.row_titles[each.code], each.size * row) for each in slices]
        along = [fitted(title, pixels, 3, _FONT) or "" for title, pixels in titles]
        if all(along) and self.width < _NARROW:
            return along, True
        widest, lines = min(self.width / 5, 130), [max(int(pixels / _LINE), 1) for _, pixels in titles]
        return [
            fitted(title, widest, most, _FONT) or wrapped(title, int(widest / 7.5), most)
            for (title, _), most in zip(titles, lines, strict=True)
        ], False

    @cached_property
    def rows_height(self) -> float:
        """What they would like, or about what they will get."""
        if self.room.height:
            beside = self.room.legend in ("right", "none") or (not self.room.legend and self.width >= _NARROW)
            legend = 0 if beside else max((height for _, height in self.legend_sizes), default=0)
            return max(
                self.room.height - legend - bars.KEY_HEIGHT - _TREE - _BAR * len(self.looks.bars) - 45, 20
            )
        count, least = len(self.genes), 11 if self.room.pixels_per_mm else 14
        return float(
            count * np.clip(240 / count, least, 22) if count <= MOST_NAMED else 0.6 * max(self.width, 600)
        )

    @cached_property
    def listed(self) -> dict[int, list[str]]:
        """The legend's entries, by bar. Where room is short, the titles of its slices are a bar's key."""
        entries = {}
        for level, bar in enumerate(self.looks.bars):
            if isinstance(bar, Grouping):
                titled = set(bar.groups.dropna()) <= set(self.looks.column_titles) and not level
                if not (titled and (self.width < _NARROW or len(bar.colours) > len(PALETTE))):
                    entries[level] = [name for name, _, own in coloured_groups(bar, 0) if own.any()]
        return entries

    def has_tree(self, slices: Sequence[Slice]) -> bool:
        return self.looks.dendrograms and any(each.tree is not None for each in slices)

    @cached_property
    def left(self) -> float:
        titles, along = self.row_titles
        return _EDGE + (_LINE * line_count(titles) if along else _longest(titles))

    @cached_property
    def row_tree(self) -> float:
        return min(_TREE + 6, self.width / 14) * self.has_tree(self.drawn.gene_slices)

    @cached_property
    def labels_width(self) -> float:
        names = [shortened(each.name) for each in self.looks.bars]
        return (
            _longest(names + self.genes * (self.rows_height / len(self.genes) >= self.least_row - 1)) + _GAP
        )

    @cached_property
    def cells_width(self) -> float:
        legend = max(width for width, _ in self.legend_sizes) + _EDGE if self.legend_side == "right" else 0
        return max(self.width - self.left - self.row_tree - self.labels_width - legend - _EDGE, 40)

    @cached_property
    def x(self) -> Array:
        return _places(self.drawn.sample_slices, self.cells_width)

    @cached_property
    def column_titles(self) -> tuple[list[str], bool]:
        """And whether they stand upright, as they do if a word is wider than its slice."""
        slices, each_sample = self.drawn.sample_slices, self.cells_width / (self.x[-1] + 1)
        titles = [self.looks.column_titles[each.code] for each in slices if self.looks.column_titles]
        rooms = [each.size * each_sample + _GAP for each in slices]
        level = [fitted(title, room, 3, _FONT) or "" for title, room in zip(titles, rooms, strict=False)]
        if all(level):
            return level, False
        return [shortened(title, 20) for title in titles], True

    @cached_property
    def bands(self) -> tuple[float, float, float]:
        """Above the cells, upwards: the bars, the dendrogram and the titles."""
        titles, upright = self.column_titles
        return (
            _BAR * len(self.looks.bars) + _GAP * bool(self.looks.bars),
            _TREE * self.has_tree(self.drawn.sample_slices),
            _longest(titles) + _GAP if upright else _LINE * line_count(titles) + 2,
        )

    @cached_property
    def names_samples(self) -> bool:
        return self.cells_width / len(self.samples) >= _NAMED_COLUMN

    @cached_property
    def keys_in_a_row(self) -> int:
        return max(int((self.row_tree + self.cells_width + self.labels_width) // bars.KEY_WIDTH), 1)

    @cached_property
    def keys_height(self) -> float:
        count = 1 + sum(isinstance(bar, pd.Series) for bar in self.looks.bars)
        return float(bars.KEY_HEIGHT * np.ceil(count / self.keys_in_a_row))

    @cached_property
    def names_height(self) -> float:
        return _longest([shortened(name, 20) for name in self.samples]) * self.names_samples + _GAP

    @cached_property
    def below(self) -> float:
        """All but the cells and their bands: the margin above, too."""
        return self.names_height + self.keys_height + self.legend_height + _EDGE

    @cached_property
    def height(self) -> float:
        legend = sum(height for _, height in self.legend_sizes) * (self.legend_side == "right")
        body = max(self.rows_height + _GAP * (len(self.drawn.gene_slices) - 1) + sum(self.bands), legend)
        return float(self.room.height or body + self.below)

    @cached_property
    def cells_height(self) -> float:
        return max(self.height - self.below - sum(self.bands), 20)

    @cached_property
    def y(self) -> Array:
        return _places(self.drawn.gene_slices, self.cells_height)

    @property
    def row_height(self) -> float:
        return float(self.cells_height / (self.y[-1] + 1))

    @property
    def least_row(self) -> float:
        return _SMALLEST_TEXT_MM * self.room.pixels_per_mm if self.room.pixels_per_mm else 9

    @property
    def names_genes(self) -> bool:
        return self.row_height >= self.least_row


def _axes(layout: _Layout) -> dict[str, Any]:
    x, y, levels = layout.x, layout.y, len(layout.looks.bars)
    edges = np.cumsum([layout.cells_height, *layout.bands])
    cells, top, tree = (edges[:3] / edges[3]).tolist()
    across = np.cumsum([layout.row_tree, layout.cells_width, layout.labels_width])
    (left, right), gap = (across[:2] / across[2]).tolist(), _GAP / edges[3]
    bare: dict[str, Any] = {"showline": False, "ticks": "", "fixedrange": True, "zeroline": False}
    bare["ticklabelstandoff"] = 2
    return {
        "xaxis": bare
        | {
            "domain": [left, right],
            "range": [-0.5, x[-1] + 0.5],
            "tickvals": x,
            "ticktext": [shortened(name, 20) for name in layout.samples],
            "showticklabels": layout.names_samples,
            "tickangle": -90,
            "tickfont": {"size": 10},
        },
        "yaxis": bare
        | {
            "domain": [0, cells],
            "range": [y[-1] + 0.5, -0.5],
            "side": "right",
            "tickvals": y,
            "ticktext": layout.genes,
            "showticklabels": layout.names_genes,
            "tickfont": {
                "size": min(round(layout.row_height, 1), 11) if layout.names_genes else 11,
                "style": "italic",
            },
        },
        "yaxis2": bare
        | draw.labelled_axis([shortened(each.name) for each in layout.looks.bars])
        | {
            "domain": [cells + gap, top],
            "range": [levels - 0.5, -0.5],
            "side": "right",
            "tickfont": bars.SMALL,
        }
        if levels
        else None,
        "yaxis3": bare | {"domain": [top, tree], "range": [0, 1.04], "visible": False}
        if tree > top
        else None,
        "xaxis2": bare | {"domain": [0, left], "range": [1.04, -0.04], "visible": False} if left else None,
    }


def _add_titles(figure: draw.Plot, layout: _Layout) -> None:
    """Of slices. Upright ones are spread out where their slices are too thin to hold them."""
    titles, upright = layout.column_titles
    middles = np.array([layout.x[span].mean() for span in _spans(layout.drawn.sample_slices)])
    if upright:
        steps = np.arange(len(middles)) * min(12 / layout.cells_width, 1 / len(middles)) * (layout.x[-1] + 1)
        rightwards = np.maximum.accumulate(middles - steps)
        middles = np.minimum(rightwards, layout.x[-1] - steps[-1]) + steps
    foot = 1 - layout.bands[2] / (layout.cells_height + sum(layout.bands))
    for title, middle in zip(titles, middles, strict=False):
        place = {"x": max(middle, -0.5), "y": foot, "yref": "paper", "yanchor": "bottom"}
        figure.annotate(text=title, textangle=-90 * upright, font=bars.SMALL, borderpad=0, **place)
    titles, along = layout.row_titles
    for title, span in zip(titles, _spans(layout.drawn.gene_slices), strict=False):
        place = {"x": 0, "xref": "paper", "xanchor": "right", "y": layout.y[span].mean()}
        figure.annotate(
            text=title,
            align="center" if along else "right",
            textangle=-90 * along,
            xshift=-2,
            font=bars.SMALL,
            **place,
        )


def _add_bars(figure: draw.Plot, layout: _Layout) -> None:
    keys: list[tuple[str, Sequence[str], Sequence[float]]] = [
        ("z-score", DIVERGING[1:-1], [-LIMIT, 0, LIMIT])
    ]
    for level, bar in enumerate(layout.looks.bars):
        if isinstance(bar, Grouping):
            figure.data += bars.group_bar(bar, layout.x, level, level in layout.listed)
        else:
            ends = [bar.min(), bar.max()] if bar.nunique() > 1 else [0, 2 * abs(bar.fillna(0).max()) or 1]
            keys.append((str(bar.name), bars.RAMPS[(len(keys) - 1) % len(bars.RAMPS)], ends))
            figure.data += bars.quantity_bar(bar, layout.x, level, f"coloraxis{len(keys)}")
    width, height = layout.row_tree + layout.cells_width + layout.labels_width, layout.height - layout.below
    for place, key in enumerate(keys):
        row, column = divmod(place, layout.keys_in_a_row)
        x, y = bars.KEY_WIDTH * column / width, -(layout.names_height + bars.KEY_HEIGHT * row) / height
        figure.layout[f"coloraxis{place + 1 if place else ''}"] = bars.colour_key(*key, x, y)


def _plot(layout: _Layout) -> draw.Plot:
    drawn, x, y = layout.drawn, layout.x, layout.y
    legend: dict[str, Any] = {"x": 1.02, "y": 1, "yanchor": "top"}
    if layout.legend_side == "bottom":
        legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    figure = plot(
        [],
        **_axes(layout),
        legend=legend
        | KEY_ONLY
        | {"font": bars.SMALL, "tracegroupgap": 5, "traceorder": "grouped", "maxheight": 1},
        showlegend=bool(layout.listed),
        margin={
            "l": layout.left,
            "b": layout.below - _EDGE - layout.legend_height * (layout.legend_side == "top"),
        },
        barmode="overlay",
    )
    # A trace for each slice: evenly spaced cells are the only ones that stay sharp in an export.
    for rows in _spans(drawn.gene_slices):
        for columns in _spans(drawn.sample_slices):
            z, hover = drawn.z_scores[rows, columns].astype(np.float32), "%{y}, %{x}: %{z:.2f}<extra></extra>"
            corner = {"x0": x[columns.start], "y0": y[rows.start], "dx": 1, "dy": 1}
            figure.data.append(draw.heatmap(z=z, coloraxis="coloraxis", hovertemplate=hover, **corner))
            if np.isnan(z).any():
                (x0, x1), (y0, y1) = (own[[0, -1]] + [-0.5, 0.5] for own in (x[columns], y[rows]))
                looks = {"type": "rect", "layer": "below", "fillcolor": bars.MISSING, "line": {"width": 0}}
                figure.layout.setdefault("shapes", []).append(
                    looks | {"x0": x0, "x1": x1, "y0": y0, "y1": y1}
                )
    _add_bars(figure, layout)
    _add_titles(figure, layout)
    for slices, places, upright in ((drawn.sample_slices, x, True), (drawn.gene_slices, y, False)):
        if layout.has_tree(slices):
            figure.data.append(bars.dendrogram(slices, places, upright))
    return figure


def heatmap_figure(
    cohort: Cohort, drawn: GeneHeatmap, title: str, about: str, looks: Looks, room: draw.Room
) -> Figure:
    """`about` is the caption's sentences on these genes."""
    genes, samples = cohort.genes.iloc[drawn.genes], list(cohort.samples.index[drawn.samples])
    own = [
        bar.among(drawn.samples) if isinstance(bar, Grouping) else bar.iloc[drawn.samples]
        for bar in looks.bars
    ]
    names = [shortened(name, 18) for name in labels(genes)]
    layout = _Layout(drawn, names, samples, looks._replace(bars=own), room)
    sides = {"genes": drawn.gene_slices, "samples": drawn.sample_slices}
    clustered = [
        f"{side}{' within each slice' * (len(slices) > 1)}"
        for side, slices in sides.items()
        if any(each.tree is not None for each in slices)
    ]
    scale = (
        f"Colour is each gene’s z-score of {log_label(cohort.units)} among these samples, cut at ±{LIMIT}."
    )
    clustering = f"Ward’s clustering of Euclidean distances orders the {' and the '.join(clustered)}."
    notes = {
        scale: True,
        about: about,
        clustering: clustered,
        "Grey cells are missing.": np.isnan(drawn.z_scores).any(),
        f"Left out, as they do not vary: {listed(labels(cohort.genes.iloc[drawn.constant]), 15)}.": len(
            drawn.constant
        ),
        f"It shows at most {MOST_SAMPLES:,} samples, taken at even steps.": len(samples) == MOST_SAMPLES,
        "The rows are too thin to name; the table names them.": not layout.names_genes,
    }
    values = pd.DataFrame(drawn.z_scores, columns=samples)
    return Figure(
        title,
        f"{counted(len(genes), 'gene')}, {counted(len(samples), 'sample')}",
        " ".join(note for note, applies in notes.items() if applies),
        pd.concat([genes[["gene", "symbol"]].reset_index(drop=True), values], axis=1),
        _plot(layout),
        int(layout.height),
        layout.height / layout.width,
        layout.width_mm,
        int(layout.width) if layout.width < _ON_SCREEN and not room.pixels_per_mm else None,
        least_width=int(0.85 * layout.width),
        methods=f"{scale} {clustering * bool(clustered)}".strip(),
    )
