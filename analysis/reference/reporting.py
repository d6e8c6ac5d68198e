"""Setting new samples against a reference. What cannot be trusted is withheld, with the reason."""

from collections.abc import Callable, Sequence
from importlib.metadata import version

import numpy as np
import pandas as pd

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.specimens import specimens
from exprism.analysis.core.stored import Array
from exprism.analysis.core.units import Units
from exprism.analysis.core.verdict import NOT_COMPARABLE, UNUSUAL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import sex
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.method import Progress, silent
from exprism.analysis.outliers import CANDIDATES, answer
from exprism.analysis.readers import Reading
from exprism.analysis.reference.frozen import Reference
from exprism.analysis.reference.report import SampleReport
from exprism.analysis.som import Projection, group_portraits, portrait_correlations, project
from exprism.analysis.som.images import shared_limit
from exprism.analysis.stats.extremes import described_supersets, extremes
from exprism.analysis.sweep.transfer import transfer

NEAREST = 5
MOST_CLOUD = 800
_REJECTED = "Withheld, as the sample is not comparable to the reference."
_OTHER_SCALE = "Withheld, as the sample’s units or overall level differ from the reference’s."
_OTHER_TISSUE = "Withheld, as the sample may be of another tissue than the signature was tested on."
_CALLS = ["gene", "count", "expected", "fold_change", "fdr"]
_EXTREMES = ["name", "about", "z", "usual"]


def report(
    reference: Reference,
    reading: Reading,
    candidates: Sequence[str] = (),
    projection: Projection | None = None,
    progress: Progress = silent,
) -> SampleReport:
    """`projection` is of these samples on the reference's map, if one was made with other options."""
    batch, som = reading.cohort, reference.som
    progress(0.1, "Drawing the portrait")
    projection = projection or project(som, batch, classifier=reference.classifier)
    kept = ["sample", "verdict", "reason", "predicted", "probability", "genes_measured", "active_spots"]
    samples = projection.samples[kept].copy()
    on_scale = reference.levels.fit(batch) & (batch.units == som.units)
    rejected = (samples["verdict"] == NOT_COMPARABLE).to_numpy()
    withheld = np.select([rejected, ~on_scale], [_REJECTED, _OTHER_SCALE], "")
    no_risk = np.where(rejected | projection.classifiable, withheld, _OTHER_TISSUE)

    progress(0.4, "Searching for aberrant genes")
    samples["sex"] = _sex(reference, batch, on_scale)
    samples["searched"], samples["calls_note"], calls, answers, notes = _aberrant(
        reference, batch, candidates
    )
    progress(0.7, "Scoring latent features and supersets")
    samples["features_note"], features, (samples["x"], samples["y"]) = _latent(reference, batch, withheld)
    samples["supersets_note"], supersets = _supersets(reference, batch, rejected)
    samples["risk"], samples["risk_percentile"], samples["risk_note"] = _risk(
        reference, batch, no_risk, samples["predicted"]
    )

    groups = reference.clinical.groups.iloc[:, 0] if reference.clinical and reference.classifier else None
    latent = reference.latent
    return SampleReport(
        reference=reference.label,
        receipt=reading.receipt,
        samples=samples,
        metagenes=projection.metagenes,
        limit=shared_limit(som.metagenes),
        group_portraits=pd.DataFrame()
        if groups is None
        else group_portraits(som.metagenes, pd.Categorical(groups)),
        nearest=_nearest(portrait_correlations(projection.metagenes, som.metagenes), groups),
        calls=calls,
        candidates=answers,
        features=features,
        supersets=supersets,
        cloud=latent.model.scores[:2, :: len(som.samples) // MOST_CLOUD + 1] if latent else np.zeros((2, 0)),
        cloud_axes=tuple(latent.features["about"].head(2)) if latent else (),
        classifier=projection.classifier,
        risk_evidence=reference.risk.evidence if reference.risk else "",
        notes=(*projection.notes, *notes),
        methods=_methods(reference, projection, samples),
        software=f"Exprism {version('exprism')}",
    )


def _methods(reference: Reference, projection: Projection, samples: pd.DataFrame) -> tuple[str, ...]:
    """Only of the models that gave some sample a result."""
    paragraphs = [model.methods_paragraph() for model in (reference, reference.som, projection)]
    frozen = "New samples were scored without refitting."
    if reference.outliers and samples["searched"].any():
        paragraphs.append(f"{reference.outliers.methods_paragraph()} {frozen}")
    if reference.supersets and (samples["supersets_note"] == "").any():
        paragraphs.append(f"{reference.supersets.methods_paragraph()} {frozen}")
    if reference.latent and (samples["features_note"] == "").any():
        paragraphs.append(
            f"{reference.latent.methods} Its model {reference.latent.model.spec.title} was used. {frozen}"
        )
    if reference.risk and (samples["risk"] != "").any():
        paragraphs.append(
            f"{reference.risk.evidence} It was then fitted to all patients, and a new sample that scored "
            "above their median was called high risk."
        )
    return tuple(paragraphs)


def _by_sample(positions: Array, columns: list[str], table_of: Callable[[int], pd.DataFrame]) -> pd.DataFrame:
    tables = [table[columns].assign(position=i) for i in positions if len(table := table_of(i))]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*columns, "position"])


