"""The Overview page."""

from itertools import combinations, islice
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Cohort, variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.errors import Inapplicable
from exprism.analysis.genes import sex
from exprism.analysis.overview import OVERVIEW, UMAP, OverviewResult, swaps
from exprism.analysis.overview.batches import CORRECTION
from exprism.analysis.overview.heatmap import MOST_NAMED
from exprism.analysis.overview.quality import QUALITY
from exprism.analysis.stats.association import association_table
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import (
    colour_select,
    grouping_select,
    link,
    tabs,
    toolbar,
)
from exprism.dashboard.components.gene_lists import asked_genes, gene_box
from exprism.dashboard.components.heatmaps import Arrangement, Genes, heatmap_button, heatmap_of, listed_genes
from exprism.dashboard.components.runs import (
    current_run,
    first_run,
    outdated,
    required_run,
    run_result,
    run_settings,
    start_once,
)
from exprism.dashboard.components.text import bullets, fold, notice, side_by_side
from exprism.dashboard.figures import embeddings
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.overview import batches, choices
from exprism.dashboard.pages.overview.figures import quality
from exprism.dashboard.pages.overview.figures import structure as figures
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown
from exprism.dashboard.pages.samples import derive

TABS = {"structure": "PCA and UMAP", "batch": "Batch", "quality": "Sample quality", "genes": "Gene heatmap"}
MOST_VARIABLES = 25
DEFAULT_GENES = 30
MOST_DOUBTS = 60
_result = choices.overview
_doubtful_samples = remembered(OverviewResult.doubts)


@section
def page(view: View) -> list[Any]:
    start_once(view, OVERVIEW)
    tab = view.choice("tab", TABS)
    parts = [outdated(view, current_run(view, OVERVIEW)), _doubts(view, tab == "quality"), tabs(TABS, tab)]
    if tab == "structure":
        parts += [colour_choice(view), side_by_side(pca(view), umap_or_offer(view))]
        parts += [side_by_side(later(component_links), later(variable_links)), variance(view)]
    elif tab == "batch":
        parts += [batches.tab(view)]
    elif tab == "quality":
        sizes = [] if _result(view).units.logged else [library_sizes(view)]
        parts += [grouping_choice(view), side_by_side(*sizes, distributions(view))]
        parts += [side_by_side(later(correlation), later(sex_check))]
        parts += [] if _result(view).atlas.empty else [later(tissue_check)]
    else:
        parts += [heatmap(view)]
    return [
        *parts,
        run_settings(view, OVERVIEW, "Run again"),
    ]


def _doubts(view: View, unfolded: bool) -> html.Div | None:
    result, record = _result(view), view.record
    doubts = _doubtful_samples(result, view.cohort.samples)
    if not doubts:
        return None
    lines = [f"{result.samples['sample'].iat[i]}: {why}." for i, why in islice(doubts.items(), MOST_DOUBTS)]
    more = len(doubts) - len(lines)
    reasons = bullets([*lines, *([f"And {more:,} more. Each sample’s own page says why."] if more else [])])
    name = f"{record.name[:60]} without {len(doubts)}"
    exclude = derive.button("Derive a cohort without them", name=name, ticked=list(doubts), keep=False)
    choose = link("Choose which to exclude", view.link("samples"), "button")
    names = listed(result.samples["sample"].iloc[list(doubts)], 3)
    return notice(
        fold(
            f"Flagged by QC: {counted(len(doubts), 'sample')} ({names})",
            reasons,
            toolbar(exclude, choose),
            unfolded=unfolded,
        ),
        "doubt",
    )


@section
def colour_choice(view: View) -> html.Div | None:
    return toolbar(choice) if (choice := colour_select(view)) else None


@section
def grouping_choice(view: View) -> html.Div | None:
    return toolbar(choice) if (choice := grouping_select(view)) else None


@card("overview-pca", lambda view: [*choices.axis_selects(view), *choices.mark_selects(view)])
def pca(view: View) -> Figure:
    marks = view.colour(), choices.shape(view), choices.labelled(view)
    return figures.pca(_result(view), choices.axes(view), *marks)


@section
def umap_or_offer(view: View) -> list[Any]:
    if current_run(view, UMAP) is None:
        explanation = (
            "A map of the samples that keeps neighbours together. Its first run on a machine takes two "
            "minutes more."
        )
        return [first_run(view, UMAP, "UMAP", explanation, "Compute UMAP")]
    return [outdated(view, current_run(view, UMAP)), umap(view)]


@card("overview-umap", lambda view: [run_settings(view, UMAP, "Compute again")])
def umap(view: View) -> Figure:
    return embeddings.umap(run_result(view, UMAP).positions, view.colour())


@card("overview-variance")
def variance(view: View) -> Figure:
    return figures.variance(_result(view))


