"""What the new samples are, by the atlas alone."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import atlas
from exprism.analysis.genes.identify import CANCER, NONE, NORMAL, identify_cohort, short_names, tally
from exprism.analysis.readers import Reading
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.new_samples import reading_job
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, notice, panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import atlas as figures
from exprism.dashboard.pages.som.new_sample import tcga_reference

_identified = remembered(identify_cohort, most=8)


def _samples(view: View) -> Cohort:
    return view.result(reading_job(view), Reading).cohort


def table(view: View) -> pd.DataFrame:
    return _identified(_samples(view))


def _position(view: View) -> int:
    return view.position("new", _samples(view).n_samples) or 0


def chosen(view: View) -> pd.Series:
    return table(view).iloc[_position(view)]


@section
def one(view: View) -> Any:
    sample = chosen(view)
    tone: Any = "plain" if sample["kind"] in (NORMAL, CANCER) else "doubt"
    said = notice(
        [html.Strong(f"{sample['sample']} resembles {sample['resembles']}."), sample["remark"]], tone
    )
    title = "What is this sample?"
    if sample["kind"] == NONE:
        return panel(title, said)
    rows = [
        [label, *(_named(sample, column) for column in (kind, f"{kind}_runner_up"))]
        for kind, label in (("tissue", "Normal tissue"), ("cancer", "Cancer"))
    ]
    about = panel(
        title,
        said,
        small_table(["", "Closest", "Runner-up"], rows),
        hint(
            "This is similarity of expression, not a diagnosis. Neighbouring organs and related cancers "
            "are close."
        ),
        tcga_reference.offer(view, sample),
    )
    return side_by_side(about, closest(view))


def _named(sample: pd.Series, column: str) -> str:
    return f"{atlas.title(sample[column]).removeprefix('normal ')} ({sample[f'{column}_correlation']:.2f})"


@card("new_sample-identity-closest")
def closest(view: View) -> Figure:
    samples, sample = _samples(view), chosen(view)
    if sample["kind"] == NONE:
        raise Refusal(f"It resembles {sample['resembles']}. {sample['remark']}")
    view.subject = f"{sample['sample']}: resembles {short_names(table(view)).iat[_position(view)]}"
    r = atlas.correlations(samples.genes, samples.values[:, [_position(view)]]).iloc[0]
    return figures.closest_profiles(r, sample["genes_compared"])


def _rows(view: View, figure: Figure) -> Any:
    found = figure.table
    shown = found.assign(
        match=short_names(found), runner_up=found["runner_up"].map(lambda name: name and atlas.title(name))
    )
    headers = {"sample": "Sample", "match": "Resembles", "match_correlation": "ρ"}
    headers |= {"runner_up": "Runner-up", "runner_up_correlation": "Spearman’s ρ", "kind": "Closest to"}
    leads_to: list[dict[str, object]] = [{"new": position} for position in range(len(found))]
    return data_table(shown, headers, leads_to, wide=("match", "runner_up"))


@card("new_sample-identity-every", body=_rows)
def every(view: View) -> Figure:
    found = table(view)
    caption = f"Closest: {tally(found)}. Click a sample to see more of it."
    return Figure("What these samples resemble", counted(len(found), "sample"), caption, found)
