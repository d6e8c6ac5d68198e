"""From the user's choices and the study's design to the samples that are used and their design matrix."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.contrast import FEWEST_PATIENTS
from exprism.analysis.core.replicates import Replicates
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes, specimens
from exprism.analysis.core.strata import Adjustment, crossed, strata_levels, stratify
from exprism.analysis.differential.hypothesis import Column, Hypothesis, Values, answerable, hypothesis_of
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.matrix import Matrix, beside, design_matrix, residuals
from exprism.analysis.differential.pairing import Kept, pair
from exprism.analysis.differential.question import Question
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted

UNPAIRED, UNLABELLED = "unpaired", "unlabelled"


@dataclass(frozen=True, eq=False)
class Plan:
    question: Question
    units: Replicates
    compared: Array
    """Flags the units that the tested coefficients are about. The others inform only the variance."""
    cells: pd.Categorical
    """Each compared unit's combination of groups, by its `marked` name. A slope has none."""
    matrix: Matrix
    """A row for each unit."""
    adjustment: Adjustment
    accounting: str
    """Says what became of every sample, with groups' names `marked`."""

    @property
    def design(self) -> Design:
        return self.matrix.design

    @property
    def compared_samples(self) -> Array:
        """Their positions in the cohort."""
        return np.asarray(self.units.positions[self.compared[self.units.unit]])


def make_plan(samples: pd.DataFrame, settings: DifferentialSettings, apart: str = "") -> Plan:
    """The user's covariates must all be fitted. A declared batch or stratum that cannot be is named.

    The samples of other groups are fitted too, unless `apart` gives the reason for leaving them out.
    """
    hypothesis = hypothesis_of(samples, settings)
    if apart:
        reasons = hypothesis.reasons | {apart: int(hypothesis.others.sum())}
        hypothesis = replace(hypothesis, others=np.zeros_like(hypothesis.others), reasons=reasons)
    units, by_sample = _units(samples, hypothesis)
    first = units.first_samples
    answerable(hypothesis, first, str(Kept(units, hypothesis.reasons)))
    named = {settings.by, hypothesis.within.variable, settings.interaction}
    levels = {_people(samples): patient_codes(samples)} if by_sample else {}
    levels = {
        name: units.levels(codes)
        for name, codes in (levels | strata_levels(samples)).items()
        if name not in named
    }
    fixed, tested = hypothesis.columns(first)
    plain = beside(np.ones(len(first)), fixed + _other_groups(hypothesis, first))
    possible = stratify(levels, residuals(plain, np.column_stack([each.values for each in tested])))[1]
    plan = _plan(samples, hypothesis, units, ())
    for name in possible.within:
        with suppress(Refusal):
            plan = _plan(samples, hypothesis, units, (*plan.adjustment.within, name))
    unfitted = [name for name in possible.within if name not in plan.adjustment.within]
    adjustment = replace(plan.adjustment, confounded=(*possible.confounded, *unfitted), by_sample=by_sample)
    return replace(plan, adjustment=adjustment)


def adjustments(settings: DifferentialSettings, adjustment: Adjustment) -> str:
    """All that a test allows for, as sentences."""
    names = dict.fromkeys([*settings.covariates, *adjustment.within])
    adjusted = f"Adjusted for {', '.join(names)}." if names else ""
    return f"{adjusted} {replace(adjustment, within=())}".strip()


def _people(samples: pd.DataFrame) -> str:
    return role(samples, "patient") or "patient"


def _units(samples: pd.DataFrame, hypothesis: Hypothesis) -> tuple[Replicates, bool]:
    """And whether samples stand as the replicates, because a group comes from one patient."""
    positions = np.flatnonzero(hypothesis.compared | hypothesis.others)
    patients, inside = patient_codes(samples)[positions], hypothesis.compared[positions]
    unit = crossed(patients, hypothesis.kinds[positions]) if len(positions) else positions
    people = pd.Series(patients[inside]).groupby(hypothesis.cells[positions[inside]]).nunique()
    # Among several groups, one from a single patient is merely left out.
    needed = len(people) if hypothesis.settings.interaction else min(len(people), 2)
    if (people >= FEWEST_PATIENTS).sum() < needed and len(np.unique(patients[inside])) < inside.sum():
        each = np.arange(len(positions))
        return Replicates(positions, each, each), True
    return Replicates(positions, unit, patients[np.unique(unit, return_index=True)[1]]), False


