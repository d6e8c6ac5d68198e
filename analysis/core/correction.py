"""What a cohort that was corrected for a batch keeps of its original."""

from dataclasses import dataclass

from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.units import Normalisation, Units


@dataclass(frozen=True, eq=False)
class Correction(Stored):
    """The values, units and normalisation are the original's, so tests can be made after that is deleted."""

    values: Array
    units: Units
    normalisation: Normalisation
    batch: str
    kept: tuple[str, ...]
    methods: str
    """How the values were normalised and corrected, in words fit for a paper."""

    @property
    def summary(self) -> str:
        kept = " and ".join(f"“{name}”" for name in self.kept) or "no variable"
        return f"Corrected for “{self.batch}”, keeping {kept}"
