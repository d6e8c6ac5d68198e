"""From a cohort to its programmes: those found in it or, where it is too small for that, known ones."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import naming
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.genes.phrases import in_words
from exprism.analysis.genes.sets import (
    SMALLEST_SET,
    Collection,
    collection,
    collection_title,
    set_names,
    some_sets,
)
from exprism.analysis.genes.vocabulary import cell_markers
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import discovery
from exprism.analysis.programmes.result import Programmes
from exprism.analysis.programmes.settings import KnownSettings, ProgrammeSettings
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.util.wording import counted

FEWEST_PATIENTS, FEWEST_GENES = 40, 200
"""For discovery."""
MOST_KNOWN = 100
USUAL_KNOWN = "Hallmark sets and cell types"
_LEAST_EXPRESSED = 0.5
"""The share of a shipped set's genes, without which its score would not mean what its name says."""
_MARKERS, _LEAST_CELL_COHERENCE = 30, 0.25
"""The markers of a cell type that is absent are still read, but do not go together."""
_SCORE = "A sample’s score was the {mean} of its genes’ z-scores, scaled to a standard deviation of 1."


def fit(cohort: Cohort, settings: ProgrammeSettings, progress: Progress = silent) -> Programmes:
    rows, logs = _varying(cohort)
    patients = patient_codes(cohort.samples)
    if len(set(patients)) < FEWEST_PATIENTS or len(rows) < FEWEST_GENES:
        sets = some_sets(set_names("hallmark"), ["hallmark"])
        sets |= {name: genes[:_MARKERS] for name, genes in cell_markers().items()}
        return _known(cohort, rows, logs, Collection.of_human(sets.items()), "", USUAL_KNOWN)
    searched = np.sort(np.argsort(-logs.std(axis=1), kind="stable")[: settings.genes])
    rows, logs = rows[searched], logs[searched]
    found = discovery.discover(logs, patients, settings.seed, progress)
    about = naming.names_of(list(discovery.leading(found.weights)), cohort.genes.iloc[rows])
    methods = f"{discovery.methods(len(rows), len(set(patients)))} {naming.METHODS} "
    methods += _SCORE.format(mean="weighted mean")
    about = about.assign(stability=found.stability, coherence=found.coherence)
    return _assembled(cohort, rows, logs, sparse.csr_array(found.weights), about, "", methods)


def score_known(
    parent: Programmes,
    cohort: Cohort,
    settings: KnownSettings,
    progress: Progress,
    collections: Callable[[str], Collection] = collection,
) -> Programmes:
    title = collection_title(settings.sets)
    return _known(cohort, *_varying(cohort), collections(settings.sets), settings.sets, title)


def score_sets(cohort: Cohort, sets: Collection, title: str) -> Programmes:
    return _known(cohort, *_varying(cohort), sets, "", title)


def _varying(cohort: Cohort) -> tuple[Array, Array]:
    logs = complete_logs(cohort, rows := usable_rows(cohort))
    varies = logs.std(axis=1) > 1e-4
    return rows[varies], logs if varies.all() else logs[varies]


