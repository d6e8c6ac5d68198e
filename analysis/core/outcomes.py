"""Recognising the columns of a sample table that record an outcome, and how they are coded."""

import re
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from exprism.analysis.core.design import Endpoint, declared
from exprism.analysis.core.variables import as_text, is_measurement, named, plain_name

OVERALL, UNNAMED, _SPECIFIC = "Overall survival", "Survival", "Disease-specific survival"
PER_YEAR = {"days": 365.25, "months": 12.0, "years": 1.0}
MOST_CODES = 8
"""A column with more values than this does not say whether an event happened."""

_KINDS = {
    OVERALL: "os|overallsurvival",
    _SPECIFIC: "dss|diseasespecificsurvival",
    "Progression-free interval": "pfi|progressionfreeinterval",
    "Progression-free survival": "pfs|progress(ion)?free(survival)?",
    "Disease-free interval": "dfi|diseasefreeinterval",
    "Disease-free survival": "dfs|diseasefree(survival)?",
    "Relapse-free survival": "rfs|(relapse|recurrence)freesurvival",
    "Event-free survival": "efs|eventfreesurvival",
    "Metastasis-free survival": "d?mfs|(distant)?metastasisfreesurvival",
}
_UNIT = "(in)?(days?|months?|years?)"
_STATE = "event|status|ind|indicator|cens|censor|censored|censoring"
_PLAIN_TIME = rf"(survival|surv|followup|fu)?(time({_UNIT})?|{_UNIT})|survival|timetoevent"
_KEY = "([012][a-z]+)*(aswritten)?"
"""As in “Status (1 = dead, 0 = alive)”."""
PLAIN_EVENT = rf"((survival|surv|vital|patient|os)?({_STATE})|fustat|death|dead|died|deceased|alive){_KEY}"
_ONE_IS_EVENT = (
    rf"({'|'.join(_KINDS.values())})(event|status|ind|indicator)?|"
    r".*event(ind|indicator)?|status|fustat|death|dead|died|deceased"
)
_GDC = "(demographic|diagnoses)?{}(demographic|diagnoses)?"
GDC_DEATH = _GDC.format("(daystodeath|deathdaysto)")
GDC_STATUS = _GDC.format("vitalstatus")
GDC_FOLLOW_UP = _GDC.format("(daystolastfollowup|lastcontactdaysto)")
OUTCOME = (
    rf"({'|'.join(_KINDS.values())})((time)?({_UNIT})?|{_STATE})|event|timetoevent|"
    rf"{GDC_DEATH}|{GDC_STATUS}|{GDC_FOLLOW_UP}"
)
"""The plain names of columns that belong to a patient, whichever sample's row they are in."""
_LONGEST_IN_MONTHS = 1500
_NOT_KNOWN = r"unknown|not (reported|available|known)|n/?a|\?"
_DEATH = r"(dead|died|deceased|death|expired)( (of|from|with|without|due to) .*)?|dod|doc|dooc|dwd|dwod"
_OTHER_DEATH = r".* (other|unrelated|without|non).*|doc|dooc|dwod"
_RELAPSE = r"((recurred|progressed|relapsed?|recurrence|progression|metastasis) ?(or )?)+"
_ALIVE = r"(alive|living)( (with|without|no) .*)?|censored|ned|awd|lost( to follow ?up)?|ltfu"
_EVENT_FREE = (
    r"(disease|progression|recurrence|relapse|event|tumou?r) ?free|"
    r"(no|not|non) ?(event|recur|relaps|progress).*"
)
_STATUS_NAMES = (
    r"^(patient|last|followup|fu)?status|vital|death|dead|died|deceased|alive|event|cens|outcome|surviv|^os"
)
_TIME_NAMES = r"death|follow|lastcontact|surviv|timetoevent"


def endpoints(samples: pd.DataFrame) -> list[Endpoint]:
    """The table's outcomes, overall survival first."""
    design = declared(samples)
    return list(design.outcomes) if design else guess_endpoints(samples)


def guess_endpoints(samples: pd.DataFrame) -> list[Endpoint]:
    found = []
    for title, kind in _KINDS.items():
        # A bare `OS` is the event in the TCGA clinical resource, and the time in older Xena tables.
        times = named(samples, rf"({kind})(time)?({_UNIT})?|({_UNIT}|time)({kind})")
        events = named(samples, rf"(({kind})({_STATE})?|({_STATE})({kind})){_KEY}")
        if title == OVERALL:
            events += named(samples, "vitalstatus")
        found += _pair(samples, title, times, events)
    if not any(endpoint.title == OVERALL for endpoint in found):
        found = _from_gdc(samples) + found
    taken = {name for endpoint in found for name in endpoint.variables}
    times, events = ([n for n in named(samples, p) if n not in taken] for p in (_PLAIN_TIME, PLAIN_EVENT))
    if not found:  # With no other outcome, a bare `status` can only belong to the overall survival.
        times += named(samples, rf"({_KINDS[OVERALL]})(time)?({_UNIT})?")
    return found + _pair(samples, UNNAMED, times, events)


