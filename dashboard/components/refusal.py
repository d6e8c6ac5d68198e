"""A refusal as a page shows it. Where a typed name can mean several genes, it offers each."""

import re

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.resolver import Ambiguous, Meaning
from exprism.analysis.genes.typed import search_sets
from exprism.dashboard.components.controls import go_button, link, toolbar
from exprism.dashboard.components.text import empty_state, notice
from exprism.dashboard.framework.view import View

_GENE_PARAMS = ("gene", "genes", "find")


def refusal_notice(view: View, refusal: Refusal) -> html.Div:
    if not isinstance(refusal, Ambiguous):
        return notice(str(refusal))
    return notice([_choice(view, name, meanings) for name, meanings in refusal.choices.items()], "doubt")


def no_cohort(view: View, missing: Refusal) -> html.Section:
    ways = [link("Go to Cohorts", "cohorts", "button")]
    if view.store.jobs.find(view.get("reading")):
        ways.insert(0, link("Your uploads and reports are still here", "references", "button primary"))
    return empty_state("No cohort", str(missing), toolbar(*ways))


def _choice(view: View, name: str, meanings: list[Meaning]) -> html.Div:
    typed = {param: view.reads[param] for param in _GENE_PARAMS if param in view.reads}

    def option(meaning: Meaning) -> html.Li:
        if meaning.row < 0:
            return html.Li(f"{meaning}, which is not in this cohort’s table")
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        chosen = {param: meaning.symbol.join(word.split(text)) for param, text in typed.items()}
        return html.Li([go_button(meaning.symbol, "button", False, **chosen), meaning.full_name])

    options = list(map(option, meanings))
    if view.get("page") == "gene" and search_sets(name):
        options.append(
            html.Li(link(f"Gene sets with “{name}” in their name", view.link("gene-set", find=name)))
        )
    question = html.Strong(f"“{name}” can mean several genes. Which do you mean?")
    return html.Div([question, html.Ul(options, className="choices")])
