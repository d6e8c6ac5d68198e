"""What the numbers in an expression table measure."""

from enum import StrEnum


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
