"""How often gene sets are found on a map of real data, and on one of data whose genes are each shuffled."""

from dataclasses import replace

import numpy as np
import pandas as pd
from common import load, report, run

from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.sets import collection
from exprism.analysis.method import Results, silent
from exprism.analysis.som import SOM, SomSettings
from exprism.analysis.summary.finders import finders_of_set

MOST_SETS = 150


def main() -> None:
    for name in ("colon", "tcga_lusc"):
        real = load(name)
        shuffled = replace(real, values=np.random.default_rng(0).permuted(real.values, axis=1))
        for kind, cohort in (("real", real), ("shuffled", shuffled)):
            som = SOM.fit(cohort, SomSettings(), silent)
            symbols, noise, spots = (
                som.genes["human_symbol"],
                som.genes["deviation"].to_numpy(),
                som.as_components().weights > 0,
            )
            for short_name in ("hallmark", "reactome", "cgp"):
                sets = collection(short_name)
                tried = sets.names[:: max(len(sets.names) // MOST_SETS, 1)]
                tables = (finders_of_set(Results(cohort, {"som": som}), each) for each in tried)
                tests = pd.concat(table for table in tables if len(table))
                found = (tests["p_value"] < 0.05) & (tests["fdr"] < 0.05)
                rich, plain = (
                    [over_representation(symbols[s], symbols, sets, by)["fdr"].min() < 0.05 for s in spots]
                    for by in (noise, None)
                )
                shares = f"{np.mean(found):.1%}; {np.mean(rich):.0%} (by Fisher's test {np.mean(plain):.0%})"
                report(f"{name}, {kind}, {short_name}: sets found; spots enriched", shares)


if __name__ == "__main__":
    run(main)
