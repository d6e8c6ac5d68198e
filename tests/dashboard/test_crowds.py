"""Thousands of samples, and tables and heatmaps too large to send as they are."""

import base64

import numpy as np
import pandas as pd

from exprism.dashboard.components.table import data_table, paged
from exprism.dashboard.figures import draw, embeddings
from exprism.dashboard.figures.crowds import CROWD
from exprism.dashboard.figures.figure import plot
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.overview.figures import quality
from exprism.dashboard.pages.sweep.figures.features import scores

N = 4 * CROWD
NAMES = [f"S{i}" for i in range(N)]


def test_thinning_keeps_a_stray_sample_and_each_dots_own_name_and_colour():
    x, y = np.random.default_rng(0).normal(size=(2, N))
    x[-1], age = 30, pd.Series(np.arange(N) / 2, name="age")
    figure = embeddings.umap(pd.DataFrame({"sample": NAMES, "x": x, "y": y}), age)
    dots = figure.plot.data[0]
    rows = [NAMES.index(text.partition("<br>")[0]) for text in dots["hovertext"]]
    assert len(rows) < N / 4
    assert N - 1 in rows
    np.testing.assert_array_equal(
        [dots["x"], dots["y"], dots["marker"]["color"]], [x[rows], y[rows], age[rows]]
    )
    assert len(figure.table) == N
    assert figure.caption.count("are thinned") == 1
    assert len(print_layout(figure, 89).data) == 2


def test_only_a_crowd_is_drawn_as_violins():
    values = np.random.default_rng(0).normal(size=N)
    few, many = (scores("", values[:n], NAMES[:n], None, "") for n in (CROWD, N))
    assert [print_layout(each, 89).data[0].type for each in (few, many)] == ["box", "violin"]
    assert ["violin" in each.caption for each in (few, many)] == [False, True]


def test_a_crowds_distributions_are_bands_in_the_order_of_the_medians():
    median = np.random.default_rng(0).normal(size=N)
    spread = {"p5": median - 2, "q1": median - 1, "median": median, "q3": median + 1, "p95": median + 2}
    table = pd.DataFrame({"sample": NAMES, **spread})
    traces = quality._bands(table, median.argsort().argsort())
    np.testing.assert_allclose([each["y"] for each in traces], np.sort(median) + np.c_[[-2, 2, -1, 1, 0]])
    assert traces[-1]["hovertext"][0] == NAMES[median.argmin()]


def test_packed_correlations_show_the_same_three_decimals():
    r = np.random.default_rng(0).uniform(-1, 1, (400, 300))
    r[0, :3] = 1, -1, np.nan
    packed = plot([draw.heatmap(z=r)]).for_screen()["data"][0]["z"]
    cells = np.frombuffer(base64.b64decode(packed["cells"]), "<i2").reshape(-1, packed["columns"])
    shown = np.where(cells == -(2**15), np.nan, (cells + 0.5) / packed["steps"])
    np.testing.assert_array_equal(shown.round(3), r.round(3))


def test_a_tables_columns_keep_their_gaps_and_whole_numbers():
    table = pd.DataFrame({"group": ["a", None, "a", "a", "a"], "x": [12345678.0, np.nan, 1 / 3, 1 - 1e-9, 0]})
    columns = data_table(table, {"group": "Group", "x": "x"})["props"]["columns"]
    assert columns["c0"] == {"values": ["a"], "codes": [0, -1, 0, 0, 0]}
    assert columns["c1"] == {"values": [12345678, None, 0.333333, 1 - 1e-9, 0]}


def test_the_pages_of_a_long_list_hold_each_thing_once(store):
    things = list(range(25))
    shown = [things[paged(View(store, f"?rows={page}"), "rows", 25, 2, "")[0]] for page in range(14)]
    assert [thing for page in shown[:13] for thing in page] == things
    assert shown[13] == shown[0]
