"""What a sample table says of each specimen: whose it is, and whether it is a primary tumour."""

import re
import threading

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from exprism.analysis.core.design import StudyDesign, Tissue, declared
from exprism.analysis.core.roles import role
from exprism.analysis.core.stored import Array
from exprism.analysis.core.variables import as_text, named, plain_name

_BARCODE = re.compile(r"(?i)^TCGA[\W_](?P<site>\w\w)[\W_](?P<person>[^\W_]{4})(?:$|[\W_](?P<kind>\d\d)?)")
_BARCODE_COLUMN = r"(bcr)?(sample|aliquot|cases?)?(submitterid)|(bcr)?(sample|aliquot)?(id|barcode)"
_TISSUE = (
    r"(sample|tissue)?(group|type|tissue|condition|class|status)(samples)?|diagnosis|histology|tumou?rnormal"
)
_NORMAL = (
    r"(solid tissue |blood derived |adjacent[ _-])?(normal|healthy|non[ _-]?tumou?r)([ _-](tissue|adjacent))?"
)
_LATER = r".*(metasta|recurren|relapse).*"
_PRIMARY_KINDS = ("01", "03", "09")
FOR_SURVIVAL = "for_survival"
"""A variable whose “no” keeps a tumour out of survival analyses."""


def specimen_variables(samples: pd.DataFrame) -> list[str]:
    """Every variable that `specimens` reads."""
    return [*patient_variables(samples), *named(samples, f"{_TISSUE}|{plain_name(FOR_SURVIVAL)}")]


def patient_variables(samples: pd.DataFrame) -> list[str]:
    """Every variable that `patient_codes` reads."""
    return list(dict.fromkeys([*filter(None, [role(samples, "patient")]), *named(samples, _BARCODE_COLUMN)]))


def tissues(samples: pd.DataFrame, name: str) -> dict[str, Tissue]:
    """Which of a variable's groups are normal tissue, and which are metastases or recurrences."""
    if name not in named(samples, _TISSUE):
        return {}
    patterns: dict[Tissue, str] = {"normal": _NORMAL, "later": _LATER}
    labels = as_text(samples[name]).dropna().unique()
    by_name = {
        label: kind
        for label in labels
        for kind, words in patterns.items()
        if re.fullmatch(words, label, re.I)
    }
    return (declared(samples) or StudyDesign()).tissues.get(name, {}) | by_name


def patient_codes(samples: pd.DataFrame) -> Array:
    """A number per patient, by which to split folds. A sample whose patient is not known is its own."""
    codes = pd.factorize(specimens(samples)["patient"])[0]
    return np.where(codes >= 0, codes, len(codes) + np.arange(len(codes)))


def specimens(samples: pd.DataFrame) -> pd.DataFrame:
    """A row per sample: `patient` (or NaN), `normal`, `later` (not a primary), `passed_over`, `barcode`."""
    return _specimens(samples).set_axis(samples.index)


def _all_that_is_read(samples: pd.DataFrame) -> str:
    columns = {name: samples[name].tolist() for name in specimen_variables(samples)}
    design = declared(samples) or StudyDesign()
    return repr([samples.index.tolist(), columns, role(samples, "patient"), design.tissues])


@cached(LRUCache(32), key=_all_that_is_read, lock=threading.Lock())
def _specimens(samples: pd.DataFrame) -> pd.DataFrame:
    """Kept, as every job's key and every test asks who the patients are."""
    barcode = samples.index.to_series().astype(str)
    for name in named(samples, _BARCODE_COLUMN):
        # Samples named after their files have their barcodes in the sample sheet.
        other = _text(samples, name)
        barcode = barcode.where(barcode.str.match(_BARCODE) | ~other.str.match(_BARCODE), other)
    parts = barcode.str.extract(_BARCODE).fillna("").astype(str)
    patient = ("TCGA-" + parts["site"] + "-" + parts["person"]).str.upper().where(parts["site"] != "", None)
    if people := role(samples, "patient"):
        # A sample that the table gives no patient is the same person's as others of its barcode.
        stated = as_text(samples[people])
        shared = patient.map(stated.groupby(patient).first())
        patient = stated.where(stated.notna(), shared.where(shared.notna(), patient))

    normal = parts["kind"].str.match("[12]")
    later = ~parts["kind"].isin(("", *_PRIMARY_KINDS))
    for name in named(samples, _TISSUE):
        kinds = _text(samples, name).map(tissues(samples, name))
        normal, later = normal | (kinds == "normal"), later | (kinds == "later")
    passed_over = _text(samples, FOR_SURVIVAL).str.lower() == "no" if FOR_SURVIVAL in samples else False
    return pd.DataFrame(
        {"patient": patient, "normal": normal, "later": later, "passed_over": passed_over, "barcode": barcode}
    )


def _text(samples: pd.DataFrame, name: str) -> pd.Series:
    return as_text(samples[name]).map(lambda value: value or "").astype(str)
