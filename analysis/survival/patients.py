"""Choosing one tumour for each patient, and accounting for every other sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Stored
from exprism.analysis.core.design import Endpoint
from exprism.analysis.core.outcomes import PER_YEAR, event_codes
from exprism.analysis.core.specimens import FOR_SURVIVAL, specimen_variables, specimens
from exprism.analysis.core.strata import Adjustment, members, strata_of, strata_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.ranks import average_ranks
from exprism.analysis.survival.outcome import OutcomeSettings, chosen_endpoint, read_outcome
from exprism.analysis.survival.risk import RiskSets
from exprism.analysis.util.wording import counted, listed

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
    """Years, censored at the follow-up limit."""
    event: Array
    title: str
    endpoint: Endpoint
    accounting: str
    excluded: dict[str, int] = field(default_factory=dict)
    """The samples set aside for each reason. Unlike `accounting`, it names none."""
    follow_up_limit: float = 0
    stratum_codes: Array = field(default_factory=lambda: np.empty(0, int))
    """None are held where there are no strata."""
    adjustment: Adjustment = Adjustment()

    @property
    def strata(self) -> Array:
        return self.stratum_codes if len(self.stratum_codes) else np.zeros(self.n, int)

    @property
    def stratification(self) -> str:
        """In a sentence, or "" where there is none."""
        names = " and ".join(self.adjustment.within)
        return (
            f"Patients were compared only within their own {names} (a stratified analysis)." if names else ""
        )

    @property
    def selection(self) -> str:
        """Who was left out and how long the others were followed, in words fit for a paper."""
        counts = "; ".join(f"{why}, {number:,}" for why, number in self.excluded.items())
        sentences = {
            f"Samples were excluded as follows: {counts}.": counts,
            f"Follow-up was censored at year {self.follow_up_limit:g}.": self.follow_up_limit,
            self.stratification: self.stratification,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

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
            excluded=self.excluded | {why: self.excluded.get(why, 0) + int((~keep).sum())},
            stratum_codes=self.strata[keep],
        )

    def stratified(self, samples: pd.DataFrame, tested: Array, about: str = "") -> Self:
        """By the declared stratum and batch, as far as `tested` (a row per patient) varies within them."""
        codes, adjustment = strata_of(samples, self.positions, tested, about)
        return replace(self, stratum_codes=codes, adjustment=adjustment)

    def risk_sets(self, some: Array | slice = slice(None)) -> RiskSets:
        return RiskSets.of(self.time[some], self.event[some], self.strata[some])

    def stratum_quantiles(self, scores: Array) -> Array:
        """Scores x patients on a scale that splits all strata alike: the share of its stratum below each."""
        if not self.strata.any():
            return scores
        shares = np.empty(scores.shape)
        for own in members(self.strata):
            shares[..., own] = (average_ranks(scores[..., own]) + 0.5) / len(own)
        return shares

    def require_events(self, what: str) -> None:
        if self.events < FEWEST_EVENTS:
            raise Refusal(f"{what} needs at least {FEWEST_EVENTS} events. There are {_tally(self.event)}.")


def outcome_variables(samples: pd.DataFrame, settings: OutcomeSettings) -> list[str]:
    """Every variable that `select_patients` reads."""
    read = {settings.time, settings.event, *chosen_endpoint(samples, settings).variables}
    read.update(specimen_variables(samples), strata_variables(samples))
    return [name for name in samples.columns if name in read]


def select_patients(
    samples: pd.DataFrame, settings: OutcomeSettings, among: Array | None = None, why_not: str = ""
) -> Patients:
    """One tumour per patient, from the samples flagged in `among`. `why_not` describes the others."""
    endpoint = chosen_endpoint(samples, settings)
    chosen, left_out, excluded = one_tumour_each(samples, endpoint, among, why_not)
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
    names, limit = tuple(chosen["name"]), settings.horizon
    patients = Patients(positions, names, years, event, endpoint.title, endpoint, line, excluded, limit)
    return patients.stratified(samples, years)


def one_tumour_each(
    samples: pd.DataFrame, endpoint: Endpoint, among: Array | None = None, why_not: str = ""
) -> tuple[pd.DataFrame, str, dict[str, int]]:
    """The chosen samples (name, time, event) by position, and the others in sentences and by reason."""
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
    aside = {}
    for why, flags in reasons.items():
        out = flags[table.index]
        aside[why] = table["name"][out].tolist()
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
    aside["a patient's further tumour"] = table["name"][further].tolist()
    line = "".join(_set_aside(why, names) for why, names in aside.items())
    table = table[~further].sort_index()
    if table["later"].any():
        line += f" Kept, though a metastasis or recurrence: {table['later'].sum():,}."
    if anonymous.all():
        line += " With no patient column, each sample counts as a patient."
    return table[["name", "time", "event"]], line, {why: len(names) for why, names in aside.items() if names}


def _set_aside(why: str, names: Sequence[str]) -> str:
    return f" Set aside, {why}: {len(names):,} ({listed(names, 3)})." if names else ""


def _tally(event: Array) -> str:
    return f"{counted(len(event), 'patient')} and {counted(int(event.sum()), 'event')}"