def _known(
    cohort: Cohort, rows: Array, logs: Array, sets: Collection, short_name: str, title: str
) -> Programmes:
    """The `MOST_KNOWN` sets whose genes go together best."""
    sets.require_overlap(cohort.genes.iloc[rows])
    membership = sets.over(pd.Index(sets.symbols_of(cohort.genes.iloc[rows]))).astype(np.float32)
    membership.eliminate_zeros()
    sizes, whole, shipped = membership.sum(axis=1), sets.membership.sum(axis=1), sets.genes is None
    enough = np.flatnonzero(sizes >= np.maximum(SMALLEST_SET, _LEAST_EXPRESSED * whole * shipped))
    coherence = discovery.mean_correlation(membership, logs)
    is_cell = sets.names.isin(list(cell_markers())) & shipped
    if not len(enough := enough[~is_cell[enough] | (coherence[enough] >= _LEAST_CELL_COHERENCE)]):
        raise Refusal(
            f"None of these gene sets has enough genes that vary in this cohort. It takes {SMALLEST_SET}"
            f"{f', and {_LEAST_EXPRESSED:.0%} of a shipped set' * shipped}."
        )
    kept = enough[np.argsort(-coherence[enough], kind="stable")[:MOST_KNOWN]]
    about = {
        "name": [
            in_words(name, short_name) if shipped and name.isupper() else name for name in sets.names[kept]
        ],
        "kind": "known set",
        "evidence": [
            f"{sizes[i]:,.0f} of the {whole[i]:,} genes of {sets.names[i]} vary here." for i in kept
        ],
        "stability": np.nan,
        "coherence": coherence[kept],
    }
    chosen = f", the {len(kept)} of {len(enough):,} with the highest mean correlation between their genes"
    methods = (
        f"{counted(len(kept), 'known gene set')} ({title}) were scored{chosen * (len(kept) < len(enough))}. "
        + _SCORE.format(mean="mean")
    )
    return _assembled(cohort, rows, logs, membership[kept], pd.DataFrame(about), title, methods)


def _by_added_variance(scores: Array, covariances: Array, named: Array) -> Array:
    """The named ones first, by forward selection: by their own variance, the first few would all be stroma.

    `scores` are of unit length, and `covariances` are their products with the genes.
    """
    order = list[int]()
    for _ in scores:
        left = np.maximum(np.square(scores).sum(axis=1), 1e-9)
        gains = np.square(covariances).sum(axis=1) / left
        gains[order] = -1
        if len(order) < named.sum():
            gains[~named] = -1
        order.append(best := int(gains.argmax()))
        shared = (scores @ scores[best] / left[best])[:, None]
        scores, covariances = scores - shared * scores[best], covariances - shared * covariances[best]
    return np.array(order, int)


def _assembled(
    cohort: Cohort,
    rows: Array,
    logs: Array,
    weights: sparse.csr_array,
    about: pd.DataFrame,
    known: str,
    methods: str,
) -> Programmes:
    """Given programmes x genes. Those that were found are put in order of the variance that they add."""
    units, variances = unit_rows(logs), logs.var(axis=1, ddof=1, dtype=np.float64)
    mean_z = (weights @ units) * np.sqrt(cohort.n_samples - 1) / weights.sum(axis=1)[:, None]
    spread, r = np.maximum(mean_z.std(axis=1, ddof=1), 1e-6), unit_rows(mean_z).astype(np.float32) @ units.T
    about = about.assign(given_name=about["name"], variance=r**2 @ variances / variances.sum(), spread=spread)
    order = (
        np.arange(len(about))
        if known
        else _by_added_variance(unit_rows(mean_z), r * np.sqrt(variances), (about["kind"] != "").to_numpy())
    )
    entries = weights[order].tocoo()
    used, row = np.unique(entries.col, return_inverse=True)
    own = {
        "position": entries.row,
        "row": row,
        "weight": entries.data,
        "r": r[order[entries.row], entries.col],
    }
    background = cohort.genes.iloc[rows][IDENTITY].reset_index(drop=True)
    levels = {"mean": logs[used].mean(axis=1, dtype=np.float64), "sd": np.sqrt(variances[used])}
    return Programmes(
        genes=background.iloc[used].assign(**levels).reset_index(drop=True),
        members=pd.DataFrame(own).sort_values(
            ["position", "weight", "r"], ascending=[True, False, False], ignore_index=True
        ),
        programmes=about.iloc[order]
        .reset_index(drop=True)
        .assign(programme=pd.Series([f"P{i + 1}" for i in range(len(order))], dtype=object)),
        samples=tuple(cohort.samples.index),
        scores=(mean_z / spread[:, None])[order],
        background=background,
        known=known,
        methods=methods,
        preprocessing=described(cohort),
    )
