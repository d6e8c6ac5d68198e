"""All that has been fitted to one cohort."""

from dataclasses import dataclass

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.differential import DifferentialResult
from exprism.analysis.method import SUPERSEDED
from exprism.analysis.outliers import OutlierResult, Planted
from exprism.analysis.overview import OverviewResult
from exprism.analysis.ranking import RankingResult
from exprism.analysis.signature import SignatureResult
from exprism.analysis.som import Classifier, SomResult
from exprism.analysis.summary.agreement import Agreement
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.sweep import Coverage, SweepResult, Trait


@dataclass(frozen=True, eq=False)
class Fits:
    """Each is None until it has been run."""

    cohort: Cohort
    overview: OverviewResult | None = None
    som: SomResult | None = None
    classifier: Classifier | None = None
    outliers: OutlierResult | None = None
    planted: Planted | None = None
    compare: DifferentialResult | None = None
    supersets: SupersetResult | None = None
    sweep: SweepResult | None = None
    coverage: Coverage | None = None
    trait: Trait | None = None
    rank: RankingResult | None = None
    agreement: Agreement | None = None
    signatures: tuple[SignatureResult, ...] = ()
    outdated: tuple[str, ...] = ()
    """The titles of those that an earlier version of Exprism made, and that should be run again."""

    @property
    def caution(self) -> str:
        return f"Outdated: {', '.join(self.outdated)}. {SUPERSEDED}" if self.outdated else ""
