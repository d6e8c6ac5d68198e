"""TCGA cohorts from UCSC Xena's GDC hub: the only files that Exprism ever fetches."""

import gzip
import hashlib
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from filelock import FileLock

from exprism.analysis.config import Config
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.readers.reading import Reading, read_cohort
from exprism.analysis.readers.tables import limits
from exprism.analysis.readers.tables.files import DAMAGE, Source
from exprism.analysis.util import files, os_errors

HUB = "https://gdc-hub.s3.us-east-1.amazonaws.com/download/"
STUDIES = {
    "TCGA-ACC": "Adrenocortical carcinoma",
    "TCGA-BLCA": "Bladder cancer",
    "TCGA-BRCA": "Breast cancer",
    "TCGA-CESC": "Cervical cancer",
    "TCGA-CHOL": "Bile duct cancer",
    "TCGA-COAD": "Colon cancer",
    "TCGA-DLBC": "Large B-cell lymphoma",
    "TCGA-ESCA": "Oesophageal cancer",
    "TCGA-GBM": "Glioblastoma",
    "TCGA-HNSC": "Head and neck cancer",
    "TCGA-KICH": "Kidney cancer, chromophobe",
    "TCGA-KIRC": "Kidney cancer, clear cell",
    "TCGA-KIRP": "Kidney cancer, papillary",
    "TCGA-LAML": "Acute myeloid leukaemia",
    "TCGA-LGG": "Lower-grade glioma",
    "TCGA-LIHC": "Liver cancer",
    "TCGA-LUAD": "Lung adenocarcinoma",
    "TCGA-LUSC": "Lung squamous cell carcinoma",
    "TCGA-MESO": "Mesothelioma",
    "TCGA-OV": "Ovarian cancer",
    "TCGA-PAAD": "Pancreatic cancer",
    "TCGA-PCPG": "Phaeochromocytoma and paraganglioma",
    "TCGA-PRAD": "Prostate cancer",
    "TCGA-READ": "Rectal cancer",
    "TCGA-SARC": "Sarcoma",
    "TCGA-SKCM": "Melanoma of the skin",
    "TCGA-STAD": "Stomach cancer",
    "TCGA-TGCT": "Testicular cancer",
    "TCGA-THCA": "Thyroid cancer",
    "TCGA-THYM": "Thymoma",
    "TCGA-UCEC": "Endometrial cancer",
    "TCGA-UCS": "Uterine carcinosarcoma",
    "TCGA-UVM": "Melanoma of the eye",
}
_TIMEOUT_SECONDS = 30
_PIECE = 2**20
_BY_HAND = "You can also download it in a browser, from xenabrowser.net, and upload it here."


def downloads_allowed() -> bool:
    return Config.read().downloads


def hub() -> str:
    return (Config.read().xena_url or HUB).rstrip("/") + "/"


def checked_study(name: str) -> str:
    """`TCGA-BRCA` of `brca`, if it may be downloaded."""
    if not downloads_allowed():
        raise Refusal("Downloads are switched off here, by EXPRISM_DOWNLOADS. Upload the files instead.")
    if (study := "TCGA-" + name.strip().upper().removeprefix("TCGA-")) not in STUDIES:
        raise NotFound(f"There is no study “{name}”. Choose from: {', '.join(STUDIES)}.")
    return study


def read_tcga(
    name: str,
    cache: Path,
    samples: Sequence[Source] = (),
    answers: Mapping[str, str] = {},
    progress: Progress = silent,
) -> Reading:
    """A study's counts, survival and clinical variables, with any further sample tables.

    Each file is fetched once, and then kept in the folder `cache`.
    """
    study, folder = checked_study(name), cache / hashlib.sha256(hub().encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    survival = _fetched(f"{study}.survival.tsv.gz", folder, lambda _, step: progress(0.0, step))
    clinical = _fetched(f"{study}.clinical.tsv.gz", folder, lambda _, step: progress(0.02, step))
    counts = _fetched(
        f"{study}.star_counts.tsv.gz", folder, lambda done, step: progress(0.04 + 0.6 * done, step)
    )
    return read_cohort(
        [counts],
        [survival, clinical, *samples],
        answers,
        lambda done, step: progress(0.64 + 0.36 * done, step),
    )


def _fetched(name: str, folder: Path, progress: Progress) -> Source:
    path, partial = folder / name, folder / f"{name}.part"
    with FileLock(folder / f".{name}.lock"):
        try:
            if not path.exists():
                _download(name, partial, progress)
                _check_whole(name, partial)
                files.move(partial, path)
        finally:
            files.delete(partial)
    return Source(path, name)


def _download(name: str, target: Path, progress: Progress) -> None:
    host, done = urlsplit(hub()).hostname, 0
    progress(0.0, f"Downloading {name}")
    try:
        with urlopen(hub() + name, timeout=_TIMEOUT_SECONDS) as response, target.open("wb") as file:
            size = int(response.headers.get("Content-Length") or 0)
            while piece := response.read(_PIECE):
                done += file.write(piece)
                limits.check_bytes(max(done, size), limits.MOST_BYTES)
                progress(done / size if size else 0.0, f"Downloading {name}")
    except HTTPError as error:
        raise Refusal(
            f"{host} did not give {name} (error {error.code}). Xena may have renamed it. {_BY_HAND}"
        ) from None
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        detail = os_errors.cause(reason) if isinstance(reason, OSError) and reason.errno else reason
        raise Refusal(
            f"{name} could not be fetched from {host} ({detail}). This machine may "
            f"be offline, or need a proxy. Retry when it is connected. {_BY_HAND}"
        ) from None


def _check_whole(name: str, path: Path) -> None:
    """Half a file, or a network's sign-in page, must not stay in the cache."""
    try:
        with gzip.open(path) as file:
            while file.read(_PIECE):
                limits.check_bytes(file.tell(), limits.MOST_BYTES)
            is_whole = file.tell() > 0
    except DAMAGE:
        is_whole = False
    if not is_whole:
        raise Refusal(
            f"The download of {name} broke off, or is not that file. Check the connection, and retry."
        )
