"""The commands that need the analysis layer, by name."""

from exprism.analysis.methods import METHODS
from exprism.analysis.signature import SIGNATURE
from exprism.dashboard.commands import (
    analysing,
    cohorts,
    coverage,
    fitting,
    gene_lists,
    hosting,
    identifying,
    programmes,
    projecting,
    references,
    samples,
    survival,
    users,
    validating,
)

_WRITTEN = (
    cohorts.import_,
    cohorts.export,
    cohorts.correct,
    cohorts.download,
    samples.samples,
    cohorts.share,
    cohorts.delete,
    hosting.backup,
    hosting.doctor,
    hosting.jobs,
    hosting.restore,
    users.user,
    coverage.coverage,
    analysing.analyse,
    analysing.figure,
    references.reference,
    references.report,
    gene_lists.gene_list,
    programmes.programmes,
    identifying.identify,
    projecting.project,
    survival.survival,
    validating.validate,
)
# The signature's is `survival --genes`.
_OF_METHODS = (fitting.command_for(method) for method in METHODS.values() if method is not SIGNATURE)
COMMANDS = {str(command.name): command for command in (*_OF_METHODS, *_WRITTEN)}
"""A method gets a command of its name, unless one has been written for it."""
