"""The user's choice of outcome, and reading each sample's time and event by it."""

from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.design import Endpoint
from exprism.analysis.core.outcomes import (
    MOST_CODES,
    describe,
    endpoints,
    event_codes,
    event_flags,
    named_values,
)
from exprism.analysis.core.specimens import specimens
from exprism.analysis.core.variables import variable
from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.method import Settings
from exprism.analysis.util.wording import listed


class OutcomeSettings(Settings):
    time: str = Field(
        "",
        title="Time",
        description="The variable with the time to the event or to last follow-up. Blank finds it by name.",
    )
    event: str = Field(
        "",
        title="Event",
        description="The variable that says whether the event happened. Blank finds it by name.",
    )
    event_value: str = Field(
        "",
        title="Event value",
        description="Those that mean the event happened, with commas between. Needed if they are not plain.",
    )
    unit: Literal["", "days", "months", "years"] = Field(
        "",
        title="Time unit",
        description="The unit of the time variable. Needed where its name does not say.",
    )
    horizon: float = Field(
        0,
        ge=0,
        le=100,
        title="Follow-up limit",
        description="Censor follow-up after this many years. 0 keeps it all.",
    )
    seed: int = Field(0, ge=0, le=2**31, title="Seed", description="Fixes every random step.")

    def interpretation(self, samples: pd.DataFrame) -> dict[str, Any]:
        try:
            outcome = chosen_endpoint(samples, self)
            return {
                "outcome": [outcome.variables, outcome.unit, event_flags(samples, outcome).tolist()],
                "tumours": specimens(samples)[["normal", "later", "passed_over"]].to_numpy(bool).tolist(),
            }
        except Refusal:
            return {}


def chosen_endpoint(samples: pd.DataFrame, settings: OutcomeSettings) -> Endpoint:
    """The endpoint that the settings name. Its unit and coding may still be unknown."""
    for name in filter(None, (settings.time, settings.event)):
        variable(samples, name)
    fitting = [
        e for e in endpoints(samples) if settings.time in ("", e.time) and settings.event in ("", e.event)
    ]
    if not fitting and settings.time + settings.event:
        # The plain copies of an outcome's variables stand for it.
        copies = design_of(samples).copies
        time, event = (copies.get(name, name) for name in (settings.time, settings.event))
        fitting = [e for e in endpoints(samples) if time in ("", e.time) and event in ("", e.event)]
        if fitting and settings.event in copies and settings.event_value:
            fitting = [describe(samples, fitting[0].title, settings.time or time, settings.event)]
    if fitting:
        endpoint = fitting[0]
    elif settings.time and settings.event and settings.time != settings.event:
        endpoint = describe(samples, f"Time to {settings.event}", settings.time, settings.event)
    else:
        raise Inapplicable(
            "Survival needs two columns in the sample table: a time, such as os_days or os_months, and "
            "an event, such as os_event with 1 for died and 0 for censored. If yours have other names, "
            "set both Time and Event."
        )
    values = _as_coded(samples, endpoint, settings.event_value.strip()) or endpoint.event_values
    return replace(endpoint, unit=settings.unit or endpoint.unit, event_values=values)


def read_outcome(samples: pd.DataFrame, endpoint: Endpoint) -> pd.DataFrame:
    """A row per sample: `time` in the endpoint's unit, and `event` as 1 or 0. NaN is missing."""
    codes = event_codes(samples[endpoint.event])
    if codes.nunique() > MOST_CODES:
        raise Refusal(f"“{endpoint.event}” has too many values to be an event: {_counts(codes)}.")
    if not endpoint.event_values:
        raise Refusal(
            f"It is not certain which value of “{endpoint.event}” means that the event happened. "
            f"It has {_counts(codes)}. Set Event value to those that do."
        )
    event = event_flags(samples, endpoint)
    time = _times(samples, endpoint.time)
    if endpoint.follow_up:
        time = time.where(event == 1, _times(samples, endpoint.follow_up))
    for code, who in ((1, "with"), (0, "without")):
        # Days to death alone would drop every survivor, and draw a plausible curve of the rest.
        these, others = time[event == code], time[event == 1 - code]
        if len(these) >= 5 and these.isna().mean() > 0.8 and others.isna().mean() < 0.5:
            raise Refusal(
                f"“{endpoint.time}” is missing for {these.isna().sum():,} of the {len(these):,} samples "
                f"{who} the event. Give one column with the time to the event, or else to last follow-up."
            )
    return pd.DataFrame({"time": time, "event": event})


def _times(samples: pd.DataFrame, name: str) -> pd.Series:
    times = pd.to_numeric(samples[name], errors="coerce").astype(float)
    text = samples[name][times.isna()].dropna().unique()
    if len(text):
        raise Refusal(f"“{name}” must hold numbers to be a time. Correct or blank these: {listed(text)}.")
    return times


def _as_coded(samples: pd.DataFrame, endpoint: Endpoint, typed: str) -> tuple[str, ...]:
    """The table's own spelling of typed event values."""
    codes = event_codes(samples[endpoint.event])
    if (values := named_values(typed, codes.dropna().unique()) if typed else ()) is not None:
        return tuple(sorted(values))
    raise Refusal(f"“{endpoint.event}” is never “{typed}”. It has {_counts(codes)}. Set Event value to one.")


def _counts(codes: pd.Series) -> str:
    counts = codes.value_counts().sort_index()
    return listed((f"“{code}” ({n:,})" for code, n in counts.items()), MOST_CODES) or "no values"
