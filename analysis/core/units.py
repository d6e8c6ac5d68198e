"""What the numbers in an expression table measure, and how its samples are made comparable."""

from enum import StrEnum

FEWEST_TO_NORMALISE = 100


class Units(StrEnum):
    COUNTS = "counts"
    LINEAR = "linear"
    TPM = "tpm"
    LOG = "log"
    LOG_TPM = "log_tpm"
    LOG_RATIO = "log_ratio"

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def logged(self) -> bool:
        return self in (Units.LOG, Units.LOG_TPM, Units.LOG_RATIO)

    @property
    def per_length(self) -> bool:
        """Whether values were divided by gene length, which changes the order of genes within a sample."""
        return self in (Units.TPM, Units.LOG_TPM)


_LABELS = {
    Units.COUNTS: "read counts",
    Units.LINEAR: "normalised counts or intensities, not logged",
    Units.TPM: "TPM or FPKM, not logged",
    Units.LOG: "log2 counts or intensities",
    Units.LOG_TPM: "log2 TPM or FPKM",
    Units.LOG_RATIO: "log ratios or z-scores",
}


class Normalisation(StrEnum):
    """How samples are made comparable with each other."""

    MEDIAN_RATIO = "median_ratio"
    LIBRARY_SIZE = "library_size"
    """Counts per million. Values in other units are left as they are."""
    NONE = "none"

    @property
    def label(self) -> str:
        return _NORMALISATIONS[self]

    @classmethod
    def possible(cls, units: Units) -> list["Normalisation"]:
        return [each for each in cls if units is Units.COUNTS or each is not cls.LIBRARY_SIZE]


_NORMALISATIONS = {
    Normalisation.MEDIAN_RATIO: "by the median ratio of genes",
    Normalisation.LIBRARY_SIZE: "by library size alone",
    Normalisation.NONE: "not at all",
}


def usual_normalisation(n_genes: int, units: Units) -> Normalisation:
    """A handful of genes, picked for a reason, cannot show a sample's depth: their median is the signal."""
    if n_genes >= FEWEST_TO_NORMALISE or units is Units.COUNTS:
        return Normalisation.MEDIAN_RATIO
    return Normalisation.NONE
