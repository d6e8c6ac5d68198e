"""Choosing one tumour for each patient, and accounting for every other sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core.design import Endpoint
from exprism.analysis.core.outcomes import PER_YEAR, event_codes
from exprism.analysis.core.specimens import FOR_SURVIVAL, specimen_variables, specimens
from exprism.analysis.errors import Refusal
from exprism.analysis.stored import Array, Stored
from exprism.analysis.survival.outcome import OutcomeSettings, chosen_endpoint, read_outcome
from exprism.analysis.wording import counted, listed

FEWEST_EVENTS = 10
"""With fewer, nothing is tested."""
LONGEST_LIFE = 125


@dataclass(frozen=True, eq=False)
class Patients(Stored):
    positions: Array
    """Of each patient's sample in the cohort, ascending."""
    names: tuple[str, ...]
    """Of those samples."""
    time: Array
    """Years, censored at the horizon."""
    event: Array
    title: str
    endpoint: Endpoint
    accounting: str

    @property
    def n(self) -> int:
        return len(self.positions)

    @property
    def events(self) -> int:
        return int(self.event.sum())

    def where(self, keep: Array, why: str) -> Self:
        """Those to keep, given a flag per patient. `why` describes the rest: "no value of stage"."""
        keep = np.asarray(keep, bool)
        if keep.shape != (self.n,):
            raise ValueError("keep must have a flag per patient")
        if keep.all():
            return self
        names = np.array(self.names, object)
        line = self.accounting + _set_aside(why, names[~keep].tolist())
        if not keep.any():
            raise Refusal(f"No patients are left. {line}")
        return replace(
            self,
            positions=self.positions[keep],
            names=tuple(names[keep]),
            time=self.time[keep],
            event=self.event[keep],
            accounting=f"{line} That leaves {_tally(self.event[keep])}.",
        )

    def require_events(self, what: str) -> None:
        if self.events < FEWEST_EVENTS:
            raise Refusal(f"{what} needs at least {FEWEST_EVENTS} events. There are {_tally(self.event)}.")


def outcome_variables(samples: pd.DataFrame, settings: OutcomeSettings) -> list[str]:
    """Every variable that `select_patients` reads."""
    read = {
        settings.time,
        settings.event,
        *chosen_endpoint(samples, settings).variables,
        *specimen_variables(samples),
    }
    return [name for name in samples.columns if name in read]


def select_patients(
    samples: pd.DataFrame, settings: OutcomeSettings, among: Array | None = None, why_not: str = ""
) -> Patients:
    """One tumour per patient, from the samples flagged in `among`. `why_not` describes the others."""
    endpoint = chosen_endpoint(samples, settings)
    chosen, left_out = one_tumour_each(samples, endpoint, among, why_not)
    if chosen.empty:
        raise Refusal(f"None of the {counted(len(samples), 'sample')} can be used for survival.{left_out}")
    time = chosen["time"].to_numpy()
    spread = f"It runs from {time.min():g} to {time.max():g}, with a median of {np.median(time):g}."
    if not endpoint.unit:
        raise Refusal(
            f"The name “{endpoint.time}” does not give its unit. {spread} "
            "Set Time unit to days, months or years."
        )
    years, event = time / PER_YEAR[endpoint.unit], chosen["event"].to_numpy() == 1
    if years.max() > LONGEST_LIFE:
        raise Refusal(f"“{endpoint.time}” cannot be in {endpoint.unit}. {spread} Check it, and Time unit.")

    line = (
        f"{counted(len(samples), 'sample')} give {_tally(event)}, by {endpoint.time} in {endpoint.unit} "
        f"and {endpoint.event} = {' or '.join(endpoint.event_values)}.{left_out}"
    )
    censoring = sorted(set(event_codes(samples[endpoint.event]).dropna()) - set(endpoint.event_values))
    if len(censoring) > 1:
        line += f" These all count as censored: {listed(censoring)}."
    if settings.horizon:
        event &= years <= settings.horizon
        years = np.minimum(years, settings.horizon)
        line += f" Censoring at year {settings.horizon:g} leaves {counted(int(event.sum()), 'event')}."
    positions = chosen.index.to_numpy()
    return Patients(positions, tuple(chosen["name"]), years, event, endpoint.title, endpoint, line)


def one_tumour_each(
    samples: pd.DataFrame, endpoint: Endpoint, among: Array | None = None, why_not: str = ""
) -> tuple[pd.DataFrame, str]:
    """The chosen samples (name, time, event) by position, and sentences that account for the others."""
    table = pd.concat([specimens(samples), read_outcome(samples, endpoint)], axis=1).reset_index(drop=True)
    table["name"] = samples.index.astype(str)
    table["wanted"] = True if among is None else np.asarray(among, bool)
    anonymous = table["patient"].isna()
    table["patient"] = table["patient"].where(~anonymous, "sample " + table["name"])
    reasons = {
        "normal tissue": table["normal"],
        f"{FOR_SURVIVAL} is no": table["passed_over"],
        why_not or "not chosen": ~table["wanted"],
        "no usable time or outcome": table["event"].isna() | ~table["time"].between(0, np.inf, "left"),
    }
    line = ""
    for why, flags in reasons.items():
        out = flags[table.index]
        line += _set_aside(why, table["name"][out].tolist())
        table = table[~out]

    records = table.drop_duplicates(["patient", "time", "event"])
    conflicts = records["name"][records["patient"].duplicated(keep=False)]
    if len(conflicts):
        raise Refusal(
            f"Samples of one patient disagree on {endpoint.time} or {endpoint.event} ({listed(conflicts)}). "
            "Correct the sample table, or leave out all but one of each patient's samples."
        )
    # Barcodes sort by kind of sample and then by vial.
    table = table.sort_values(["later", "barcode", "name"])
    further = table["patient"].duplicated()
    line += _set_aside("a patient's further tumour", table["name"][further].tolist())
    table = table[~further].sort_index()
    if table["later"].any():
        line += f" Kept, though a metastasis or recurrence: {table['later'].sum():,}."
    if anonymous.all():
        line += " With no patient column, each sample counts as a patient."
    return table[["name", "time", "event"]], line


def _set_aside(why: str, names: Sequence[str]) -> str:
    return f" Set aside, {why}: {len(names):,} ({listed(names, 3)})." if names else ""


def _tally(event: Array) -> str:
    return f"{counted(len(event), 'patient')} and {counted(int(event.sum()), 'event')}"
