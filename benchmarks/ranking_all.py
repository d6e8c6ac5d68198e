"""All four rankings with survival, tumour against normal: time, memory, and what each test concludes."""

import resource
import sys

from common import load, report, run, timed
from ranking_common import TUMOUR

from exprism.analysis.method import silent
from exprism.analysis.ranking import RANKING, RankingResult


def describe(result: RankingResult) -> None:
    assert result.judged is not None
    print(result.design)
    print(f"{result.perfect_separators} perfect separators, out-of-bag error {result.out_of_bag_error:.3f}")
    signatures = result.judged.signatures.set_index("method")
    table = signatures.query("size == 20")[["published_p", "p_value", "concordance", "percentile"]]
    table = table.add_suffix("_20").join(signatures["best_size_p"].groupby("method").first())
    table = table.join(
        (signatures[["published_p", "p_value"]] < 0.05).groupby("method").sum().add_suffix("<0.05")
    )
    table = table.join(result.judged.wins(result.test).set_index("method")["wins"])
    table = table.join(result.stability.pivot(index="method", columns="kind", values="shared"))
    print(table.to_string(float_format="{:.3g}".format), end="\n\n", flush=True)


def main() -> None:
    for name in sys.argv[2:] or ("tcga_lusc", "tcga_luad"):
        cohort = load(name)
        result, seconds = timed(lambda cohort=cohort: RANKING.fit(cohort, TUMOUR, silent))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        report(f"{name}: four rankings, stability and survival", f"{seconds:.0f} s", "120 s", seconds <= 120)
        report("Peak memory of this process so far", f"{peak:.2f} GB", "4 GB", peak < 4)
        describe(result)


if __name__ == "__main__":
    run(main)
