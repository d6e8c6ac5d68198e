"""Where methods agree."""

from exprism.analysis.errors import Refusal
from exprism.analysis.summary.agreement import LEAST_R, LEAST_SHARED, MIXTURES, Agreement
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plot
from exprism.dashboard.figures.samples import LEGEND_ABOVE


def against_chance(agreement: Agreement) -> Figure:
    table = agreement.chance
    names = [f"{row.methods}<br>p = {row.p_value:.2g}" for row in table.itertuples()]
    reach = {
        "array": table["most_by_chance"] - table["by_chance"],
        "arrayminus": [0] * len(table),
        "width": 0,
    }
    traces = [
        draw.horizontal_bars(table["matches"], names, PALETTE[0], name="found"),
        draw.horizontal_bars(table["by_chance"], names, NEUTRAL, name="by chance", error_x=reach),
    ]
    figure = plot(
        traces,
        xaxis={"title": "Matches", "dtick": max(int(table["matches"].max()) // 6, 1)},
        yaxis={"autorange": "reversed"},
        legend=LEGEND_ABOVE,
    )
    caption = (
        "Methods fitted to one cohort are bound to overlap. Grey is how often random mixtures of the same "
        f"features and supersets match, with the most in {MIXTURES} tries."
    )
    return Figure(
        "Agreement against chance", counted(len(agreement.pairs), "pair"), caption, table, figure, 300
    )


def programmes(agreement: Agreement) -> Figure:
    if agreement.programmes.empty:
        raise Refusal("No two methods found the same programme.")
    caption = (
        f"Two findings match if their scores correlate at {LEAST_R} or more, they share {LEAST_SHARED:.0%} "
        "of their leading genes, and each is the other’s best match. A batch effect is found by every "
        "method too."
    )
    table = agreement.programmes.drop(columns=agreement.programmes.filter(like="_id").columns)
    return Figure("Programmes that several methods found", counted(len(table), "programme"), caption, table)
