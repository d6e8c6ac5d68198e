"""Requests that an earlier release stored, and that this one has in another form or not at all."""

import re
from typing import Any

from pydantic import ConfigDict

from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, Result
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.request import QuickRequest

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

    def check(self, context: Context) -> None:
        raise Refusal(_NO_MORE)

    def identity(self, context: Context) -> dict[str, Any]:
        return self.model_dump()

    def title(self, context: Context) -> str:
        return self.kind

    def run(self, context: Context, progress: Progress) -> Result:
        raise Refusal(_NO_MORE)


def upgraded(request: Any) -> Any:
    """In today's form. Jobs and exported recipes of formats 1 and 2 hold four kinds that are now general."""
    match request:
        case {"kind": "sets", "comparison": fit, "collection": sets}:
            now = {"kind": "follow", "follow_up": "enrichment", "fit": fit, "settings": {"sets": sets}}
        case {"kind": "supsom", "map": fit}:
            now = {"kind": "follow", "follow_up": "supsom", "fit": fit, "settings": {}}
        case {"kind": "classifier", "map": fit, "variable": by}:
            now = {"kind": "follow", "follow_up": "classifier", "fit": fit, "settings": {"by": by}}
        case {"kind": "project", "map": fit, "classifier": classifier, "supsom": supsom, "centre": centre}:
            models = {"classifier": classifier, "supsom": supsom}
            now = {"kind": "apply", "fit": fit, "follow_ups": models, "options": {"centre": centre}}
        case _:
            return request
    return request | now
