"""Answering for each of a patient's candidate genes, so that no call is never mistaken for no defect.

Another tool's calls are answered for in the same way.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.resolver import Meaning, Resolver
from exprism.analysis.genes.typed import MOST_CANDIDATES
from exprism.analysis.method import FollowUp, Progress, Result, Settings
from exprism.analysis.outliers.counts import GAPS, LEAST_MEAN_COUNT, NO_GENE, WEAK
from exprism.analysis.outliers.result import OutlierResult
from exprism.analysis.outliers.scored import Scored
from exprism.analysis.util.wording import counted

ABERRANT, IN_RANGE, TOO_WEAK, ABSENT = ANSWERS = (
    "aberrant",
    "within range",
    "too weakly expressed to tell",
    "absent",
)
_LEAST_FOLD = 0.05
"""A gene that must fall below this to be called is not cleared: a lost gene keeps about so much."""
_PLENTY = 100
_MEASURES = ["expected", "fold_change", "score", "p_value", "fdr"]
OTHER_ONLY, OURS_ONLY, BOTH = SIDES = ("the other tool only", "Exprism only", "both")


class CandidateSettings(Settings):
    names: tuple[str, ...] = Field((), max_length=MOST_CANDIDATES, title="Candidate genes")


@dataclass(frozen=True, eq=False)
class CandidateList(Result):
    """Kept as a job, so that an address can name the list without giving away what is in it."""

    genes: pd.DataFrame
    """A row for each gene that a name can mean: `name` as typed, and the gene's `row` in the cohort or -1."""

    @classmethod
    def of(cls, genes: pd.DataFrame) -> Self:
        """A gene with several names is kept under the first."""
        return cls(genes[(genes["row"] < 0) | ~genes["row"].duplicated()].reset_index(drop=True))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"candidates": self.genes}

    def summary(self) -> dict[str, Any]:
        return {"names": len(self.genes), "found": int((self.genes["row"] >= 0).sum())}

    def methods_paragraph(self) -> str:
        return f"We looked up {counted(len(self.genes), 'candidate gene')} by identifier, symbol or alias."


def look_up(result: OutlierResult, cohort: Cohort, settings: CandidateSettings, _: Progress) -> CandidateList:
    return CandidateList.of(with_rows(result.resolver, pd.DataFrame({"name": settings.names}, dtype=object)))


def with_rows(resolver: Resolver, table: pd.DataFrame) -> pd.DataFrame:
    """Each row of a table, repeated with the `row` of each gene of the cohort that its `name` can mean."""
    rows = {
        name: [each.row for each in resolver.meanings(name) if each.row >= 0] or [-1]
        for name in table["name"].unique()
    }
    return table.assign(row=table["name"].map(rows)).explode("row", ignore_index=True).astype({"row": int})


def answer(
    result: OutlierResult, scored: Scored, column: int, counts: Array, candidates: CandidateList
) -> pd.DataFrame:
    """A row per candidate for one sample of `scored`, indexed by its cohort row, or -1 without a score.

    `counts` are that sample's, for every gene of the cohort. `fall` and `rise` are the fold changes nearest
    to 1 that would have been called.
    """
    if scored.samples["verdict"].iloc[column] == NOT_COMPARABLE:
        raise Refusal("This sample is not comparable to the reference, so no gene can be assessed.")
    names, rows = candidates.genes["name"].to_numpy(), candidates.genes["row"].to_numpy()
    genes, measured = result.genes.reindex(rows), scored.of_sample(column)
    scored_rows = np.where(np.isin(rows, measured.index), rows, -1)
    at = result.tested.index.get_indexer(scored_rows)
    limits = np.full((2, len(rows)), np.nan)
    limits[:, at >= 0] = result.caller.limits(scored.cells, column, at[at >= 0])
    table = measured.reindex(scored_rows)[_MEASURES]
    table.insert(0, "count", np.where(rows >= 0, counts[rows], np.nan))
    table["fall"], table["rise"] = limits / table["expected"].where(table["expected"] > 0).to_numpy()
    called = np.isin(rows, measured.index[measured["aberrant"]])
    meanings = list(map(result.resolver.meanings, names))
    findings = list(map(_finding, meanings, genes.itertuples(), table.itertuples(), called))
    about = {
        "name": names,
        "gene": genes["gene"].fillna("").to_numpy(),
        "symbol": labels(genes).fillna("").to_numpy(),
        "answer": [finding[0] for finding in findings],
        "reason": [
            finding[1] + _other_meanings(*each)
            for finding, *each in zip(findings, names, meanings, rows, strict=True)
        ],
    }
    table = table.assign(**about)[[*about, *table.columns]]
    return table.sort_values("answer", key=lambda answers: answers.map(ANSWERS.index), kind="stable")


