"""How much room each part of a heatmap gets, in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.overview.heatmap import MOST_NAMED, GeneHeatmap, Slice
from exprism.dashboard.figures import annotation_bars as bars
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import PALETTE, shortened, wrapped
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.measuring import fitted, line_count, text_width
from exprism.dashboard.figures.samples import coloured_groups

_FONT, _LINE, _ENTRY, _BAR, _TREE, GAP, EDGE = 11, 14, 19, 13, 30, 4, 8
_WIDEST_CELL, _NAMED_COLUMN = 34, 10
_SMALLEST_TEXT_MM = 1.75
"""5 pt, below which no journal takes text."""
ON_SCREEN, _NARROW = 960, 560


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
    gap = min(GAP * sum(sizes) / pixels, 0.15 * sum(sizes) / len(sizes))
    return np.asarray(np.arange(sum(sizes)) + gap * np.repeat(np.arange(len(sizes)), sizes))


def spans(slices: Sequence[Slice]) -> list[slice]:
    ends = np.cumsum([each.size for each in slices])
    return [slice(end - each.size, end) for each, end in zip(slices, ends, strict=True)]


@dataclass(frozen=True)
class Layout:
    drawn: GeneHeatmap
    genes: list[str]
    samples: list[str]
    looks: Looks
    """With its bars' samples as they are drawn."""
    room: draw.Room

    @cached_property
    def width(self) -> float:
        """A few samples are not stretched across the screen."""
        return self.room.width(self.width_mm, min(ON_SCREEN, 330 + _WIDEST_CELL * len(self.samples)))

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
            if used and used + width > self.width - self.left - EDGE:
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
        return EDGE + (_LINE * line_count(titles) if along else _longest(titles))

    @cached_property
    def row_tree(self) -> float:
        return min(_TREE + 6, self.width / 14) * self.has_tree(self.drawn.gene_slices)

    @cached_property
    def labels_width(self) -> float:
        names = [shortened(each.name) for each in self.looks.bars]
        return _longest(names + self.genes * (self.rows_height / len(self.genes) >= self.least_row - 1)) + GAP

    @cached_property
    def cells_width(self) -> float:
        legend = max(width for width, _ in self.legend_sizes) + EDGE if self.legend_side == "right" else 0
        return max(self.width - self.left - self.row_tree - self.labels_width - legend - EDGE, 40)

    @cached_property
    def x(self) -> Array:
        return _places(self.drawn.sample_slices, self.cells_width)

    @cached_property
    def column_titles(self) -> tuple[list[str], bool]:
        """And whether they stand upright, as they do if a word is wider than its slice."""
        slices, each_sample = self.drawn.sample_slices, self.cells_width / (self.x[-1] + 1)
        titles = [self.looks.column_titles[each.code] for each in slices if self.looks.column_titles]
        rooms = [each.size * each_sample + GAP for each in slices]
        level = [fitted(title, room, 3, _FONT) or "" for title, room in zip(titles, rooms, strict=False)]
        if all(level):
            return level, False
        return [shortened(title, 20) for title in titles], True

    @cached_property
    def bands(self) -> tuple[float, float, float]:
        """Above the cells, upwards: the bars, the dendrogram and the titles."""
        titles, upright = self.column_titles
        return (
            _BAR * len(self.looks.bars) + GAP * bool(self.looks.bars),
            _TREE * self.has_tree(self.drawn.sample_slices),
            _longest(titles) + GAP if upright else _LINE * line_count(titles) + 2,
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
        return _longest([shortened(name, 20) for name in self.samples]) * self.names_samples + GAP

    @cached_property
    def below(self) -> float:
        """All but the cells and their bands: the margin above, too."""
        return self.names_height + self.keys_height + self.legend_height + EDGE

    @cached_property
    def height(self) -> float:
        legend = sum(height for _, height in self.legend_sizes) * (self.legend_side == "right")
        body = max(self.rows_height + GAP * (len(self.drawn.gene_slices) - 1) + sum(self.bands), legend)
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
