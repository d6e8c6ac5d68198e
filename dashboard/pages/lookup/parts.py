"""What the gene, gene-set and sample pages share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.stored import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.analysing import Step
from exprism.analysis.workspace.tasks.fitting import Fit
from exprism.dashboard.components.runs import analysis_steps, start
from exprism.dashboard.components.text import duration, hint, panel
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.samples import boxes, with_group
from exprism.dashboard.framework.view import Pending, View


def step(view: View, method: Method[Any, Any]) -> Step:
    return analysis_steps(view)[method.name]


def result(view: View, method: Method[Any, Any]) -> Any:
    if not (job := step(view, method).shown or step(view, method).job):
        raise Refusal(f"{method.title} has not been run on this cohort.")
    return view.result(job, method.result)


def offer(view: View, own: Step, title: str) -> html.Section:
    """For a method that has not been run: its button, or why it cannot be."""
    if not isinstance(own.request, Fit):
        return panel(title, hint(own.obstacle))
    run = start.button(f"Run: {own.title}", method=own.name, fixed=own.request.settings)
    return panel(title, hint(f"Not run yet. It takes about {duration(own.seconds)}."), run)


def or_offer(view: View, method: Method[Any, Any], title: str, draw: Callable[[View], Any]) -> Any:
    if (own := step(view, method)).shown:
        return draw(view)
    if not own.job:
        return offer(view, own, title)
    raise Pending(own.job)


def by_group(view: View, title: str, values: Array, unit: str, caption: str) -> Figure:
    names, grouping = list(view.cohort.samples.index), view.grouping()
    table = with_group(pd.DataFrame({"sample": names, "expression": values}), grouping)
    plot = boxes(values, names, grouping, unit)
    plot.layout["yaxis"]["zeroline"] = False
    return Figure(title, counted(int(np.isfinite(values).sum()), "sample"), caption, table, plot)
