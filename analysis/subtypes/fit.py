"""Finding subtypes: who takes part, their principal components, the consensus and its test."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes, patient_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.method import Method, Progress, silent
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import complete_logs, complete_values
from exprism.analysis.preprocess.flaws import empty_samples
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.preprocess.nuisances import sex_linked, suspects
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.subtypes.choosing import DEEP_VALLEY, cohesion, objections, suggested_k, valleys
from exprism.analysis.subtypes.confounders import followed
from exprism.analysis.subtypes.consensus import consensus, resampled
from exprism.analysis.subtypes.independence import (
    FEWEST_SAMPLES,
    outlying,
    resequenced,
    smallest_subtype,
    unit_codes,
)
from exprism.analysis.subtypes.markers import markers
from exprism.analysis.subtypes.null import against_one_cloud
from exprism.analysis.subtypes.partition import distances, silhouettes
from exprism.analysis.subtypes.result import CLUSTERED, FLAWED, OUTLIER, REPLICATE, SURPLUS, Subtypes
from exprism.analysis.subtypes.settings import FEWEST_GENES, MOST_SUBTYPES, SubtypeSettings

COMPONENTS = 30
MOST_CLUSTERED = 1000
"""The work grows with the square of this. Further samples are only assigned."""
MOST_SHOWN = 300
"""In the consensus matrix."""
_MOST_GAPS = 0.3
_BLOCK = 2000


class _Participants(NamedTuple):
    roles: Array
    units: Array
    independent: int


def _logs(cohort: Cohort, rows: Array, columns: Array) -> Array:
    """A few genes at a time, so that a large cohort is never copied whole."""
    blocks = np.array_split(rows, len(rows) // _BLOCK + 1)
    return np.vstack([complete_logs(cohort, block)[:, columns] for block in blocks])


def _most_variable(logs: Array, most: int) -> Array:
    variance = logs.var(axis=1) if logs.size else np.zeros(0)
    if (variance > 1e-10).sum() < FEWEST_GENES:
        raise Refusal(f"Subtypes need at least {FEWEST_GENES} genes that are expressed and vary.")
    return np.argsort(-variance, kind="stable")[: min(most, (variance > 1e-10).sum())]


def _participants(cohort: Cohort, rows: Array, genes: int, rng: np.random.Generator) -> _Participants:
    gaps = np.isnan(cohort.values[rows[evenly_spaced(len(rows), _BLOCK)]]).mean(axis=0)
    sound = np.flatnonzero(~empty_samples(cohort) & (gaps <= np.median(gaps) + _MOST_GAPS))
    if len(sound) < FEWEST_SAMPLES:
        raise Refusal(f"Subtypes need at least {FEWEST_SAMPLES} samples that are not empty or full of gaps.")
    pool = rng.permutation(sound)[:MOST_CLUSTERED]
    variable = rows[_most_variable(_logs(cohort, rows, pool), genes)]
    logs = complete_logs(cohort, variable).T
    lanes = cohort.units is Units.COUNTS and resequenced(complete_values(cohort, variable)[:, pool].T)
    units = cohort.n_samples + np.arange(cohort.n_samples)
    units[pool] = unit_codes(logs[pool], patient_codes(cohort.samples)[pool], lanes)
    chosen = pool[np.unique(units[pool], return_index=True)[1]]
    roles = np.full(cohort.n_samples, FLAWED, object)
    roles[sound], roles[pool], roles[chosen] = SURPLUS, REPLICATE, CLUSTERED
    if len(chosen) >= FEWEST_SAMPLES:
        roles[outlying(logs, units, chosen) & (roles != FLAWED)] = OUTLIER
    if (independent := int((roles == CLUSTERED).sum())) < FEWEST_SAMPLES:
        # Nothing can be tested, but a chosen k should still divide the samples.
        roles[pool], units = CLUSTERED, np.arange(cohort.n_samples)
    return _Participants(roles, units, independent)


def fit(cohort: Cohort, settings: SubtypeSettings, progress: Progress = silent) -> Subtypes:
    """Every k is solved, so that a page can show any of them at once."""
    progress(0.02, "Looking for replicates and outliers")
    rng, rows = np.random.default_rng(settings.seed), usable_rows(cohort)
    rows = rows[~sex_linked(cohort.genes.iloc[rows])]
    if len(rows) < FEWEST_GENES:
        raise Refusal(f"Subtypes need at least {FEWEST_GENES} genes that are expressed and vary.")
    roles, units, independent = _participants(cohort, rows, settings.genes, rng)
    core = np.flatnonzero(roles == CLUSTERED)
    most, smallest = min(MOST_SUBTYPES, len(core) // 2), smallest_subtype(len(core))

    progress(0.15, "Finding principal components")
    logs = _logs(cohort, rows, core)
    variable = _most_variable(logs, settings.genes)
    centred = complete_logs(cohort, rows[variable]) - logs[variable].mean(axis=1, keepdims=True)
    axes, singular, _ = principal_components(centred[:, core], COMPONENTS, settings.seed)
    points = np.ascontiguousarray(centred.T @ axes)

    progress(0.25, "Clustering resamples")
    votes, held_out = resampled(points, units, core, most, smallest, rng)
    found = {k: consensus(votes[k - 2], held_out, core, k) for k in range(2, most + 1)}
    found = {k: each for k, each in found.items() if len(np.unique(each.labels[core])) == k}
    if settings.k > 1 and settings.k not in found:
        raise Refusal(
            f"These samples cannot be divided into {settings.k} subtypes. Choose {max(found, default=1)} or "
            "fewer."
        )
    apart = distances(points, points[core])
    labels = {k: each.labels[core] for k, each in found.items()}
    depths = {k: valleys(points[core], own, k) for k, own in labels.items()}

    progress(0.6, "Clustering Gaussian null samples")
    by_k = pd.DataFrame(
        {
            "stability": [each.stability for each in found.values()],
            "smallest": [np.bincount(own).min() for own in labels.values()],
            "cohesion": [cohesion(points[core], own, k) for k, own in labels.items()],
            "valley": [each.max(axis=1).min() for each in depths.values()],
        },
        pd.Index(list(found), name="k"),
    )
    by_k = by_k.join(against_one_cloud(points[core], min(most, independent // smallest), smallest, rng))
    by_k["objection"] = objections(by_k, smallest)

    progress(0.9, "Finding marker genes")
    marking = markers(logs, labels)
    marking["row"] = rows[marking["row"]]
    identity = cohort.genes[IDENTITY].iloc[marking["row"]].reset_index(drop=True)
    doubts = suspects(cohort).iloc[core]
    shown = core[evenly_spaced(len(core), MOST_SHOWN)]
    return Subtypes(
        settings=settings,
        suggested=suggested_k(by_k),
        by_k=by_k,
        samples=pd.DataFrame({"sample": cohort.samples.index, "role": roles}),
        independent=independent,
        labels=np.array([each.labels for each in found.values()]),
        confidences=np.array([each.confidence for each in found.values()]),
        silhouettes=np.array([silhouettes(apart, each.labels, core, k) for k, each in found.items()]),
        shown=shown,
        votes=np.array([each.votes[:, shown] for each in found.values()]),
        components=points,
        variance_shares=singular**2 / np.square(centred[:, core], dtype=float).sum(),
        n_genes=len(variable),
        all_markers=identity.join(marking),
        all_confounders={k: dict(followed(doubts, own, k)) for k, own in labels.items()},
        all_unbroken={k: np.argwhere(np.triu(each > DEEP_VALLEY)).tolist() for k, each in depths.items()},
        preprocessing=described(cohort),
    )


def _variables(samples: pd.DataFrame, settings: SubtypeSettings) -> list[str]:
    sex = [name for name in samples if name.lower() in ("sex", "gender")]
    return [*patient_variables(samples), *filter(None, [role(samples, "batch")]), *sex]


SUBTYPES = Method(
    name="subtypes",
    title="Subtypes",
    version=1,
    settings=SubtypeSettings,
    result=Subtypes,
    fit=fit,
    suits="cohorts",
    if_corrected="use",
    check=lambda cohort: cohort.require("Finding subtypes", FEWEST_SAMPLES, FEWEST_GENES),
    seconds=lambda cohort, settings: (
        2 + min(cohort.n_samples, MOST_CLUSTERED) / 100 + cohort.values.size / 2e7
    ),
    variables=_variables,
)
