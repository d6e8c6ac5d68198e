"""Counting the patients and deaths of a cohort whose overall survival is plain to see."""

import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.survival.columns import OVERALL, endpoints
from exprism.analysis.survival.patients import one_tumour_each
from exprism.analysis.wording import counted


def count_survival(samples: pd.DataFrame, log: Log) -> tuple[int, int] | tuple[None, None]:
    """Patients and deaths, with one tumour a patient. None unless both are certain."""
    endpoint = next((found for found in endpoints(samples) if found.title == OVERALL), None)
    if endpoint is None:
        return None, None
    try:
        chosen, left_out = one_tumour_each(samples, endpoint)
    except Refusal as refusal:
        log.note(f"Survival was not counted. {refusal}")
        return None, None
    if chosen.empty:
        return None, None
    patients, deaths = len(chosen), int(chosen["event"].sum())
    log.note(
        f"Survival: {counted(len(samples), 'sample')} give {counted(patients, 'patient')} and "
        f"{counted(deaths, 'death')}, by {endpoint.time} and {endpoint.event}.{left_out}"
    )
    return patients, deaths
