"""Each method's main finding in a sentence, beside its control."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exprism.analysis.across.agreement import Agreement
from exprism.analysis.across.fits import Fits
from exprism.analysis.differential import DifferentialResult
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import readable
from exprism.analysis.outliers import OutlierResult, Planted
from exprism.analysis.overview import OverviewResult
from exprism.analysis.overview.doubts import doubtful_samples
from exprism.analysis.ranking import METHOD_TITLES, RankingResult
from exprism.analysis.som import Classifier, SomResult
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.sweep import Coverage, SweepResult, Trait
from exprism.analysis.wording import counted, listed

LEVEL = 0.05


class Finding(NamedTuple):
    source: str
    """The field of `Fits` that it comes from."""
    topic: str
    statement: str
    control: str
    beyond_chance: bool | None
    """None where it only describes."""


def findings(fits: Fits) -> Iterator[Finding]:
    if fits.overview:
        yield _structure(fits.overview, len(doubtful_samples(fits.overview, fits.cohort.samples)))
    if fits.som:
        yield _map(fits.som)
    if fits.classifier:
        yield _prediction(fits.classifier)
    if fits.compare:
        yield _comparison(fits.compare)
    if fits.rank:
        yield from _ranking(fits.rank)
    if fits.sweep:
        yield _latent(fits.sweep)
    if fits.sweep and fits.trait:
        yield _trait(fits.trait, fits.sweep)
    if fits.coverage:
        yield _coverage(fits.coverage)
    if fits.supersets:
        yield _supersets(fits.supersets)
    if fits.outliers:
        yield _outliers(fits.outliers, fits.planted)
    if fits.agreement:
        yield _agreement(fits.agreement)


def _structure(overview: OverviewResult, doubtful: int) -> Finding:
    share, shuffled = overview.variance_shares[0], overview.shuffled_shares[0]
    statement = f"The first principal component holds {share:.0%} of the variance."
    statement += f" Worth a second look: {counted(doubtful, 'sample')}." if doubtful else ""
    control = f"With each gene shuffled it holds {shuffled:.1%}."
    return Finding("overview", "Structure", statement, control, bool(share > 1.2 * shuffled))


def _map(som: SomResult) -> Finding:
    spots = som.spot_table("overexpression")
    statement = f"The map has {counted(len(spots), 'spot')} of genes that rise together."
    if len(spots):
        top = spots.loc[spots["active_samples"].idxmax()]
        genes = ", ".join(top["top_genes"].split()[:4])
        statement += (
            f" Spot {top['spot']} ({genes}) is active in the most samples, {top['active_samples']:,}."
        )
    return Finding("som", "Portraits", statement, "Any data give a map with spots: this is not a test.", None)


def _prediction(classifier: Classifier) -> Finding:
    statement = f"Expression predicts {classifier.variable} in {classifier.accuracy:.0%} of held-out samples."
    control = f"Always naming the largest group scores {classifier.chance:.0%}."
    return Finding(
        "classifier",
        "Prediction",
        statement,
        control,
        None if classifier.circular else classifier.informative,
    )


def _comparison(result: DifferentialResult) -> Finding:
    sides, top = (
        f"{result.settings.case} and {result.settings.control}",
        ", ".join(labels(result.genes.head(3))),
    )
    if result.settings.circular:
        control = "The groups were found from expression, so nothing is tested."
        return Finding("compare", "Differences", f"{top} differ most between {sides}.", control, None)
    hits = int((result.genes["fdr"] < LEVEL).sum())
    statement = f"Between {sides}, at 5% FDR: {counted(hits, 'gene')}{f', led by {top}' if hits else ''}."
    control = (
        f"With the labels shuffled: {result.shuffled_hits:,}."
        if result.shuffled_hits >= 0
        else "About one in twenty of these is expected to be false."
    )
    return Finding("compare", "Differences", statement, control, hits > 2 * max(result.shuffled_hits, 0))


def _ranking(rank: RankingResult) -> Iterator[Finding]:
    genes, guess = ", ".join(labels(rank.top("forest", 3))), rank.guessing_error
    statement = (
        f"To tell {rank.settings.case} from {rank.settings.control}, the forest ranks {genes} highest."
    )
    control = f"It misclassifies {rank.out_of_bag_error:.0%} of out-of-bag samples, and guessing {guess:.0%}."
    yield Finding("rank", "Gene ranking", statement, control, None)
    if rank.judged:
        tried = rank.judged.signatures
        best = tried.sort_values(["best_size_p", "z"], ascending=[True, False]).iloc[0]
        p_value = min(best["best_size_p"] * tried["method"].nunique(), 1)
        statement = (
            f"The top {best['size']} by {METHOD_TITLES[best['method']]} predict survival in held-out "
            "patients."
            if p_value <= LEVEL
            else "No ranking’s top genes predict survival in held-out patients."
        )
        control = f"Against shuffled survival, allowing for every ranking and size tried, p = {p_value:.2g}."
        yield Finding("rank", "Survival", statement, control, bool(p_value <= LEVEL))


def _latent(sweep: SweepResult) -> Finding:
    k = sweep.usual_model.k
    r2 = sweep.models[(sweep.models["algorithm"] == "pca") & (sweep.models["k"] == k)].set_index("data")["r2"]
    statement = f"{k} latent features explain {r2['real']:.0%} of the variance of held-out samples."
    control = f"Trained on permuted data they give {r2['permuted']:.1%}."
    return Finding("sweep", "Latent space", statement, control, sweep.suggested_k is not None)


def _trait(trait: Trait, sweep: SweepResult) -> Finding:
    best = trait.best.iloc[0]
    genes = sweep.leading_genes(np.array([best["feature"]]), 3)[0]
    statement = f"The feature that best tells {trait.names[0]} from {trait.names[1]} is led by {genes}."
    if trait.threshold is None:
        return Finding("trait", "Trait", statement, "The groups were found from expression: no test.", None)
    control = (
        f"Its |t| is {abs(best['t']):.1f}; the same search on shuffled labels reaches {trait.threshold:.1f}."
    )
    return Finding("trait", "Trait", statement, control, bool(best["p_value"] <= LEVEL))


def _coverage(coverage: Coverage) -> Finding:
    real, permuted = (
        round(coverage.summary()[name] * len(coverage.sets)) for name in ("coverage", "permuted_coverage")
    )
    first = f", above all {listed(coverage.captured['set'].head(2).map(readable))}" if real else ""
    statement = f"The features capture {real} of {len(coverage.sets)} Hallmark sets{first}."
    return Finding(
        "coverage",
        "Gene sets",
        statement,
        f"Those of permuted data capture {permuted}.",
        real > 2 * permuted + 1,
    )


def _supersets(model: SupersetResult) -> Finding:
    left = {name: 1 - model.error(name) / model.error("gene_means") for name in ("supersets", "pca")}
    statement = (
        f"{len(model.alive)} supersets explain {left['supersets']:.0%} of the variance of held-out samples."
    )
    components = model.errors["dimensions"][model.errors["model"] == "pca"].iloc[0]
    control = f"Gene means explain 0%, and {components} principal components {left['pca']:.0%}."
    return Finding("supersets", "Supersets", statement, control, None)


def _outliers(result: OutlierResult, planted: Planted | None) -> Finding:
    calls = result.samples["calls"]
    statement = (
        f"{counted(int(calls.sum()), 'aberrant gene')} in {(calls > 0).sum():,} of {len(calls):,} samples; "
        f"the median sample has {calls.median():g}."
    )
    control = f"Each sample is held to {result.settings.fdr:.0%} FDR."
    if planted:
        recall = planted.recall.set_index("kind")["recall"]
        control += f" Of genes cut to a fifth on purpose, {recall['cut to a fifth']:.0%} were found."
    return Finding("outliers", "Outliers", statement, control, None)


def _agreement(agreement: Agreement) -> Finding:
    overall = agreement.chance.iloc[-1]
    statement = f"Different methods found the same programme in {counted(int(overall['matches']), 'pair')}."
    control = (
        f"Random mixtures of the same features make {overall['by_chance']:.1f} (p = "
        f"{overall['p_value']:.2g})."
    )
    return Finding("agreement", "Agreement", statement, control, bool(overall["p_value"] <= LEVEL))
