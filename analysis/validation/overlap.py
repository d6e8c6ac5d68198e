"""Samples that two cohorts share, under any name and on any platform."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.specimens import patient_codes, specimens
from exprism.analysis.genes.identifiers import match
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.som import SomResult
from exprism.analysis.som.lattice import sum_by
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.util.cache import remembered

SAME_EXPRESSION, SAME_PATIENT = "same expression", "same patient"
LEAST_R, LEAST_LEAD = 0.3, 0.25
_GENES, _FEWEST_FEATURES = 4000, 100
_NEIGHBOUR, _MOST_COMPONENTS, _MOST_PROBES = 3, 30, 500
_ACCESSION = re.compile(r"(?i)TCGA-|TARGET-|GTEX-|GSM\d|[SED]R[RSX]\d{5}|SAM[NED]A?\d|(NA|HG|GM)\d{5}")
"""Names that mean one person wherever they appear, as “S1” does not."""
METHODS = (
    "Patients who were also in an earlier cohort were left out. They were recognised by their identifiers, "
    "or by a sample whose expression, less both cohorts’ main principal components, matched one there far "
    "better than any other."
)


def shared(som: SomResult, known: Cohort | None, new: Cohort) -> Array:
    """For each new sample, how it is known to be of a patient of the other cohort, or "".

    With no cohort `known`, that is the map's own, which keeps its samples' metagenes but not their names.
    """
    return _evidence(likeness(*(_genes(som, known, new) if known else _nodes(som, new))), known, new)


def picked_among(sources: Iterable[Cohort], cohort: Cohort) -> bool:
    """Whether genes that the results of these `sources` chose have already seen any of its patients."""
    return any(_share_patients(source, cohort) for source in sources)


@remembered
def _share_patients(known: Cohort, new: Cohort) -> bool:
    """As a cohort does with itself, a part of it, or a corrected copy. No map is needed."""
    if known.expression_hash == new.expression_hash:
        return True
    ours = usable_rows(known)
    theirs = match(known.genes, new.genes)[ours]
    both = np.flatnonzero(np.isin(theirs, usable_rows(new)))
    both = both[evenly_spaced(len(both), _GENES)] if len(both) else both
    r = likeness(complete_logs(known, ours[both]), complete_logs(new, theirs[both]))
    return bool((_evidence(r, known, new) != "").any())


def _evidence(r: Array, known: Cohort | None, new: Cohort) -> Array:
    alike, patients = _matched(r), patient_codes(new.samples)
    named = _namesakes(known.samples, new.samples, r) if known else False
    same_patient = np.isin(patients, patients[alike | named])
    return np.select([alike, same_patient], [SAME_EXPRESSION, SAME_PATIENT], "")


def _genes(som: SomResult, *cohorts: Cohort) -> list[Array]:
    rows = [match(som.genes, each.genes) for each in cohorts]
    usable = np.all(
        [np.isin(own, usable_rows(each)) for own, each in zip(rows, cohorts, strict=True)], axis=0
    )
    by_variance = np.argsort(-som.variation.variances, kind="stable")
    chosen = by_variance[usable[by_variance]][:_GENES]
    return [complete_logs(each, own[chosen]) for own, each in zip(rows, cohorts, strict=True)]


def _nodes(som: SomResult, cohort: Cohort) -> list[Array]:
    rows, nodes = match(som.genes, cohort.genes), som.genes["node"].to_numpy()
    found = np.flatnonzero(np.isin(rows, usable_rows(cohort)))
    sums = np.zeros((som.grid**2, cohort.n_samples), np.float32)
    for block in np.array_split(found, len(found) * cohort.n_samples // 4_000_000 + 1):
        sums += sum_by(nodes[block], complete_logs(cohort, rows[block]), som.grid**2)
    return [som.sums[np.unique(nodes[found])], sums[np.unique(nodes[found])]]


def likeness(known: Array, new: Array) -> Array:
    """New x known samples, from features x samples: the correlation of what is each one's own.

    What goes with a subtype or a tissue is taken out, and square roots keep a few genes from deciding.
    """
    if len(known) < _FEWEST_FEATURES:
        return np.zeros((new.shape[1], known.shape[1]), np.float32)
    # At equal lengths, an odd sample cannot make a component of its own, and go out with that.
    sides = [unit_rows(unit_rows(np.asarray(each, np.float32)).T).T for each in (known, new)]
    most = min(_MOST_COMPONENTS, len(known) // 20)
    axes = np.linalg.qr(np.hstack([_main_axes(each, most) for each in sides]))[0]
    rests = (each - axes @ (axes.T @ each) for each in sides)
    known, new = (unit_rows((np.sign(rest) * np.sqrt(np.abs(rest))).T) for rest in rests)
    return np.asarray(new @ known.T)


def _main_axes(centred: Array, most: int) -> Array:
    probes = centred[:, evenly_spaced(centred.shape[1], _MOST_PROBES)]
    return np.asarray(
        probes @ np.linalg.eigh(probes.T @ probes)[1][:, ::-1][:, : min(probes.shape[1] // 5, most)]
    )


def _matched(r: Array) -> Array:
    """A match must stand out from both sides. The nearest few may be replicates themselves."""

    def beyond_nearest(rows: Array) -> Array:
        place = -min(_NEIGHBOUR + 1, rows.shape[1])
        return np.array([np.partition(row, place)[place] for row in rows])

    own, others = r.max(axis=1), np.maximum(beyond_nearest(r), beyond_nearest(r.T)[r.argmax(axis=1)])
    return np.asarray((own >= LEAST_R) & (own - others >= LEAST_LEAD))


def _namesakes(known: pd.DataFrame, new: pd.DataFrame, r: Array) -> Array:
    """Those with a sample's or patient's name of the other cohort, unless that is a coincidence."""
    found = np.zeros(len(new), bool)
    for theirs, ours in zip(_names(known), _names(new), strict=True):
        pairs = ours.reset_index().dropna().merge(theirs.reset_index().dropna(), on="name")
        rows, columns = pairs["index_x"].to_numpy(), pairs["index_y"].to_numpy()
        found[rows[[bool(_ACCESSION.match(name)) for name in pairs["name"]]]] = True
        # Two numberings of the same people show in that namesakes are each other's nearest.
        nearest = pd.Series(r.argmax(axis=1)[rows] == columns).groupby(pairs["name"]).any()
        found[rows] |= nearest.sum() >= max(3, len(nearest) / 3)
    return found


def _names(samples: pd.DataFrame) -> list[pd.Series]:
    kinds = samples.index.astype(str), specimens(samples)["patient"].to_numpy()
    return [pd.Series(names, dtype=object, name="name") for names in kinds]
