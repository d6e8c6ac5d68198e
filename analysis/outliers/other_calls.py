"""Another tool's calls beside a caller's own, with the caller's reason wherever the two differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array
from exprism.analysis.method import FollowUp, Progress, Result, Settings
from exprism.analysis.outliers.candidates import CandidateList, answer, with_rows
from exprism.analysis.outliers.result import OutlierResult
from exprism.analysis.outliers.scored import Scored
from exprism.analysis.util.wording import counted

OTHER_ONLY, OURS_ONLY, BOTH = SIDES = ("the other tool only", "Exprism only", "both")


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


def look_up(result: OutlierResult, cohort: Cohort, settings: OtherCallSettings, _: Progress) -> OtherCalls:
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
    look_up,
    quick=True,
    private=True,
)
