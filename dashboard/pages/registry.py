"""The record that makes a page known, and the loops over all of them."""

import importlib
import pkgutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from exprism.analysis.method import Method
from exprism.analysis.method.work import Work
from exprism.analysis.methods import METHODS
from exprism.analysis.workspace.tasks import Apply
from exprism.dashboard.components.outcome import SubjectKind
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts

Draw: TypeAlias = Callable[[View], Any]
Params: TypeAlias = dict[str, Any]
"""Parts of an address."""
Group: TypeAlias = Literal["Top", "Data", "Discover", "Compare", "Models", "New samples", "Foot"]
"""The parts of the sidebar, in order. The first and last have no heading."""

FIRST_PAGE = "summary"
COMMON_WORDS = {
    "Held out": "Samples left out of a model’s training, so that they can test it fairly.",
    "Permuted": "The same analysis on shuffled data or labels. It gives the null distribution.",
    "FDR": "False discovery rate: the expected share of false findings among those at least this strong.",
    "Confounded": "The groups differ in batch or cancer type too, so the cause of a difference is unknown.",
    "Circular": "The groups were derived from the expression data, so testing them on it proves nothing.",
}
"""The words that every glossary ends with."""


@dataclass
class Shown:
    """A method or follow-up that a page shows, with what it gives to the pages that span all methods."""

    work: Work[Any, Any]
    params: Callable[[dict[str, Any]], Params] = lambda settings: {}
    """Those that open a follow-up with these settings."""
    lead: Callable[[str], Params] = lambda which: {}
    """Those that open one spot, feature or the like, by its id."""
    component: str = ""
    """What one of those is called."""
    topics: Mapping[str, Params] = field(default_factory=dict)
    """Those that open a finding, by its topic."""
    headline: Draw | None = None
    """Its card at the top of the Summary page, once it has been run."""
    gene: Draw | None = None
    """Its card on a gene's page. By default, the table of the result's `about_gene`."""
    sample: Draw | None = None
    """Likewise, from `about_sample`."""
    sample_note: Draw | None = None
    gene_set: Draw | None = None
    gene_set_button: Draw | None = None

    def __post_init__(self) -> None:
        if isinstance(method := self.work, Method) and method.usual:
            if not self.gene and method.result.has("about_gene"):
                self.gene = parts.table_card("gene", method, parts.about_gene)
            if not self.sample and method.result.has("about_sample"):
                self.sample = parts.table_card("sample", method, parts.about_sample)


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    question: str
    draw: Draw
    tabs: Collection[str] = ()
    """The values of `tab` in its address. The tests draw each."""
    icon: str = ""
    """Without one, it is not in the sidebar."""
    group: Group = "Discover"
    within: str = ""
    """The path of the page of which it is a tab, and which the sidebar marks for it."""
    order: int = 95
    """Its place in its group, and that of its cards among the others."""
    needs_cohort: bool = True
    glossary: Mapping[str, str] = field(default_factory=dict)
    shows: tuple[Shown, ...] = ()
    projects: tuple[Method[Any, Any], Callable[[View, Apply], Params]] | None = None
    """New samples open here, scored by this method, at an address with these parts."""
    on_summary: Draw | None = None
    """Goes among the model diagnostics."""
    report_figures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The cards that go into a cohort's report, by the step of the analysis that they need."""
    survival_subjects: Mapping[str, SubjectKind] = field(default_factory=dict)
    """Further tabs of the Survival page."""


@cache
def pages() -> dict[str, Page]:
    """By path, in order. Importing them also registers their sections, actions and figures."""
    names = pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}.")
    modules = [importlib.import_module(each.name) for each in names]
    found = sorted(
        (module.PAGE for module in modules if hasattr(module, "PAGE")), key=lambda page: page.order
    )
    if unseen := set(METHODS).difference(each.work.name for page in found for each in page.shows):
        raise LookupError(f"No page shows {sorted(unseen)}. Name each in the `shows` of a `PAGE`.")
    return {page.path: page for page in found}


def shown() -> dict[str, Shown]:
    """By the name of the method or follow-up."""
    return {each.work.name: each for page in pages().values() for each in page.shows}


def path_of(work: str) -> str:
    return next(page.path for page in pages().values() for each in page.shows if each.work.name == work)


class Projecting(NamedTuple):
    path: str
    method: Method[Any, Any]
    params: Callable[[View, Apply], Params]


def projecting_page() -> Projecting:
    return next(Projecting(page.path, *page.projects) for page in pages().values() if page.projects)