def _other_meanings(name: str, meanings: list[Meaning], row: int) -> str:
    others = [
        f"{each}{'' if each.row >= 0 else ', which is not in the cohort’s table'}"
        for each in meanings
        if each.row != row
    ]
    return f" “{name}” can also mean {', or '.join(others)}." if others else ""


def _finding(meanings: list[Meaning], gene: Any, cell: Any, aberrant: bool) -> tuple[str, str]:
    if gene.Index < 0 and meanings:
        return ABSENT, "Not in the cohort’s table, which may have been filtered for expression."
    if gene.Index < 0:
        return ABSENT, "No gene of this name is known. Check its spelling."
    if np.isnan(cell.count):
        return ABSENT, "This sample has no value for it."
    if gene.left_out == GAPS:
        return ABSENT, "Many samples of the cohort have no value for it."
    if gene.left_out == NO_GENE:
        return ABSENT, "It is a spike-in, not a gene."
    if gene.left_out == WEAK and aberrant:
        return ABERRANT, "Switched on: it is off, or nearly so, in the rest of the cohort."
    if gene.left_out == WEAK and gene.mean_count < LEAST_MEAN_COUNT:
        return TOO_WEAK, f"The cohort has {gene.mean_count:.1f} reads of it on average."
    if gene.left_out == WEAK:
        return TOO_WEAK, "Many samples of the cohort have no reads of it."
    if aberrant:
        return ABERRANT, f"{'Lower' if cell.count < cell.expected else 'Higher'} than expected."
    if not cell.fall >= _LEAST_FOLD:
        loss = "Not even a total" if np.isnan(cell.fall) else "Only a near-total"
        cause = "it has too few reads" if cell.expected < _PLENTY else "it varies too widely"
        return TOO_WEAK, f"{loss} loss would have been called: {cause}."
    if cell.p_value < 0.001:
        return IN_RANGE, f"Borderline: p = {cell.p_value:.1g} alone, but not called among all genes."
    return IN_RANGE, f"A halving would have been {'called' if cell.fall >= 0.5 else 'missed'}."


CANDIDATES = FollowUp(
    "outliers-candidates",
    "Candidate genes",
    2,
    CandidateSettings,
    CandidateList,
    look_up,
    quick=True,
    private=True,
)


class OtherCallSettings(Settings):
    calls: tuple[tuple[str, str], ...] = Field((), title="Each call’s sample and gene")


@dataclass(frozen=True, eq=False)
class OtherCalls(Result):
    calls: pd.DataFrame
    """A row per call: `sample` and `name` as written, and the gene's `row` in the cohort or -1."""

    def of(self, sample: str) -> pd.DataFrame:
        """R turns the punctuation in names into dots, so that may differ where no name is the same."""
        names = self.calls["sample"]
        if (exact := names == sample).any():
            return self.calls[exact]
        alike = _loosely(names) == _loosely(pd.Series([sample]))[0]
        return self.calls[alike & (names[alike].nunique() == 1)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"other_calls": self.calls}

    def summary(self) -> dict[str, Any]:
        return {"calls": len(self.calls), "samples": self.calls["sample"].nunique()}

    def methods_paragraph(self) -> str:
        return f"We compared them with {counted(len(self.calls), 'call')} of another tool."


def _loosely(names: pd.Series) -> pd.Series:
    return names.str.replace(r"[\W_]", ".", regex=True).str.replace(r"^X(?=\d)", "", regex=True).str.lower()


def _look_up_calls(
    result: OutlierResult, cohort: Cohort, settings: OtherCallSettings, _: Progress
) -> OtherCalls:
    calls = pd.DataFrame(settings.calls, columns=["sample", "name"])
    return OtherCalls(with_rows(result.resolver, calls))


def beside(
    result: OutlierResult, scored: Scored, column: int, counts: Array, other: OtherCalls
) -> pd.DataFrame:
    """`answer` for each gene that either tool called in one sample, with `called_by`. Disagreements lead."""
    theirs = other.of(scored.samples["sample"].iloc[column])[["name", "row"]]
    ours = scored.calls.query("column == @column").droplevel("column").sort_index()
    genes = pd.concat([theirs, pd.DataFrame({"name": ours["gene"], "row": ours.index})])
    table = answer(result, scored, column, counts, CandidateList.of(genes))
    by_us, by_them = table["gene"].isin(ours["gene"]), table["name"].isin(theirs["name"])
    table.insert(3, "called_by", np.select([~by_us, ~by_them], [OTHER_ONLY, OURS_ONLY], BOTH))
    return table.sort_values("called_by", key=lambda sides: sides.map(SIDES.index), kind="stable")


OTHER_CALLS = FollowUp(
    "outliers-other-calls",
    "Another tool’s calls",
    2,
    OtherCallSettings,
    OtherCalls,
    _look_up_calls,
    quick=True,
    private=True,
)
