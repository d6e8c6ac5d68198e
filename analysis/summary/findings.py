"""Each method's main finding in a sentence, beside its control."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.differential import DifferentialResult
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import readable
from exprism.analysis.outliers import OutlierResult, Planted
from exprism.analysis.overview import OverviewResult
from exprism.analysis.overview.doubts import doubtful_samples
from exprism.analysis.ranking import METHOD_TITLES, RankingResult
from exprism.analysis.som import Classifier, SomResult
from exprism.analysis.stats.cross_validation import guessing_rule
from exprism.analysis.summary.agreement import Agreement
from exprism.analysis.summary.fits import Fits
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.sweep import Coverage, SweepResult, Trait
from exprism.analysis.util.wording import counted, listed

QUALITY, SURVIVAL = "Sample quality", "Survival"


class Finding(NamedTuple):
    source: str
    """The field of `Fits` that it comes from."""
    topic: str
    statement: str
    control: str
    verdict: Verdict | None = None
    """None where it only describes: a verdict always rests on a test."""
    about: str = ""
    """The spot that it names."""


def findings(fits: Fits) -> Iterator[Finding]:
    if fits.overview:
        yield _structure(fits.overview)
        if doubts := doubtful_samples(fits.overview, fits.cohort.samples):
            yield _quality(fits.overview, doubts)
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


def findings_table(fits: Fits) -> pd.DataFrame:
    """`beyond_chance` says whether the verdict is Significant, and is None where nothing was tested."""
    table = pd.DataFrame(findings(fits), columns=Finding._fields).drop(columns="about")
    tested = table["verdict"].notna() & (table["verdict"] != Verdict.CIRCULAR)
    return table.assign(beyond_chance=np.where(tested, table["verdict"] == Verdict.SIGNIFICANT, None))


def _structure(overview: OverviewResult) -> Finding:
    share, shuffled = overview.variance_shares[0], overview.shuffled_shares[0]
    statement = f"The first principal component holds {share:.0%} of the variance."
    return Finding("overview", "Structure", statement, f"With each gene shuffled it holds {shuffled:.1%}.")


def _quality(overview: OverviewResult, doubts: dict[int, str]) -> Finding:
    names = overview.samples["sample"].iloc[list(doubts)]
    statement = f"Worth a second look: {listed(names, 3)}."
    return Finding("overview", QUALITY, statement, f"{names.iat[0]}: {next(iter(doubts.values()))}.")


def _map(som: SomResult) -> Finding:
    spots = som.spot_table("overexpression")
    statement = f"The map has {counted(len(spots), 'spot')} of genes that rise together."
    about = ""
    if len(spots):
        top = spots.loc[spots["active_samples"].idxmax()]
        about, genes = top["spot"], ", ".join(top["top_genes"].split()[:4])
        statement += (
            f" Spot {top['spot']} ({genes}) is active in the most samples, {top['active_samples']:,}."
        )
    return Finding(
        "som", "Portraits", statement, "Any data give a map with spots: this is not a test.", about=about
    )


def _prediction(classifier: Classifier) -> Finding:
    statement = f"Expression predicts {classifier.variable} in {classifier.accuracy:.0%} of held-out samples."
    control = f"Always {guessing_rule(classifier.adjustment.within)} scores {classifier.chance:.0%}."
    control = _with_conditions(control, classifier.adjustment, classifier.circular)
    return Finding("classifier", "Prediction", statement, control, classifier.verdict)


def _with_conditions(control: str, adjustment: Adjustment, circular: bool = False) -> str:
    return " ".join(filter(None, [control, *([CIRCULAR] if circular else adjustment.sentences)]))


def _comparison(result: DifferentialResult) -> Finding:
    sides, top = (
        f"{result.settings.case} and {result.settings.control}",
        ", ".join(labels(result.genes.head(3))),
    )
    if result.settings.circular:
        return Finding(
            "compare", "Differences", f"{top} differ most between {sides}.", CIRCULAR, result.verdict
        )
    hits = int((result.genes["fdr"] < LEVEL).sum())
    statement = f"Between {sides}, at 5% FDR: {counted(hits, 'gene')}{f', led by {top}' if hits else ''}."
    control = (
        f"With the labels shuffled: {result.shuffled_hits:,}."
        if result.shuffled_hits >= 0
        else "About one in twenty of these is expected to be false."
    )
    return Finding("compare", "Differences", statement, f"{control} {result.model}".strip(), result.verdict)


def _ranking(rank: RankingResult) -> Iterator[Finding]:
    genes, circular = ", ".join(labels(rank.top("forest", 3))), rank.settings.circular
    statement = (
        f"To tell {rank.settings.case} from {rank.settings.control}, the forest ranks {genes} highest."
    )
    control = f"It misclassifies {rank.out_of_bag_error:.0%} of out-of-bag samples, and guessing 50%."
    control = _with_conditions(control, rank.adjustment, circular)
    yield Finding("rank", "Gene ranking", statement, control, Verdict.CIRCULAR if circular else None)
    if rank.judged:
        tried = rank.judged.signatures
        best, p_value = tried.loc[tried["z"].idxmax()], rank.judged.overall_p
        statement = (
            f"The top {best['size']} by {METHOD_TITLES[best['method']]} predict survival in held-out "
            "patients."
            if p_value <= LEVEL
            else "No ranking’s top genes predict survival in held-out patients."
        )
        control = f"Against shuffled survival, allowing for every ranking and size tried, p = {p_value:.2g}."
        control = _with_conditions(control, rank.judged.patients.adjustment)
        yield Finding(
            "rank", SURVIVAL, statement, control, Verdict.of(p_value, rank.judged.patients.adjustment)
        )


def _latent(sweep: SweepResult) -> Finding:
    k = sweep.usual_model.k
    r2 = sweep.models[(sweep.models["algorithm"] == "pca") & (sweep.models["k"] == k)].set_index("data")["r2"]
    statement = f"{k} latent features explain {r2['real']:.0%} of the variance of held-out samples."
    control = f"Trained on permuted data they give {r2['permuted']:.1%}."
    return Finding("sweep", "Latent space", statement, control)


def _trait(trait: Trait, sweep: SweepResult) -> Finding:
    best = trait.best.iloc[0]
    genes = sweep.leading_genes(np.array([best["feature"]]), 3)[0]
    statement = f"The feature that best tells {trait.names[0]} from {trait.names[1]} is led by {genes}."
    if trait.threshold is None:
        return Finding("trait", "Trait", statement, CIRCULAR, trait.verdict)
    control = (
        f"Its |t| is {abs(best['t']):.1f}; the same search on shuffled labels reaches {trait.threshold:.1f}."
    )
    return Finding("trait", "Trait", statement, _with_conditions(control, trait.adjustment), trait.verdict)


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
    )


def _supersets(model: SupersetResult) -> Finding:
    left = {name: 1 - model.error(name) / model.error("gene_means") for name in ("supersets", "pca")}
    statement = (
        f"{len(model.alive)} supersets explain {left['supersets']:.0%} of the variance of held-out samples."
    )
    components = model.errors["dimensions"][model.errors["model"] == "pca"].iloc[0]
    control = f"Gene means explain 0%, and {components} principal components {left['pca']:.0%}."
    return Finding("supersets", "Supersets", statement, control)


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
    return Finding("outliers", "Outliers", statement, control)


def _agreement(agreement: Agreement) -> Finding:
    overall = agreement.chance.iloc[-1]
    statement = f"Different methods found the same programme in {counted(int(overall['matches']), 'pair')}."
    control = (
        f"Random mixtures of the same features make {overall['by_chance']:.1f} (p = "
        f"{overall['p_value']:.2g})."
    )
    return Finding("agreement", "Agreement", statement, control, Verdict.of(overall["p_value"]))