def _nearest(r: Array, groups: pd.Series | None) -> pd.DataFrame:
    names = np.full(r.shape[1], "") if groups is None else groups.fillna("").to_numpy()
    return _by_sample(
        np.arange(len(r)),
        ["r", "group"],
        lambda i: pd.DataFrame({"r": r[i], "group": names}).nlargest(NEAREST, "r"),
    )


def _sex(reference: Reference, batch: Cohort, on_scale: Array) -> list[str]:
    logs, counts = reference.scale.factors(batch).logs(batch.values), batch.units is Units.COUNTS
    limits = None if counts else reference.levels.sex_limits
    markers = sex.sex_markers(batch.genes, logs, batch.units, limits).assign(sample=batch.samples.index)
    if not counts:
        markers.loc[~on_scale, ["xist_on", "y_genes_on"]] = np.nan
    return sex.in_words(markers, batch.samples)


def _aberrant(
    reference: Reference, batch: Cohort, names: Sequence[str]
) -> tuple[Array, Array, pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    columns = [*_CALLS, "answer", "reason", "fall", "rise"]
    try:
        if not (caller := reference.outliers):
            raise Refusal("This reference has no outlier caller, which takes a cohort of read counts.")
        found = caller.apply(batch)
    except Refusal as refusal:
        # Its words can name a sample, and so belong only in the report of a single one.
        why = (
            str(refusal)
            if batch.n_samples == 1 or not reference.outliers
            else "Finding outliers needs raw read counts."
        )
        none = (pd.DataFrame(columns=[*each, "position"]) for each in (_CALLS, columns))
        return np.zeros(batch.n_samples, bool), np.full(batch.n_samples, why), next(none), next(none), ()
    verdicts = found.samples["verdict"].to_numpy()
    scored, calls = np.flatnonzero(verdicts != NOT_COMPARABLE), found.calls.assign(gene=labels(found.calls))
    listed = CANDIDATES.run(caller, batch, CANDIDATES.settings.parse({"names": names}), silent)

    def answers(position: int) -> pd.DataFrame:
        table = answer(caller, found, position, found.counts[:, position], listed)
        return table.assign(gene=table["symbol"].where(table["symbol"] != "", table["name"]))

    prefixes = np.select([verdicts == NOT_COMPARABLE, verdicts == UNUSUAL], ["Withheld. ", "Take care. "], "")
    return (
        verdicts != NOT_COMPARABLE,
        np.where(prefixes != "", prefixes.astype(object) + found.samples["reason"].to_numpy(), ""),
        _by_sample(scored, _CALLS, lambda i: calls[calls.index.get_level_values("column") == i]),
        _by_sample(scored if names else scored[:0], columns, answers),
        found.notes,
    )


def _latent(reference: Reference, batch: Cohort, withheld: Array) -> tuple[Array, pd.DataFrame, Array]:
    place = np.full((2, batch.n_samples), np.nan)
    try:
        if not (latent := reference.latent):
            raise Refusal("This reference has no latent model.")
        scores = transfer(latent.model, latent.design, reference.som.units, batch, standardise=False).scores
    except Refusal as refusal:
        return np.full(batch.n_samples, str(refusal)), pd.DataFrame(columns=[*_EXTREMES, "position"]), place
    shown = np.flatnonzero(withheld == "")
    place[: len(scores[:2]), shown] = scores[:2, shown]
    table = _by_sample(
        shown, _EXTREMES, lambda i: extremes(scores[:, i], latent.model.scores, latent.features)
    )
    return withheld, table, place


def _supersets(reference: Reference, batch: Cohort, rejected: Array) -> tuple[Array, pd.DataFrame]:
    try:
        if not (model := reference.supersets):
            raise Refusal("This reference has no supersets.")
        scored = model.apply(batch)
    except Refusal as refusal:
        return np.full(batch.n_samples, str(refusal)), pd.DataFrame(columns=[*_EXTREMES, "position"])
    unfit = (scored.samples["verdict"] == NOT_COMPARABLE).to_numpy()
    notes = np.select([rejected, unfit], [_REJECTED, "Withheld. " + scored.samples["reason"].to_numpy()], "")
    own, theirs, about = scored.scores[model.alive], model.scores[model.alive], described_supersets(model)
    return notes, _by_sample(
        np.flatnonzero(notes == ""), _EXTREMES, lambda i: extremes(own[:, i], theirs, about)
    )


def _risk(
    reference: Reference, batch: Cohort, withheld: Array, predicted: pd.Series
) -> tuple[Array, Array, Array]:
    if not (risk := reference.risk):
        why = "No survival signature passed the test on held-out patients, so no risk group is given."
        why = why if reference.clinical else "This reference came without its clinical fields."
        return np.full(batch.n_samples, ""), np.full(batch.n_samples, np.nan), np.full(batch.n_samples, why)
    percentiles = risk.percentiles(batch, reference.scale)
    other_kind = (
        specimens(batch.samples)["normal"].to_numpy() | ~predicted.isin(["", *risk.groups]).to_numpy()
    )
    notes = np.select(
        [withheld != "", other_kind, np.isnan(percentiles)],
        [
            withheld,
            "Withheld, as the signature was not tested on samples of this kind.",
            "Withheld, as a gene of the signature was not measured.",
        ],
        "",
    )
    percentiles[notes != ""] = np.nan
    return np.select([percentiles > 0.5, percentiles <= 0.5], ["high", "low"], ""), percentiles, notes