def _variables(cohort: Cohort, fewest: int) -> list[pd.Series]:
    samples = cohort.samples.reset_index(drop=True)
    names = [*cohort.groupings, *cohort.measurements][:MOST_VARIABLES]
    if len(names) < fewest:
        raise Inapplicable(f"Associations need a sample table with at least {counted(fewest, 'variable')}.")
    return [samples[name] for name in names]


@card("overview-component_links")
def component_links(view: View) -> Figure:
    return _component_links(view.cohort, _result(view))


@remembered
def _component_links(cohort: Cohort, result: OverviewResult) -> Figure:
    scores = result.scores.astype(float).iloc[:, :6]
    components = [scores[pc].rename(variables.derived_name(pc)) for pc in scores]
    pairs = [(values, pc) for values in _variables(cohort, 1) for pc in components]
    table = association_table(pairs, patient_codes(cohort.samples))
    table["second"] = table["second"].str.removesuffix(variables.FROM_EXPRESSION)
    advice = "A technical variable associated with a leading component is a batch effect."
    return embeddings.associations("Variables and components", table, len(scores), advice)


@card("overview-variable_links")
def variable_links(view: View) -> Figure:
    return _variable_links(view.cohort)


@remembered
def _variable_links(cohort: Cohort) -> Figure:
    pairs = [(later, earlier) for earlier, later in combinations(_variables(cohort, 2), 2)]
    table = association_table(pairs, patient_codes(cohort.samples))
    advice = "The effects of two associated variables cannot be separated."
    return embeddings.associations("Associations between variables", table, cohort.n_samples, advice)


@card("overview-library_sizes")
def library_sizes(view: View) -> Figure:
    return quality.library_sizes(_result(view), view.grouping())


@card("overview-distributions")
def distributions(view: View) -> Figure:
    return quality.distributions(_result(view))


@card("overview-correlation")
def correlation(view: View) -> Figure:
    return quality.correlation(_result(view), view.grouping())


@card("overview-sex_check")
def sex_check(view: View) -> Figure:
    result = _result(view)
    return quality.sex_check(sex.sex_check(result.samples, view.cohort.samples), result.units)


@card("overview-tissue_check")
def tissue_check(view: View) -> Figure:
    if (r := _result(view).atlas).empty:
        raise Inapplicable("The tissue check needs samples that resemble a tissue or cancer of the atlas.")
    samples = view.cohort.samples
    return quality.tissue_check(swaps.tissue_check(r, samples), samples.index, view.grouping())


def _gene_controls(view: View) -> list[Any]:
    return [*gene_box(view, "Paste symbols or ids", "genes", "Draw"), grouping_select(view)]


def _with_more(view: View, figure: Figure) -> list[Any]:
    source = "list" if asked_genes(view, "genes").names else "variable"
    return [graph(figure), toolbar(heatmap_button(source, columns="together"))]


@card("overview-heatmap", _gene_controls, _with_more)
def heatmap(view: View) -> Figure:
    genes = listed_genes(view, MOST_NAMED) or Genes(
        "The most variable genes", _result(view).variable_genes[:DEFAULT_GENES]
    )
    return heatmap_of(view, genes, Arrangement(view.grouping()))


@section
def first_look(view: View) -> html.Div:
    start_once(view, OVERVIEW)
    required_run(view, OVERVIEW)
    return side_by_side(pca(view), variance(view))


@section
def sample_note(view: View) -> html.Div | None:
    if not parts.step(view, OVERVIEW).done:
        return None
    doubt = parts.result(view, OVERVIEW).doubts(view.cohort.samples).get(parts.sample_position(view))
    return notice(f"Flagged by QC: {doubt}.", "doubt") if doubt else notice("It passes quality control.")


GLOSSARY = {
    "Principal component (PC)": "A pattern of many genes. PC1 is the one in which the samples differ most.",
    "Batch effect": "A difference that comes from when, where or by whom samples were processed.",
    "UMAP": "A 2D embedding that puts similar samples close together. Its axes and long distances mean "
    "nothing.",
    "Pearson r": "How alike two samples are: 1 for the same pattern, 0 for no relation.",
    **COMMON_WORDS,
}
PAGE = Page(
    path="overview",
    title="QC and PCA",
    question="Do the samples pass quality control, and what separates them most?",
    draw=page,
    tabs=TABS,
    icon="eye",
    group="Data",
    order=40,
    glossary=GLOSSARY,
    shows=(
        Shown(OVERVIEW, topics={QUALITY: {"tab": "quality"}}, sample_note=sample_note),
        Shown(UMAP),
        Shown(CORRECTION, batches.params),
    ),
    on_summary=first_look,
    report_figures={"overview": ("overview-pca", "overview-variance")},
)
