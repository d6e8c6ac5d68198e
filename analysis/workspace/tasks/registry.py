"""What a job can be asked to do. A request is plain JSON, so any process can run it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Discriminator, Field, Tag, TypeAdapter

from exprism.analysis.methods import FOLLOW_UPS, METHODS
from exprism.analysis.workspace.jobs.record import JobRecord
from exprism.analysis.workspace.tasks.earlier import Retired, upgraded
from exprism.analysis.workspace.tasks.fitting import Apply, Fit, Follow
from exprism.analysis.workspace.tasks.imports import Read, ReadAlone
from exprism.analysis.workspace.tasks.reports import Agree, Freeze, ImportReference, Report
from exprism.analysis.workspace.tasks.request import Request
from exprism.analysis.workspace.tasks.stored_samples import ReadStored
from exprism.analysis.workspace.tasks.validating import ProjectCohort
from exprism.analysis.workspace.tasks.xena import Download

_Readings = Read | ReadAlone | ReadStored | Download
_Known = _Readings | Fit | Follow | Apply | Agree | Freeze | ImportReference | Report | ProjectCohort
_KINDS = {request.model_fields["kind"].default for request in get_args(_Known)}
AnyRequest = Annotated[_Known, Field(discriminator="kind"), BeforeValidator(upgraded)]
ID = re.compile(r"\b(?:[0-9a-f]{24}|[0-9a-f]{12})\b")
parse_request = TypeAdapter[AnyRequest](AnyRequest).validate_json


def _status(request: Any) -> str:
    if not isinstance(request, dict):
        return "retired" if isinstance(request, Retired) else "known"
    kind = request.get("kind")
    gone = {"fit": request.get("method") not in METHODS, "follow": request.get("follow_up") not in FOLLOW_UPS}
    return "retired" if kind not in _KINDS or gone.get(str(kind)) else "known"


class Job(JobRecord):
    request: Annotated[
        Annotated[AnyRequest, Tag("known")] | Annotated[Retired, Tag("retired")],
        Discriminator(_status),
        BeforeValidator(upgraded),
    ]

    @property
    def quick(self) -> bool:
        return self.request.quick


def with_ids(request: Request, ids: Mapping[str, str]) -> AnyRequest:
    """About other cohorts, revisions, uploads or jobs: those that `ids` gives for its own."""
    return parse_request(ID.sub(lambda old: ids.get(old[0], old[0]), request.model_dump_json()))
