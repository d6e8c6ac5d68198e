"""Rows of an expression table that measure no gene of the sample: spike-ins and arrays' control probes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array

_CONTROLS = (
    r"(gSpikein_)?(ERCC[-_. ]\d{5}.*|phiX(174)?)|SIRV(ome.*|\d+)|"  # spike-ins
    r"AFFX[-_.].*|"  # Affymetrix
    r"(GE_Bright|Dark)Corner\d?|NegativeControl|3xSLv1|E1A_r60.*|"  # Agilent
    r"\([+-]\)(E1A|3xSLv1|eQC|Pro25G).*|"
    r"ETG\d\d_\d+|DCP_\d+_\d+|"
    r"(NEG|POS)_[A-H]( ?\(.*\))?"  # NanoString
)


def is_control(identifiers: Iterable[str]) -> Array:
    names = pd.Series(list(identifiers), dtype="string[pyarrow]")
    return np.asarray(names.str.match(f"(?i)^(?:{_CONTROLS})$"), bool)
