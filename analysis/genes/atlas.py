"""The shipped expression profiles of normal human tissues and of cancers, and a sample's likeness to each."""

from functools import cache

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.ranks import average_ranks

FEWEST_GENES = 500
CANCERS = {
    "ACC": "adrenocortical carcinoma",
    "BLCA": "bladder carcinoma",
    "BRCA": "breast carcinoma",
    "CESC": "cervical carcinoma",
    "CHOL": "cholangiocarcinoma",
    "COAD": "colon adenocarcinoma",
    "DLBC": "diffuse large B-cell lymphoma",
    "ESCA": "oesophageal carcinoma",
    "GBM": "glioblastoma",
    "HNSC": "head and neck squamous carcinoma",
    "KICH": "chromophobe renal carcinoma",
    "KIRC": "clear cell renal carcinoma",
    "KIRP": "papillary renal carcinoma",
    "LAML": "acute myeloid leukaemia",
    "LGG": "lower-grade glioma",
    "LIHC": "hepatocellular carcinoma",
    "LUAD": "lung adenocarcinoma",
    "LUSC": "lung squamous carcinoma",
    "MESO": "mesothelioma",
    "OV": "ovarian serous carcinoma",
    "PAAD": "pancreatic adenocarcinoma",
    "PCPG": "phaeochromocytoma",
    "PRAD": "prostate adenocarcinoma",
    "READ": "rectal adenocarcinoma",
    "SARC": "sarcoma",
    "SKCM": "skin melanoma",
    "STAD": "stomach adenocarcinoma",
    "TGCT": "testicular germ cell tumour",
    "THCA": "thyroid carcinoma",
    "THYM": "thymoma",
    "UCEC": "endometrial carcinoma",
    "UCS": "uterine carcinosarcoma",
    "UVM": "uveal melanoma",
}


@cache
def profiles() -> pd.DataFrame:
    """Human symbols x profiles, in log2(TPM + 1) or the like: tissues by name, then cancers by TCGA code."""
    paths = (PRECOMPUTED / "atlas" / f"{kind}.tsv.xz" for kind in ("tissues", "cancers"))
    return pd.concat([pd.read_csv(path, sep="\t", index_col=0) for path in paths], axis=1)


def title(profile: str) -> str:
    return CANCERS.get(profile) or f"normal {profile.replace('_', ' ')}"


def rows_in_atlas(genes: pd.DataFrame) -> Array:
    return np.flatnonzero(genes["human_symbol"].isin(profiles().index))


def correlations(genes: pd.DataFrame, values: Array, among: pd.DataFrame | None = None) -> pd.DataFrame:
    """Samples x profiles: Spearman's ρ over the atlas's genes that a sample measured. NaN if they are few.

    `values` are genes x samples, in any unit that keeps the genes of a sample in order.
    `among` gives other profiles of the same genes.
    """
    rows, among = rows_in_atlas(genes), profiles() if among is None else among
    known = among.loc[genes["human_symbol"].iloc[rows]].to_numpy()
    r, values = np.full((values.shape[1], known.shape[1]), np.nan), values[rows]
    gaps = pd.Series([column.tobytes() for column in np.isnan(values).T])
    for samples in gaps.groupby(gaps).indices.values():
        if (measured := ~np.isnan(values[:, samples[0]])).sum() >= FEWEST_GENES:
            own, usual = average_ranks(values[np.ix_(measured, samples)].T), average_ranks(known[measured].T)
            r[samples] = unit_rows(own) @ unit_rows(usual).T
    return pd.DataFrame(r, columns=among.columns)
