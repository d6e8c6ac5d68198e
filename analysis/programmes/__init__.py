"""Gene programmes: named sets of genes that rise and fall together, with a frozen score for each sample."""

from exprism.analysis.programmes.plugin import KNOWN, PROGRAMMES
from exprism.analysis.programmes.result import Programmes
from exprism.analysis.programmes.settings import KnownSettings, ProgrammeSettings
