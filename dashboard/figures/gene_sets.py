"""Tables of enriched gene sets."""

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures.figure import Figure


def sets_found(table: pd.DataFrame) -> str:
    if table["fdr"].isna().all():
        return counted(len(table), "set")
    return f"{int((table['fdr'] < LEVEL).sum()):,} of {len(table):,} below {LEVEL:.0%} FDR"


def enrichment(
    title: str, table: pd.DataFrame, universe: pd.DataFrame, remark: str, doubt: str = ""
) -> Figure:
    """`table` is from `over_representation`, among the genes of `universe`. A `doubt` blanks its p-values."""
    if table.empty:
        examples = ", ".join(universe["gene"].head(3))
        raise Refusal(f"Too few of the genes ({examples} …) are in these gene sets to test them.")
    alike, test = "as many random genes", "One-sided Fisher’s exact test, with the FDR over the collection."
    if "fisher_p_value" in table:
        alike = "as many random genes, matched for noise"
        test = (
            "One-sided binomial test, with the FDR over the collection; the export adds Fisher’s exact test."
        )
    if doubt:
        table, test = table.assign(p_value=np.nan, fdr=np.nan), doubt
    caption = f"{test} {remark} “Expected” is the overlap of {alike}."
    return Figure(title, sets_found(table), caption, table)
