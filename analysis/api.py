"""Exprism from a notebook. It shares its workspace with the dashboard and the commands."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import pandas as pd

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.resolver import find, find_one
from exprism.analysis.method import Progress, Results, silent
from exprism.analysis.methods import METHODS, STEPS
from exprism.analysis.readers import Reading, sources
from exprism.analysis.reference import SampleReport
from exprism.analysis.summary import lookup
from exprism.analysis.summary.annotated import to_anndata
from exprism.analysis.summary.finders import finders_of_set
from exprism.analysis.summary.findings import findings_table
from exprism.analysis.util import files
from exprism.analysis.workspace import examples, references
from exprism.analysis.workspace.analysing import AGREEMENT, Analysis
from exprism.analysis.workspace.running import run_everything
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Read, Report
from exprism.analysis.workspace.workers.worker import run_now

if TYPE_CHECKING:
    from anndata import AnnData

Data: TypeAlias = Union[pd.DataFrame, "AnnData", Path, str]
"""A table of genes x samples, an AnnData, or a file."""

__all__ = ["Reference", "Refusal", "Study", "add_study", "import_reference", "open_reference", "open_study"]


class _ByAttribute(Results):
    def __getattr__(self, step: str) -> Any:
        if step not in (*STEPS, AGREEMENT):
            raise AttributeError(step)
        return self.get(step)


@dataclass(frozen=True)
class Study:
    """A cohort in the workspace, with all that has been fitted to it."""

    store: Store
    id: str

    def _analysis(self) -> Analysis:
        return Analysis(self.store, self.store.cohorts.record(self.id))

    @property
    def fits(self) -> _ByAttribute:
        """The results by step: `fits.som` is `fits.get("som")`. It warns of any that is outdated."""
        if (results := self._analysis().results()).outdated:
            warnings.warn(f"{results.caution} Call analyse().", stacklevel=2)
        return _ByAttribute(**vars(results))

    def fit(self, method: str, /, **settings: Any) -> Any:
        """One method's result, by the name of its command."""
        if method not in METHODS:
            raise NotFound(f"There is no method “{method}”. Choose from: {', '.join(METHODS)}.")
        request = Fit.of(
            METHODS[method], self.store.cohorts.record(self.id), METHODS[method].settings.parse(settings)
        )
        return self.store.jobs.result(run_now(self.store, request), METHODS[method].result)

    def analyse(self, progress: Progress = silent, all_methods: bool = False) -> pd.DataFrame:
        """Run every method that fits, and give the findings. A small experiment's are fewer, unless asked."""
        for reason in run_everything(self.store, self.id, progress, all_methods).values():
            warnings.warn(f"A step did not run. {reason}", stacklevel=2)
        return findings_table(self.fits)

    def gene(self, name: str) -> dict[str, pd.DataFrame]:
        return lookup.about_gene(self.fits, find_one(self.store.cohorts.load(self.id).genes, name))

    def sample(self, name: str) -> dict[str, pd.DataFrame]:
        found, position = lookup.search(self.store.cohorts.load(self.id), name)
        if found != "sample":
            raise NotFound(f"This cohort has no sample “{name}”.")
        return lookup.about_sample(self.fits, position)

    def gene_set(self, genes: str | Sequence[str]) -> pd.DataFrame:
        """Which methods found a shipped set, or a list of symbols."""
        if isinstance(genes, str):
            return finders_of_set(self.fits, genes)
        known = self.store.cohorts.load(self.id).genes
        symbols = known["human_symbol"].iloc[find(known, genes)[0]]
        return finders_of_set(self.fits, symbols[symbols != ""].tolist())

    def to_anndata(self) -> "AnnData":
        return to_anndata(self.fits)

    def freeze(self, name: str) -> "Reference":
        return Reference(self.store, run_now(self.store, references.next_version(self._analysis(), name)))


@dataclass(frozen=True)
class Reference:
    """One version of a frozen reference."""

    store: Store
    key: str

    def report(
        self,
        expression: Data,
        samples: pd.DataFrame | Path | str | None = None,
        candidates: Sequence[str] = (),
        answers: Mapping[str, str] | None = None,
        centre: bool = False,
    ) -> SampleReport:
        reading = _read(self.store, expression, samples, answers, self.key)
        request = Report(reference=self.key, reading=reading, candidates=tuple(candidates), centre=centre)
        return self.store.jobs.result(run_now(self.store, request), SampleReport)

    def changes(self) -> pd.DataFrame:
        """The calls of reports on earlier versions that this one would change."""
        return references.changed_calls(self.store, self.key, lambda request: run_now(self.store, request))

    def export(self, path: Path | str, keep_clinical: bool = False) -> None:
        references.export_file(self.store, self.key, Path(path), keep_clinical)

    def delete(self) -> None:
        """With the reports and uploads made against it."""
        self.store.delete_job(self.key)


def add_study(
    name: str,
    expression: Data,
    samples: pd.DataFrame | Path | str | None = None,
    answers: Mapping[str, str] | None = None,
) -> Study:
    """`samples` has a row per sample. `answers` settles what the data leave open: {"units": "tpm"}."""
    store = Workspace().store()
    store.cohorts.free_name(name)
    return Study(store, store.accept(_read(store, expression, samples, answers, None), name).id)


def open_study(name: str) -> Study:
    store = Workspace().store()
    return Study(store, examples.named(store, name).id)


def open_reference(name: str, version: int | None = None) -> Reference:
    store = Workspace().store()
    return Reference(store, references.named(store, name, version).key)


def import_reference(path: Path | str, name: str = "") -> Reference:
    store = Workspace().store()
    return Reference(
        store, run_now(store, references.importing(store, store.uploads.add_file(Path(path)), name))
    )


def _read(
    store: Store,
    expression: Data,
    samples: Data | None,
    answers: Mapping[str, str] | None,
    reference: str | None,
) -> str:
    """Tables are read as files are, so they get the same checks and a receipt."""
    request = Read(
        expression=_upload(store, expression, "gene"),
        samples=None if samples is None else _upload(store, samples, "sample"),
        answers=dict(answers or {}),
        reference=reference,
    )
    key = run_now(store, request)
    if asked := store.jobs.result(key, Reading).receipt.open_questions:
        store.discard_readings(request)
        raise Refusal(
            " ".join(f"{q.text} Give answers={{{q.id!r}: ...}}, one of {list(q.options)}." for q in asked)
        )
    return key


def _upload(store: Store, data: Data, index: str) -> tuple[str, ...]:
    with files.scratch_folder(store.folder / "table") as folder:
        if isinstance(data, str | Path):
            path = Path(data)
        elif isinstance(data, pd.DataFrame):
            # Names in a column leave the index as mere row numbers.
            data.to_csv(
                path := Path(folder, f"{index}s.tsv"),
                sep="\t",
                index_label=index,
                index=not isinstance(data.index, pd.RangeIndex),
            )
        else:
            data.write_h5ad(path := Path(folder, "expression.h5ad"))
        return tuple(store.uploads.add_file(source.path, source.name) for source in sources([path]))
