"""Settling a sample table's survival, and counting its patients and deaths.

What the user answers is declared in the table's design, so that every later step agrees on it.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from exprism.analysis.core.declaring import carried_over, design_of, with_copies
from exprism.analysis.core.design import Endpoint, declare
from exprism.analysis.core.outcomes import (
    MOST_CODES,
    OVERALL,
    PER_YEAR,
    PLAIN_EVENT,
    UNNAMED,
    endpoints,
    event_codes,
    event_values,
    is_event,
)
from exprism.analysis.core.specimens import FOR_SURVIVAL, specimens
from exprism.analysis.core.variables import named, plain_name
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.samples.dates import Intervals, intervals
from exprism.analysis.readers.samples.tumours import choose_tumours
from exprism.analysis.survival.outcome import read_outcome
from exprism.analysis.survival.patients import one_tumour_each
from exprism.analysis.util.wording import counted, listed

SURVIVAL_NOTES = _FAILED, _COUNTED, _LEFT_OUT, _OFFERED = (
    "Survival was not counted.",
    "Survival: ",
    "Survival leaves out ",
    "The Survival page also offers ",
)
"""How the notes of `count_survival` start. Stored notes are found by these words, so they must not change."""
LATER = "later"
_LATER = {LATER: "None of these, or decide later"}
_BINARY_CODES = ({"0", "1"}, {"1", "2"}, {"yes", "no"}, {"true", "false"}, {"y", "n"})
_HAPPENED = r"(?i)y|yes|true|d|event|(1:)?(dead|died|deceased|death|expired).*"


def settle_survival(samples: pd.DataFrame, log: Log, settled: Collection[Endpoint] = ()) -> pd.DataFrame:
    """The table declares a design. Its outcomes that were `settled` before are not asked about again."""
    endpoint = _survival(samples)
    if endpoint is None and (dates := intervals(samples, log)):
        samples = carried_over(samples, _from_dates(samples, dates, log))
    elif (
        endpoint
        and endpoint not in settled
        and (_may_be_survival(samples, endpoint) or "event" in log.answers)
    ):
        samples = _coded(samples, endpoint, log)
    endpoint = _survival(samples)
    if endpoint and endpoint.event_values and FOR_SURVIVAL not in samples:
        return choose_tumours(samples, log)
    return samples


def count_survival(samples: pd.DataFrame, log: Log) -> tuple[int, int] | tuple[None, None]:
    """Patients and deaths, with one tumour a patient. None unless both are certain."""
    endpoint = _survival(samples)
    if endpoint is None or not _may_be_survival(samples, endpoint):
        return None, None
    try:
        chosen, left_out, _ = one_tumour_each(samples, endpoint)
    except Refusal as refusal:
        log.note(f"{_FAILED} {refusal}")
        return None, None
    if chosen.empty:
        return None, None
    patients, deaths = len(chosen), int(chosen["event"].sum())
    unit = f" in {endpoint.unit}" if endpoint.unit not in endpoint.time.lower() else ""
    columns = f"{' or '.join(filter(None, [endpoint.time, endpoint.follow_up]))}{unit}, with {endpoint.event}"
    log.note(
        f"{_COUNTED}{counted(len(samples), 'sample')} give {counted(patients, 'patient')} and "
        f"{counted(deaths, 'death')}, by {columns}.{left_out}"
    )
    outcome = read_outcome(samples, endpoint)[~specimens(samples)["normal"]]
    log.note_names(_LEFT_OUT + "{} with a negative time", "tumour", outcome.index[outcome["time"] < 0])
    timeless = outcome.index[outcome["time"].isna() & outcome["event"].notna()]
    if len(timeless) > 3:  # Fewer are all named above.
        log.note_names(_LEFT_OUT + "{} with an outcome but no time", "tumour", timeless)
    others = [other.title.lower() for other in endpoints(samples) if other.title not in (OVERALL, UNNAMED)]
    log.note_names(_OFFERED + "{}", "other outcome", others)
    return patients, deaths


def _survival(samples: pd.DataFrame) -> Endpoint | None:
    return next((found for found in endpoints(samples) if found.title in (OVERALL, UNNAMED)), None)


def _may_be_survival(samples: pd.DataFrame, endpoint: Endpoint) -> bool:
    """A time course also has a `time` and a `status`, but few times, and statuses such as “infected”."""
    if endpoint.title == OVERALL or endpoint.event_values:
        return True
    return (
        samples[endpoint.time].nunique() > MOST_CODES
        or _likeliest_event(samples[endpoint.event], endpoint.title) != LATER
    )


def _coded(samples: pd.DataFrame, endpoint: Endpoint, log: Log) -> pd.DataFrame:
    """With the outcome as answered. What took an answer is also written out plainly, for exports."""
    prefix, copies = "os" if endpoint.title == OVERALL else "survival", {}
    values = _events(samples[endpoint.event], endpoint.title, log)
    times, unit = samples[endpoint.time], endpoint.unit
    if unit:
        log.settle("time_unit", unit)
    elif times.dtype != object and (values or "time_unit" in log.answers):
        from_tcga = samples.index.str.match("TCGA").all() and (times.dropna() % 1 == 0).all()
        likeliest = "days" if times.max() > 400 or from_tcga else "months" if times.max() > 25 else "years"
        text = f"{endpoint.time} runs from {times.min():g} to {times.max():g}. What is its unit?"
        answer = log.ask("time_unit", text, {unit: unit for unit in PER_YEAR} | _LATER, likeliest)
        if answer in PER_YEAR:
            unit, copies[f"{prefix}_{answer}"] = answer, endpoint.time
    if len(values) > 1 or (values and values != endpoint.event_values):
        copies[f"{prefix}_event"] = endpoint.event
    design = design_of(samples)
    added = {name: samples[source] for name, source in copies.items()}
    table = _with(samples, added, f"from {endpoint.time} and {endpoint.event}", log)
    moved = {name: _as_written(name) for name in copies if name in samples}
    time, event = (moved.get(name, name) for name in (endpoint.time, endpoint.event))
    answered = replace(endpoint, time=time, event=event, unit=unit, event_values=values)
    changes = {
        "outcomes": tuple(answered if each == endpoint else each for each in design.outcomes),
        "copies": design.copies | {name: moved.get(source, source) for name, source in copies.items()},
    }
    return with_copies(declare(table, design.model_copy(update=changes)))


def _events(values: pd.Series, title: str, log: Log) -> tuple[str, ...]:
    """The values that mean the event happened; none if the user would rather not say."""
    counts = sorted(event_codes(values).value_counts().items())
    options = {code: f"{code} ({counted(n, 'sample')})" for code, n in counts}
    plain = ",".join(event_values(values, title))
    if plain and len(options) < 3 and "event" not in log.answers:
        return event_values(values, title)
    text = f"Which value of {values.name} means that the patient died?"
    likeliest = plain or _likeliest_event(values, title)
    log.ask("event", text, options | _LATER, likeliest, sure=bool(plain), several=len(options) > 2)
    return tuple(sorted(code for code in log.questions["event"].chosen if code not in _LATER))


def _flags(values: pd.Series, log: Log) -> pd.Series | None:
    codes, happened = event_codes(values), _events(values, OVERALL, log)
    return codes.isin(happened).astype(float).where(codes.notna()) if happened else None


def _likeliest_event(values: pd.Series, title: str) -> str:
    codes = set(event_codes(values).dropna())
    # A title may hold the key, as in "status (1 = dead)".
    key = re.search(r"(?i)(\d)\W*(dead|died|death|deceased|event)", str(values.name))
    if key and key[1] in codes:
        return key[1]
    if {code.lower() for code in codes} in _BINARY_CODES:
        means_no_event = re.match(r"\D*(alive|censored)", plain_name(str(values.name)))
        return str((min if means_no_event else max)(codes, key=str.lower))
    happened = sorted(code for code in codes if is_event(code, title) or re.fullmatch(_HAPPENED, code))
    return ",".join(happened) or LATER


def _from_dates(samples: pd.DataFrame, dates: Intervals, log: Log) -> pd.DataFrame:
    statuses = [
        name for name in named(samples, f"{PLAIN_EVENT}|outcome") if 0 < samples[name].nunique() <= MOST_CODES
    ]
    statuses.sort(key=lambda name: not event_values(samples[name], OVERALL))
    if dates.died is not None:
        # A date of death settles the outcome. A status only adds the deaths that have no date.
        events, days = dates.died.astype(float), dates.days
        stated = _flags(samples[statuses[0]], log) if statuses else None
        if stated is not None:
            if len(conflicts := samples.index[dates.died & (stated == 0)]):
                raise Refusal(
                    f"In the sample table, {listed(conflicts)} have a date of death, but by {statuses[0]} "
                    "they did not die. Correct one of the two."
                )
            events, days = events.mask(stated == 1, 1.0), days.mask((stated == 1) & ~dates.died)
    elif not statuses or (events := _flags(samples[statuses[0]], log)) is None:
        log.note(f"To count survival {dates.sentence}, add a column “status” that says who died.")
        return samples
    else:
        days = dates.days
    added = {"os_days": days, "os_event": events.where(days.notna() | (events == 1))}
    return _with(samples, added, dates.sentence, log)


def _with(samples: pd.DataFrame, added: dict[str, pd.Series], origin: str, log: Log) -> pd.DataFrame:
    """A variable that already has one of the names makes way."""
    moved = {name: _as_written(name) for name in added if name in samples}
    if added:
        log.note(f"Added {' and '.join(added)}, {origin}.")
    log.note_names("Renamed {}", "variable", [f"{old} to {new}" for old, new in moved.items()])
    return samples.rename(columns=moved).assign(**added)


def _as_written(name: str) -> str:
    return f"{name} (as written)"
