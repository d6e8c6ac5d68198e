"""The page of one gene."""

from typing import Any

import numpy as np
from dash import html

from exprism.analysis.core.declaring import design_of
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.species import catalogue
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.dashboard.components.boxes import box_card, group_boxes, tested
from exprism.dashboard.components.card import card
from exprism.dashboard.components.curves import curve_controls, curves_of
from exprism.dashboard.components.runs import analysis_steps, outdated_steps
from exprism.dashboard.components.text import hint, side_by_side
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure, shortened
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import coexpression, parts
from exprism.dashboard.pages.registry import Page, shown
from exprism.dashboard.pages.survival.subjects import KINDS


@section
def page(view: View) -> list[Any]:
    name, gene = parts.gene_name(view), view.cohort.genes.iloc[[parts.gene_row(view)]]
    known = catalogue(identifiers.species_of(gene)).table.reindex(gene["symbol"], fill_value="").iloc[0]
    aliases = "|".join(filter(None, known[["former", "aliases"]])).replace("|", ", ")
    about = [
        identifiers.full_names(gene).iat[0],
        known["band"],
        parts.gene_id(view) if parts.gene_id(view) != name else "",
        aliases and f"also {aliases}",
    ]
    steps = analysis_steps(view)
    methods = [(steps[name], each.gene) for name, each in shown().items() if each.gene and name in steps]
    methods.sort(key=lambda pair: (not pair[0].leads, not pair[0].shown))
    cards = [draw(view) for step, draw in methods if not step.left_out]
    experiment, followed = any(step.leads for step in steps.values()), design_of(view.cohort.samples).outcomes
    if followed or not experiment:  # An experiment need not be told for every gene that it has no survival.
        cards.insert(0 if followed and not experiment else len(cards), later(survival))
    return [
        html.Div([html.H2(name), hint(" · ".join(filter(None, about)))]),
        outdated_steps(view),
        side_by_side(expression(view), *cards[:1]),
        side_by_side(later(coexpression.scatter), later(coexpression.correlated)),
        side_by_side(*(html.Div(column, className="section") for column in (cards[1::2], cards[2::2]))),
    ]


@box_card("lookup-gene-expression")
def expression(view: View) -> BoxFigure:
    name, values = parts.gene_name(view), log_expression(view.cohort, np.array([parts.gene_row(view)]))[0]
    unit = f"{shortened(name, 16)}, {log_label(view.cohort.units)}"
    caveat = "The p is for this one gene, not corrected for looking at many."
    return tested(view, group_boxes(view, f"Expression of {name}", values, unit, ""), values, caveat)


@card("lookup-gene-survival", curve_controls(KINDS["gene"].subject))
def survival(view: View) -> Figure:
    return curves_of(view, KINDS["gene"].subject(view))


PAGE = Page(path="gene", title="Gene", question="What does each method say of this gene?", draw=page)
