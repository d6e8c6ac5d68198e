"""A refusal as a page shows it. It offers each gene that a name can mean, or an example that would do."""

import re
from typing import Any

from dash import html

from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.genes.resolver import Ambiguous, Meaning
from exprism.analysis.genes.typed import search_sets
from exprism.analysis.workspace import examples
from exprism.dashboard.components.controls import go_button, link, toolbar
from exprism.dashboard.components.text import empty_state, notice
from exprism.dashboard.framework.view import View

_GENE_PARAMS = ("gene", "genes", "find")
_FOR_ANY_COHORT = ("tab", "set", *_GENE_PARAMS)


def refusal_notice(view: View, refusal: Refusal) -> html.Div:
    if isinstance(refusal, Inapplicable):
        return with_example(view, str(refusal), method=refusal.method)
    if not isinstance(refusal, Ambiguous):
        return notice(str(refusal))
    return notice([_choice(view, name, meanings) for name, meanings in refusal.choices.items()], "doubt")


def with_example(view: View, reason: str, *buttons: Any, method: str = "") -> html.Div:
    """Why something cannot apply to this cohort, with the way to an example on which it can."""
    ways = [each for each in (*buttons, _example_link(view, method)) if each is not None]
    return notice(html.Div([reason, toolbar(*ways) if ways else None], className="inapplicable"))


def _example_link(view: View, method: str) -> html.A | None:
    """To this same page and tab."""
    if not (example := view.read(examples.showing, view.store, method)) or example.id == view.record.id:
        return None
    kept = {name: view.get(name) for name in _FOR_ANY_COHORT}
    return link(f"See it on {example.name}", view.link(view.get("page"), cohort=example.id, **kept), "button")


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
