"""The design of a batch correction: which samples inform it, what is kept, and whether that can be."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import orth

from exprism.analysis.core import Array, editing, variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.describing import groups_of_interest, is_small_experiment
from exprism.analysis.core.design import Role
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import MOST_INFLATION, crossed, level_codes, strata_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import listed

_NEGLIGIBLE = 1e-8
_MOST_FACTORS = 3
_MOST_MISSING_BY_BATCH = 0.8
"""The share of the variation in who lacks a kept value that the batch may explain."""


@dataclass(frozen=True, eq=False)
class BatchDesign:
    positions: Array
    """Of the samples that share their batch with another. The other arrays have a row for each."""
    batches: Array
    """Codes from 0. Samples without a label are a batch of their own, as they are in tests."""
    terms: dict[str, Array]
    """The columns of each kept variable, by its name in quotes."""
    interaction: Array | None
    """What the kept groupings' combinations add to those columns."""
    units: Array
    """A code for the samples of one patient that are alike in batch and in all that is kept."""

    @classmethod
    def of(cls, samples: pd.DataFrame, batch: str, keep: Sequence[str]) -> Self:
        """Refuses a batch whose effect cannot be told from that of what is to be kept."""
        _require_keepable(samples, batch, keep)
        codes = level_codes(variables.variable(samples, batch))
        # One that the sample table leaves out says nothing of any batch.
        known = (samples[batch].notna() | samples[list(keep)].notna().all(axis=1)).to_numpy()
        positions = np.flatnonzero(known & (np.bincount(codes, known)[codes] > 1))
        if len(np.unique(codes[positions])) < 2:
            raise Refusal(
                f"“{batch}” does not divide the samples into batches: it takes two, of two or more."
            )
        used = samples.iloc[positions]
        batches = level_codes(used[batch])
        measured = {name for name in keep if variables.is_measurement(samples[name])}
        terms = {}
        for name in keep:
            _require_recorded(used, batch, name)
            columns = _measure(used[name]) if name in measured else indicators(level_codes(used[name]))
            _require_apart(used, batch, columns, f"“{name}”", [] if name in measured else [name])
            terms[f"“{name}”"] = columns
        additive, interaction = joined(len(used), *terms.values()), None
        together = " and ".join(terms) + " together"
        if len(terms) > 1:
            factors = [name for name in keep if name not in measured]
            _require_apart(used, batch, additive, together, factors)
            cells = crossed(batches * 0, *(level_codes(used[name]) for name in factors))
            if np.bincount(cells).min() > 1 and (added := beyond(indicators(cells), additive)).size:
                _require_apart(used, batch, joined(len(used), additive, added), together, factors)
                interaction = added
        units = crossed(patient_codes(samples)[positions], batches, *(level_codes(used[n]) for n in keep))
        design = cls(positions, batches, terms, interaction, units)
        if np.linalg.matrix_rank(np.hstack([design.kept, design.contrasts])) >= len(used):
            raise Refusal(
                f"“{batch}” and what is kept use up all {len(used)} samples, so the batch cannot be "
                "separated from noise. Keep fewer variables."
            )
        return design

    @property
    def parts(self) -> list[Array]:
        """Each term's columns, and last any of the interaction."""
        return [*self.terms.values(), *([] if self.interaction is None else [self.interaction])]

    @property
    def kept(self) -> Array:
        return joined(len(self.batches), *self.parts)

    @property
    def contrasts(self) -> Array:
        """Coded to sum to zero, so that samples move to the mean of the batches."""
        each = indicators(self.batches)
        return np.asarray(each[:, :-1] - each[:, -1:])


def usual_keep(samples: pd.DataFrame, batch: str) -> tuple[str, ...]:
    """The main grouping, other than the batch, and a small experiment's other factors where they fit."""
    names = [name for name in keepable(samples, batch) if not variables.is_measurement(samples[name])]
    keep = names[:1]
    for name in names[1:_MOST_FACTORS] if is_small_experiment(samples) else ():
        with suppress(Refusal):
            BatchDesign.of(samples, batch, [*keep, name])
            keep.append(name)
    return tuple(keep)


def keepable(samples: pd.DataFrame, batch: str) -> list[str]:
    design = design_of(samples)
    others = {batch, *design.nuisances, *design.outcomes_and_copies}
    names = [*groups_of_interest(samples), *variables.measurements(samples)]
    return [name for name in names if name not in others and not variables.from_expression(name)]


def is_adjusted_for(samples: pd.DataFrame, batch: str) -> bool:
    return batch in (*strata_variables(samples), role(samples, "patient"))


