"""Requests that an earlier release stored, and that this one no longer knows."""

import re
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import ConfigDict, Discriminator, Tag

from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, Result
from exprism.analysis.methods import FOLLOW_UPS, METHODS
from exprism.analysis.workspace.tasks.registry import AnyRequest
from exprism.analysis.workspace.tasks.request import QuickRequest

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store

_KINDS = {request.model_fields["kind"].default for request in get_args(get_args(AnyRequest)[0])}
_NO_MORE = "This version of Exprism no longer does this kind of job."


class Retired(QuickRequest):
    """Its job is listed and keeps its files until it is deleted, but is never run."""

    model_config = ConfigDict(frozen=True, extra="allow")

    kind: str

    @property
    def if_rekeyed(self) -> str:
        return ""

    def uploads(self) -> set[str]:
        """Any id in it may be that of an upload."""
        return set(re.findall(r"\b[0-9a-f]{24}\b", self.model_dump_json()))

    def check(self, store: "Store") -> None:
        raise Refusal(_NO_MORE)

    def identity(self, store: "Store") -> dict[str, Any]:
        return self.model_dump()

    def title(self, store: "Store") -> str:
        return self.kind

    def run(self, store: "Store", progress: Progress) -> Result:
        raise Refusal(_NO_MORE)


def _status(request: Any) -> str:
    if not isinstance(request, dict):
        return "retired" if isinstance(request, Retired) else "known"
    kind = request.get("kind")
    gone = {"fit": request.get("method") not in METHODS, "follow": request.get("follow_up") not in FOLLOW_UPS}
    return "retired" if kind not in _KINDS or gone.get(str(kind)) else "known"


StoredRequest = Annotated[
    Annotated[AnyRequest, Tag("known")] | Annotated[Retired, Tag("retired")], Discriminator(_status)
]
