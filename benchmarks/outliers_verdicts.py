"""Are a reference's own kind of samples scored, and are the calls of other kinds withheld?"""

from dataclasses import replace

import numpy as np
from common import load, report, run

from exprism.analysis.core.verdict import VERDICTS
from exprism.analysis.method import silent
from exprism.analysis.outliers import OUTLIERS, OutlierSettings


def tally(what, result, samples):
    table = result.apply(samples).samples
    counts = " / ".join(str((table["verdict"] == verdict).sum()) for verdict in VERDICTS)
    noise = "; ".join(f"{value:.1f}" for value in table["noise"].quantile([0, 0.5, 1]))
    calls = table["calls"].dropna()
    report(f"  {what}", f"{counts}; noise {noise}; median calls {calls.median() if len(calls) else 'none'}")


def main():
    tissues, lines, rng = load("multitissue"), load("geuvadis"), np.random.default_rng(0)

    def of(tissue, study):
        chosen = (tissues.samples["tissue"] == tissue) & (tissues.samples["study"] == study)
        return rng.permutation(np.flatnonzero(chosen))

    uterus, held = of("uterus", "GTEx"), lines.select(range(0, 85, 5))
    print(" / ".join(VERDICTS), "; lowest, median and highest noise")
    for method in ("ridge", "abeille"):
        settings = OutlierSettings(method=method)
        print(f"{method}, on 62 GTEx uterus samples")
        result = OUTLIERS.fit(tissues.select(uterus[20:]), settings, silent)
        tally("held-out uterus", result, tissues.select(uterus[:20]))
        for tissue, study in (
            ("uterus", "TCGA"),
            ("cervix", "GTEx"),
            ("bladder", "GTEx"),
            ("kidney", "GTEx"),
        ):
            tally(f"{study} {tissue}", result, tissues.select(of(tissue, study)[:20]))
        print(f"{method}, on 68 GEUVADIS samples")
        result = OUTLIERS.fit(lines.select([i for i in range(85) if i % 5]), settings, silent)
        tally("held out", result, held)
        thinned = rng.binomial(held.values.astype(int), 0.15).astype(np.float32)
        tally("held out, with 15% of their reads", result, replace(held, values=thinned))
        tally("genes shuffled", result, replace(held, values=rng.permuted(held.values, axis=0)))
        tally("GTEx uterus", result, tissues.select(uterus[:10]))


if __name__ == "__main__":
    run(main)