def describe(samples: pd.DataFrame, title: str, time: str, event: str, follow_up: str = "") -> Endpoint:
    """The endpoint of these columns, with as much of its unit and coding as is certain."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", time).lower()
    units = [unit for unit in PER_YEAR if re.search(rf"(?<![a-z]){unit[:-1]}(?![a-z])|{unit}", words)]
    unit = units[0] if len(units) == 1 else "days" if _is_in_days(samples[time]) else ""
    return Endpoint(title, time, event, unit, event_values(samples[event], title), follow_up)


def _is_in_days(times: pd.Series) -> bool:
    """Too long for months, or whole numbers under the names that Xena and TCGA give to days."""
    if not pd.api.types.is_numeric_dtype(times):
        return False
    xena_name = re.fullmatch(r"[A-Z]+\.time|_OS|_TIME_TO_EVENT", str(times.name))
    from_tcga = xena_name and times.index.astype(str).str.match("TCGA").all()
    if from_tcga and times.max() > PER_YEAR["days"] and (times.dropna() % 1 == 0).all():
        return True
    return bool(times.quantile(0.9) > _LONGEST_IN_MONTHS and times.max() < 30 * _LONGEST_IN_MONTHS)


def event_codes(values: pd.Series) -> pd.Series:
    """The values as text, None where the outcome is not known."""
    codes = as_text(values)
    unknown = [code for code in codes.unique() if re.fullmatch(_NOT_KNOWN, str(code).casefold())]
    return codes.where(~codes.isin(unknown), None)


def _pair(samples: pd.DataFrame, title: str, times: list[str], events: list[str]) -> list[Endpoint]:
    """One endpoint at most: the pair of columns about which most is certain."""

    def is_time(name: str) -> bool:
        numeric = pd.api.types.is_numeric_dtype(samples[name])
        return name not in events or (numeric and max(samples[name].nunique(), samples[name].max()) > 6)

    pairs = [
        describe(samples, title, time, event)
        for time in filter(is_time, times)
        for event in events
        if event != time and 0 < samples[event].nunique() <= MOST_CODES and samples[time].notna().any()
    ]
    return sorted(pairs, key=lambda pair: (not pair.event_values, not pair.unit))[:1]


def _from_gdc(samples: pd.DataFrame) -> list[Endpoint]:
    columns = [named(samples, pattern) for pattern in (GDC_DEATH, GDC_STATUS, GDC_FOLLOW_UP)]
    return [describe(samples, OVERALL, *(names[0] for names in columns))] if all(columns) else []


def event_values(events: pd.Series, title: str) -> tuple[str, ...]:
    """The values of a column that mean the event happened; none if the coding leaves any doubt."""
    name, values = str(events.name), sorted(set(event_codes(events).dropna()))
    if set(values) <= {"0", "1"}:
        # 1 may mean censored or alive under other names, and a column of 1s may be coded 1 and 2.
        return ("1",) if "0" in values and re.fullmatch(_ONE_IS_EVENT, plain_name(name)) else ()
    meanings = [is_event(value, title) for value in values]
    return () if None in meanings else tuple(compress(values, meanings))


def is_event(value: str, title: str) -> bool | None:
    """What a value's own words say of the outcome of this title. None if they leave any doubt."""
    words = " ".join(re.sub(r"[\W_]+", " ", value.casefold()).split())
    if re.match(r"[01]:\D", value):
        return None if value[0] == "1" and re.search("alive|living|censor|free", words) else value[0] == "1"
    of_death, by_cause = title in (OVERALL, _SPECIFIC), title == _SPECIFIC
    if re.fullmatch(_DEATH, words):
        if by_cause:
            return not re.fullmatch(_OTHER_DEATH, words)
        # Whether a death ends a disease-free interval depends on its cause, and on the study.
        return None if "interval" in title else True
    if re.fullmatch(_RELAPSE, words):
        return None if of_death else True
    if re.fullmatch(r"awd|.* with .*", words) and not of_death and title != UNNAMED:
        return None
    return False if re.fullmatch(f"{_ALIVE}|{_EVENT_FREE}", words) else None


def named_values(typed: str, codes: Iterable[str]) -> tuple[str, ...] | None:
    """The values that text such as `DOD,DOC` names, as the table spells them. A value may hold a comma."""
    codes = list(codes)
    spellings = {form: code for code in codes for form in (f"{code}.0", code.casefold().replace(", ", ","))}
    parts = [part.strip() for part in typed.split(",")]
    found: list[str] = []
    while parts:
        for count in range(len(parts), 0, -1):
            text = ",".join(parts[:count])
            if code := text if text in codes else spellings.get(text.casefold()):
                break
        else:
            return None
        found, parts = [*found, code], parts[count:]
    return tuple(dict.fromkeys(found))


def event_flags(samples: pd.DataFrame, endpoint: Endpoint) -> pd.Series:
    """1 where the event happened, 0 where it did not, and NaN where that is not known."""
    codes = event_codes(samples[endpoint.event])
    return codes.isin(endpoint.event_values).astype(float).where(codes.notna())


def restating(samples: pd.DataFrame, endpoint: Endpoint) -> list[str]:
    """The outcome's own variables, and any that say the same in other words or units."""
    events = event_flags(samples, endpoint)
    times = pd.to_numeric(samples[endpoint.time], errors="coerce").to_numpy(float, na_value=np.nan)

    def restates(name: str) -> bool:
        values, plain = samples[name], plain_name(name)
        if is_measurement(values):
            if re.search(_TIME_NAMES, plain):
                return True
            own = values.to_numpy(float, na_value=np.nan)
            both = ~(np.isnan(own) | np.isnan(times))
            varies = min(len(np.unique(own[both])), len(np.unique(times[both]))) > 2
            return bool(varies and np.corrcoef(own[both], times[both])[0, 1] > 0.999)
        # From the few distinct values, as a table can have thousands of variables.
        labels = [str(label) for label in as_text(values).unique() if label is not None]
        known = [label for label in labels if not re.fullmatch(_NOT_KNOWN, label.casefold())]
        if known and all(is_event(label, OVERALL) is not None for label in known):
            return True
        if len(known) < 2 or not re.search(_STATUS_NAMES, plain):
            return False
        return bool((events.groupby(event_codes(values)).nunique() <= 1).all())

    return [name for name in samples.columns if name in endpoint.variables or restates(name)]
