"""Asking which of a patient's tumours counts for survival."""

import pandas as pd

from exprism.analysis.core.specimens import FOR_SURVIVAL, specimens
from exprism.analysis.readers.receipt import Log
from exprism.analysis.util.wording import counted, listed


def choose_tumours(samples: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Barcodes say which of a patient's tumours is the primary. Where that does not settle it, ask."""
    tumours = specimens(samples).query("~normal").sort_values(["later", "barcode"])
    ordered = tumours.dropna(subset="patient")
    first_kind = ordered["later"] == ordered.groupby("patient")["later"].transform("first")
    tied = ordered[first_kind & ~ordered["barcode"].str.match("(?i)TCGA")]
    tied = tied[tied["patient"].duplicated(keep=False)]
    if tumours["later"].mean() > 0.5:
        text = f"{tumours['later'].sum():,} of the {len(tumours):,} tumours are metastases or recurrences."
        options = {"any": "A patient's primary if there is one, or else a later tumour"}
        unwanted = {"later": tumours.index[~tumours["later"]], "primary": tumours.index[tumours["later"]]}
        options |= {"later": "Only metastases and recurrences", "primary": "Only primaries"}
    elif len(tied):
        example = listed(tied.index[tied["patient"] == tied["patient"].iloc[0]], 3)
        text = f"{counted(tied['patient'].nunique(), 'patient')} gave several tumours, such as {example}."
        options = {
            "first": "The first by name",
            "last": "The last by name",
            "none": "Leave those patients out",
        }
        unwanted = {"last": tied.index[tied["patient"].duplicated(keep="last")]}
        unwanted["none"] = tumours.index[tumours["patient"].isin(tied["patient"])]
    else:
        return samples
    answer = log.ask("tumours", f"{text} Which count for survival?", options, next(iter(options)))
    if answer not in unwanted:
        return samples
    flags = pd.Series("yes", samples.index).mask(samples.index.isin(unwanted[answer]), "no")
    log.note(f"Added {FOR_SURVIVAL}, by your answer, “{options[answer]}”.")
    return samples.assign(**{FOR_SURVIVAL: flags})