def _plan(samples: pd.DataFrame, hypothesis: Hypothesis, units: Replicates, strata: tuple[str, ...]) -> Plan:
    settings, first, people = hypothesis.settings, units.first_samples, _people(samples)
    covariates = {
        name: _covariate(samples, units, name, name in strata) for name in (*settings.covariates, *strata)
    }
    kept = Kept(units, hypothesis.reasons)
    if people not in covariates and (paired := pair(hypothesis, units, kept)) is not None:
        patients = _patients(samples, units)
        covariates = {people: pd.Categorical(np.where(paired, patients, f"({UNPAIRED})"))} | covariates
    factors = {
        f"with no other sample of the same “{name}” to be compared with": values.codes
        for name, values in covariates.items()
        if isinstance(values, pd.Categorical)
    } | {"alone in a group": pd.factorize(hypothesis.cells[first])[0]}
    while True:
        kept.leave_out_the_lone(factors)
        stay = answerable(
            hypothesis, first[kept.flags], f"{kept}{' Adjust for less.' * bool(settings.covariates)}"
        )
        if stay.all():
            break
        lacking = np.isin(first, first[kept.flags][~stay])
        kept.leave_out(lacking, f"of a “{settings.interaction}” that lacks one of the groups")
    used = units.select(kept.flags)
    first = used.first_samples
    fixed, tested = hypothesis.columns(first)
    covariates = {name: values[kept.flags] for name, values in covariates.items()}
    matrix = design_matrix(fixed + _other_groups(hypothesis, first), tested, covariates, settings.covariates)
    compared = hypothesis.compared[first]
    cells = _cells(hypothesis, first)
    pairs = int((np.bincount(used.patient[compared]) > 1).sum())
    adjustment = Adjustment(strata, replicated=used.replicated, pairs=pairs)
    question = hypothesis.question(first)
    accounting = f"{_used(len(samples), used, compared, cells, question.of_two_groups)}{kept}"
    return Plan(question, used, compared, cells, matrix, adjustment, accounting)


def _other_groups(hypothesis: Hypothesis, positions: Array) -> list[Column]:
    """A column for each: its difference from the reference."""
    cells = hypothesis.cells[positions]
    reference = next(iter(_cells(hypothesis, positions).categories), "")
    others = dict.fromkeys(cells[hypothesis.others[positions]])
    return [Column(f"{cell} vs {reference}", (cells == cell).astype(float)) for cell in others]


def _cells(hypothesis: Hypothesis, positions: Array) -> pd.Categorical:
    """Of the compared units, in the order of their groups."""
    names = np.where(hypothesis.compared[positions], hypothesis.cells[positions], "")
    factors = [each for each in (hypothesis.by, hypothesis.interaction) if isinstance(each, pd.Categorical)]
    in_order = names[np.lexsort([each.codes[positions] for each in factors])] if factors else ()
    order = list(filter(None, dict.fromkeys(in_order)))
    return pd.Categorical.from_codes(pd.Index(order, dtype=object).get_indexer(names), order)


def _used(n_samples: int, units: Replicates, compared: Array, cells: pd.Categorical, versus: bool) -> str:
    sizes = [f"{size:,} {cell}" for cell, size in cells[units.unit].value_counts().items()]
    groups = " vs ".join(sizes[::-1]) if versus else "; ".join(sizes)
    others = int((~compared[units.unit]).sum())
    lent = f", and {others:,} of other groups for the variance" if others else ""
    return (
        f"{len(units.positions):,} of {counted(n_samples, 'sample')} used{': ' * bool(groups)}{groups}{lent}."
    )


def _patients(samples: pd.DataFrame, units: Replicates) -> pd.Categorical:
    """A sample whose patient is not known is its own."""
    known = specimens(samples)["patient"]
    labels = np.where(known.notna(), known, [f"(sample {name})" for name in samples.index])
    return pd.Categorical(labels[units.first_samples])


def _covariate(samples: pd.DataFrame, units: Replicates, name: str, as_groups: bool) -> Values:
    """Each unit's. Patients are groups even if numbered. A unit that spans groups has their mixture."""
    if name not in samples or name == role(samples, "patient"):
        return _patients(samples, units)
    if variables.is_measurement(samples[name]) and not as_groups:
        return units.means(samples[name].to_numpy(float))
    groups = variables.groups(samples, name)
    if len(groups.categories):
        groups = variables.reference_first(samples, name, np.arange(len(samples)))
    names = np.array([*groups.categories, f"({UNLABELLED})"], object)
    levels = units.levels(groups.codes)
    example = np.unique(levels, return_index=True)[1]
    members = [np.sort(groups.codes[units.positions[units.unit == unit]] % len(names)) for unit in example]
    labels = [" + ".join(names[own if np.ptp(own) else own[:1]]) for own in members]
    factor = pd.Categorical.from_codes(levels, labels)
    return factor.reorder_categories(
        [labels[i] for i in np.argsort([own[0] for own in members], kind="stable")]
    )
