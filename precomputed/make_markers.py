"""Makes atlas/cell_markers.gmt.gz from a table of the Human Protein Atlas's single-cell types.

Usage: python make_markers.py TABLE, where TABLE has `symbol` and a column of nTPM for each cell type.
"""

import gzip
import sys

import numpy as np
import pandas as pd

from exprism.analysis.genes.vocabulary import MARKERS, vocabulary

MOST, LEAST_LOG2_FOLD, RIVAL, SLACK = 150, 1.5, 3, 1.5


def markers(table: pd.DataFrame) -> dict[str, list[str]]:
    """Of the genes in which a lineage is near the highest, those most above the third of the others.

    Cells carry some of their neighbours' RNA, so the next two are often no measure of the rest.
    """
    logs = np.log2(table.fillna(0) + 4)
    lineages = pd.DataFrame({name: logs[kinds].mean(axis=1) for name, kinds in vocabulary()["cells"].items()})
    found = {}
    for name, own in lineages.items():
        lead = own - np.sort(lineages.drop(columns=name), axis=1)[:, -RIVAL]
        found[name] = list(
            lead[(lead >= LEAST_LOG2_FOLD) & (own >= lineages.max(axis=1) - SLACK)].nlargest(MOST).index
        )
    return found


if __name__ == "__main__":
    profiles = pd.read_csv(sys.argv[1], sep="\t").drop_duplicates("symbol").set_index("symbol")
    lines = (
        "\t".join([name, "", *genes]) for name, genes in markers(profiles.select_dtypes("number")).items()
    )
    MARKERS.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
