"""Counting the patients and deaths of a cohort whose overall survival is plain to see."""

import pandas as pd

from exprism.analysis.readers.matching import barcode
from exprism.analysis.readers.names import named
from exprism.analysis.readers.numbers import matches
from exprism.analysis.readers.receipt import Log
from exprism.analysis.variables import as_text
from exprism.analysis.wording import counted, listed

_EVENT, _TIME = r"os(event|status|ind)?", r"os(time)?(days|months|years|time)"
_DIED = {"0": 0, "1": 1, "0:LIVING": 0, "1:DECEASED": 1}
_PATIENT = r"(patient|donor|subject|individual|participant|case)(id|barcode|no|number|code|name)?"
_TISSUE = r"(sample|tissue)?(group|type|tissue|condition|class|status)|diagnosis|histology|tumou?rnormal"
_NORMAL = r"(solid tissue |adjacent[ _-])?(normal|healthy|non[ _-]?tumou?r)([ _-](tissue|adjacent))?"


def count_survival(samples: pd.DataFrame, log: Log) -> tuple[int, int] | tuple[None, None]:
    """Patients and deaths, with one tumour a patient. None unless both are certain."""
    events, times = (samples.columns[named(samples.columns, pattern)] for pattern in (_EVENT, _TIME))
    if len(events) != 1 or not len(times):
        return None, None
    codes, time = as_text(samples[events[0]]), samples[times[0]]
    if not codes.dropna().isin(_DIED).all() or time.dtype != float:
        log.note(f"Survival was not counted: {events[0]} must be 0 or 1 (died), and {times[0]} a number.")
        return None, None

    barcodes = samples.index.to_series().map(barcode)
    patient = barcodes.str[:12].where(barcodes != "", samples.index)
    people = samples.columns[named(samples.columns, _PATIENT)]
    if len(people):
        patient = patient.where(barcodes != "", ("patient " + as_text(samples[people[0]])).fillna(patient))
    normal = barcodes.str[13:14] == "1"
    for name in samples.columns[named(samples.columns, _TISSUE)]:
        normal |= matches(as_text(samples[name]).to_numpy(na_value=""), _NORMAL)
    usable = ~normal & codes.notna() & (time >= 0)
    records = pd.DataFrame({"patient": patient, "time": time, "event": codes.map(_DIED)})[usable]
    distinct = records.drop_duplicates()
    conflicts = distinct.index[distinct["patient"].duplicated(keep=False)]
    if len(conflicts):
        log.note(f"Survival was not counted: samples of one patient disagree on it ({listed(conflicts)}).")
        return None, None
    if not len(records):
        return None, None

    further = records.sort_index()["patient"].duplicated()
    set_aside = {
        "normal tissue": samples.index[normal],
        "no usable time or outcome": samples.index[~normal & ~usable],
        "a patient's further tumour": further.index[further],
    }
    patients, deaths = len(distinct), int(distinct["event"].sum())
    note = f"Survival: {counted(len(samples), 'sample')} give {counted(patients, 'patient')} and "
    note += f"{counted(deaths, 'death')}, by {times[0]} and {events[0]}."
    for why, names in set_aside.items():
        note += f" Set aside for {why}: {len(names):,} ({listed(names, 3)})." if len(names) else ""
    if not len(people) and not barcodes.any():
        note += " With no patient column, each sample counts as a patient."
    log.note(note)
    return patients, deaths