def adjusting_for(samples: pd.DataFrame, batch: str) -> pd.DataFrame:
    """The table with a design under which tests adjust for the batch, and for all that they did before."""
    if is_adjusted_for(samples, batch):
        return samples
    roles: tuple[Role, ...] = "batch", "stratum"
    for each in roles:
        if not role(samples, each):
            return editing.set_role(samples, each, batch)
    raise Refusal(
        f"Tests must adjust for “{batch}”, but the study design already has a batch and a stratum "
        f"({listed(strata_variables(samples))}). Give “{batch}” one of those roles first."
    )


def indicators(codes: Array) -> Array:
    return np.asarray(np.eye(codes.max() + 1)[codes])


def joined(n_samples: int, *columns: Array) -> Array:
    """With an intercept."""
    return np.column_stack([np.ones(n_samples), *columns])


def beyond(columns: Array, model: Array) -> Array:
    """Orthonormal columns that span what `columns` add to `model`."""
    basis = orth(model, _NEGLIGIBLE)
    left, sizes, _ = np.linalg.svd(columns - basis @ (basis.T @ columns), full_matrices=False)
    return np.asarray(left[:, sizes > _NEGLIGIBLE])


def _measure(values: pd.Series) -> Array:
    """Samples without a value get a mean of their own."""
    standard = (values.astype(float) - values.mean()) / (values.std() or 1)
    return np.column_stack([standard.fillna(0), values.isna()]).astype(float)


def _require_keepable(samples: pd.DataFrame, batch: str, keep: Sequence[str]) -> None:
    design = design_of(samples)
    if variables.from_expression(batch):
        raise Refusal(f"“{batch}” was found in the expression data, so it is not a batch.")
    values = variables.variable(samples, batch)
    if variables.is_measurement(values) and (values.dropna() % 1 != 0).any():
        raise Refusal(f"“{batch}” holds measurements, not batches. A comparison can adjust for it instead.")
    for name in keep:
        variables.variable(samples, name)
        if name == batch:
            raise Refusal(f"“{name}” is the batch, so it cannot also be kept.")
        if name in design.outcomes_and_copies or variables.from_expression(name):
            kind = "was found in the expression data" if variables.from_expression(name) else "is an outcome"
            raise Refusal(
                f"“{name}” {kind}. Keeping it would write it into the values, so it cannot be kept."
            )


def _require_recorded(samples: pd.DataFrame, batch: str, name: str) -> None:
    """Unlabelled samples are kept as a group, which would then stand in for their batch."""
    missing, batches = samples[name].isna(), _labels(samples, [batch]).to_numpy()
    shares = missing.groupby(batches).transform("mean")
    if shares.var() > _MOST_MISSING_BY_BATCH * missing.var():
        raise Refusal(
            f"“{name}” is missing for most samples of {listed(dict.fromkeys(batches[shares > 0.5]))} and "
            f"few others, so its effect cannot be separated from that of “{batch}”. Fill it in, or do not "
            "keep it."
        )


def _require_apart(samples: pd.DataFrame, batch: str, kept: Array, what: str, factors: list[str]) -> None:
    """By the largest canonical correlation r: 1 / (1 − r²) is how much a batch shift's variance grows."""
    intercept = joined(len(samples))
    of_batch, of_kept = beyond(indicators(level_codes(samples[batch])), intercept), beyond(kept, intercept)
    if not of_kept.size:
        return
    directions, r, _ = np.linalg.svd(of_batch.T @ of_kept, full_matrices=False)
    if (1 - r[0] ** 2) * MOST_INFLATION >= 1:
        return
    variate = of_batch @ directions[:, 0]
    side = np.isclose(variate, variate[np.abs(variate).argmax()], rtol=0.2, atol=0)
    nearly = bool(1 - r[0] ** 2 > _NEGLIGIBLE)
    cause = "one almost determines the other" if nearly else "one determines the other"
    if factors:
        groups = _labels(samples, factors)[side].value_counts().index
        batches = _labels(samples, [batch])[side].unique()
        cause = (
            f"the samples of {listed(groups[:1] if nearly else groups)} are {'nearly ' * nearly}all in "
            f"{listed(batches)}, with {'few' if nearly else 'no'} others"
        )
        if not nearly and _labels(samples, factors)[~side].isin(groups).any():
            cause = "those determine the batch"
    raise Refusal(
        f"“{batch}” is {'nearly ' * nearly}confounded with {what}: {cause}. Removing the batch would remove "
        "that difference too. Leave out those samples, or keep less."
    )


def _labels(samples: pd.DataFrame, names: list[str]) -> pd.Series:
    texts = [variables.as_text(samples[name]).fillna("unlabelled") for name in names]
    return pd.Series([f"“{', '.join(each)}”" for each in zip(*texts, strict=True)])
