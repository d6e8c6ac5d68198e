"""Tables of enriched gene sets."""

import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.dashboard.figures.figure import Figure

FDR_LEVEL = 0.05


def sets_found(table: pd.DataFrame) -> str:
    return f"{int((table['fdr'] < FDR_LEVEL).sum()):,} of {len(table):,} below {FDR_LEVEL:.0%} FDR"


def enrichment(title: str, table: pd.DataFrame, universe: pd.DataFrame, remark: str) -> Figure:
    """`table` is from `over_representation`, among the genes of `universe`."""
    if table.empty:
        examples = ", ".join(universe["gene"].head(3))
        raise Refusal(f"Too few of the genes ({examples} …) are known human genes to test these gene sets.")
    caption = (
        "“By chance” is the overlap expected of a random list of as many genes. Fisher’s exact test, with "
        f"the FDR taken over the collection. {remark} Click a set to see it on the map."
    )
    return Figure(title, sets_found(table), caption, table)
