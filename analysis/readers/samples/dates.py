"""Survival that a sample table gives as dates: of the start, and of death or the last follow-up."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from exprism.analysis.core.variables import as_text, plain_name
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.numbers import is_missing, matches

_START = (
    "diagnos|^(dateof)?dx|randomi|enrol|surgery|operat|resect|inclusion|entry|baseline|start|biopsy|first"
)
_DEATH = "death|died|deceased|^dod$"
_LAST = (
    "follow|^fu|fu(date)?$|contact|visit|seen|alive|censor|^end|end(date)?$|exit|(^|of|date)last|"
    "event|outcome"
)
_OTHER = "birth|relapse|recur|progress|treatment.*end|end.*treatment"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_OLDEST = 33_000
_DAY_NUMBERS = range(10_000, 80_000)
"""A spreadsheet's numbers for the days from 1927 to 2119."""


@dataclass(frozen=True)
class Intervals:
    days: pd.Series
    """From the start to death where it has a date, and otherwise to the last follow-up."""
    died: pd.Series | None
    """Which samples have a date of death, if the table has a column for it."""
    sentence: str


def intervals(samples: pd.DataFrame, log: Log) -> Intervals | None:
    """None unless the table has dates of a start and of an end."""
    dated = {
        name: _filled(samples[name])
        for name in samples
        if re.search(f"{_START}|{_DEATH}|{_LAST}", plain_name(name)) and _holds_dates(samples[name])
    }

    def fitting(pattern: str, unless: str = _OTHER) -> list[str]:
        found = [name for name in dated if re.search(pattern, plain_name(name))]
        return [name for name in found if not re.search(unless, plain_name(name))]

    lasts = fitting(_LAST, unless=f"{_OTHER}|first|baseline")
    deaths = [name for name in fitting(_DEATH) if name not in lasts]
    likeliest_first = dict.fromkeys(name for word in _START.split("|") for name in fitting(word))
    starts = [name for name in likeliest_first if name not in (*lasts, *deaths)]
    if starts and deaths and not lasts:
        log.note(f"To count survival from {starts[0]}, add the date of each survivor's last follow-up.")
    if not starts or not lasts:
        return None
    start = starts[0]
    if len(starts) > 1:
        start = log.ask("start_date", "From which date is survival counted?", {n: n for n in starts}, start)
    log.settle("start_date", start)
    ends = [*deaths[:1], *lasts]
    days = _day_numbers({name: dated[name] for name in (start, *ends)}, start, log).reindex(samples.index)
    to_last = days[lasts].max(axis=1) - days[start]
    if not deaths:
        return Intervals(to_last, None, f"from {start} to {' or '.join(lasts)}")
    sentence = f"from {start} to {deaths[0]}, or else to {' or '.join(lasts)}"
    died = days[deaths[0]].notna()
    return Intervals((days[deaths[0]] - days[start]).where(died, to_last), died, sentence)


def _filled(values: pd.Series) -> pd.Series:
    text = as_text(values).dropna()
    return text[~is_missing(text.to_numpy()) & ~matches(text.to_numpy(), "alive|living|no|unknown")]


def _holds_dates(values: pd.Series) -> bool:
    # Numbers may be ages in days, unless the name says otherwise or they would all be past ninety.
    if values.dtype != object and "date" not in plain_name(str(values.name)) and not values.min() > _OLDEST:
        return False
    text = _filled(values)
    dates = sum(bool(_date(cell, True) or _date(cell, False)) for cell in text)
    return dates > (0 if "date" in plain_name(str(values.name)) else len(text) / 5)


def _day_numbers(columns: dict[str, pd.Series], start: str, log: Log) -> pd.DataFrame:
    """The cells decide whether the day or the month comes first. If they do not, ask."""

    def numbers(day_first: bool) -> pd.DataFrame:
        def number(cell: str) -> float:
            return day.toordinal() if (day := _date(cell, day_first)) else np.inf

        return pd.DataFrame({name: cells.map(number) for name, cells in columns.items()}, dtype=float)

    def faults(table: pd.DataFrame) -> tuple[int, int]:
        return int(np.isinf(table).sum().sum()), int(table.lt(table[start], axis=0).sum().sum())

    tables = {"day_first": numbers(True), "month_first": numbers(False)}
    order = min(tables, key=lambda order: faults(tables[order]))
    differs = tables["day_first"].fillna(0) != tables["month_first"].fillna(0)
    if differs.any().any() and not any(faults(table)[0] for table in tables.values()):
        sample, name = differs.stack().idxmax()
        options = {o: f"{date.fromordinal(int(t.at[sample, name])):%d %B %Y}" for o, t in tables.items()}
        order = log.ask("dates", f"What date is “{columns[name][sample]}”?", options, order)
    elif differs.any().any():
        log.settle("dates", order)
    if (bad := np.isinf(tables[order])).any().any():
        sample, name = bad.stack().idxmax()
        raise Refusal(
            f"In the sample table, {name} of {sample} is “{columns[name][sample]}”, which is not a date like "
            "the others. Write it as 2021-03-25, or leave it blank."
        )
    return tables[order]


def _date(cell: str, day_first: bool) -> date | None:
    text = re.sub(r"[ t]\d\d?:\d\d.*", "", cell.lower())
    if text.isdecimal() and len(text) == 5:
        return date(1899, 12, 30) + timedelta(int(text)) if int(text) in _DAY_NUMBERS else None
    if text.isdecimal() and len(text) == 8:
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    numbers, words = re.findall(r"\d+", text), re.findall(r"[a-z]{3,}", text)
    if len(words) == 1 and words[0][:3] in _MONTHS and len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        month = str(_MONTHS.index(words[0][:3]) + 1)
    elif words or len(numbers) != 3:
        return None
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    else:
        # Nobody writes the month first with points.
        day, month, year = numbers if day_first or "." in text else (numbers[1], numbers[0], numbers[2])
    if len(year) in (2, 4) and len(month + day) <= 4:
        with suppress(ValueError):
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            return date(century + int(year), int(month), int(day))
    return None
