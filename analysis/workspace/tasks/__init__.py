"""What a job can be asked to do."""

from exprism.analysis.workspace.tasks.fitting import Apply, Fit, Follow
from exprism.analysis.workspace.tasks.imports import Read, ReadAlone
from exprism.analysis.workspace.tasks.registry import AnyRequest, Job
from exprism.analysis.workspace.tasks.reports import Agree, Freeze, ImportReference, NewReference, Report
from exprism.analysis.workspace.tasks.request import Request
from exprism.analysis.workspace.tasks.stored_samples import ReadStored
from exprism.analysis.workspace.tasks.validating import ProjectCohort
from exprism.analysis.workspace.tasks.xena import Download
