"""The findings of all methods together."""

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import Verdict
from exprism.analysis.method import Finding, Results


def findings(results: Results) -> list[tuple[str, Finding]]:
    """Each after the name of its step. Model diagnostics come last."""
    every = [(step, finding) for step, result in results.items() for finding in result.findings(results)]
    return sorted(every, key=lambda each: each[1].diagnostic)


def findings_table(results: Results) -> pd.DataFrame:
    """`beyond_chance` says whether the verdict is Significant, and is None where nothing was tested."""
    rows = [(step, *finding) for step, finding in findings(results)]
    table = pd.DataFrame(rows, columns=["source", *Finding._fields]).drop(columns=["about", "diagnostic"])
    tested = table["verdict"].notna() & (table["verdict"] != Verdict.CIRCULAR)
    return table.assign(beyond_chance=np.where(tested, table["verdict"] == Verdict.SIGNIFICANT, None))
