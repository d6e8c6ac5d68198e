"""The search box, and the pages that it leads to: one gene, gene set or sample in every method."""

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.resolver import name_of, resolver_of
from exprism.analysis.summary.lookup import search
from exprism.dashboard.components.controls import text_field
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View


@Action
def find(view: View, fields: Fields) -> Outcome:
    """An action, since what is typed may be a patient's name and so must stay out of the address."""
    if not (text := fields["text"].strip()[:200]):
        raise Refusal("Type a gene, words from a gene set’s name, or a sample.")
    kind, position = search(view.cohort, text)
    kept = {"by": view.get("by"), **kept_runs(view)}
    if kind == "gene":
        several = len(resolver_of(view.cohort.genes).meanings(text)) > 1
        name = text if several else name_of(view.cohort.genes, position)
        return Outcome(address=view.link("gene", gene=name, **kept))
    if kind == "sample":
        return Outcome(address=view.link("sample", sample=str(position), **kept))
    return Outcome(address=view.link("gene-set", find=text, **kept))


def search_form() -> html.Form:
    return find.form(text_field("Search", "text", placeholder="Gene, set or sample"), "search")
