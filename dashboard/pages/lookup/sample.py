"""The page of one of the cohort's samples."""

from typing import Any

from exprism.analysis.core import variables
from exprism.dashboard.components.runs import outdated_steps
from exprism.dashboard.components.text import facts, panel
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.registry import Page, shown

MOST_VARIABLES = 24


@section
def page(view: View) -> list[Any]:
    position, samples = parts.sample_position(view), view.cohort.samples
    values = {
        name: variables.as_text(samples[name]).iloc[position] for name in samples.columns[:MOST_VARIABLES]
    }
    about = panel(
        samples.index[position],
        facts({name: value for name, value in values.items() if value}),
        *(later(each.sample_note) for each in shown().values() if each.sample_note),
    )
    cards = [each.sample(view) for each in shown().values() if each.sample]
    return [outdated_steps(view), *parts.in_pairs([about, *cards])]


PAGE = Page(
    path="sample",
    title="Sample",
    question="What sets this sample apart from the rest of its cohort?",
    draw=page,
)
