"""All that a task sees of its owner's workspace."""

from collections.abc import Callable
from typing import Any, TypeVar

from exprism.analysis.core import Units
from exprism.analysis.reference import Reference
from exprism.analysis.workspace.home import Home
from exprism.analysis.workspace.jobs.folder import Jobs
from exprism.analysis.workspace.storage.cohorts import Cohorts
from exprism.analysis.workspace.storage.collections import Collections
from exprism.analysis.workspace.storage.uploads import Uploads

Q = TypeVar("Q")


class Context:
    """It only reads: through it nothing can be queued, edited, shared or deleted."""

    def __init__(
        self,
        home: Home,
        cohorts: Cohorts,
        jobs: Jobs[Any],
        uploads: Uploads,
        collections: Collections,
        reference: Callable[[str], tuple[str, Reference]],
        reference_units: Callable[[str], Units],
    ) -> None:
        self.owner = cohorts.owner
        self.record = cohorts.record
        self.find_record = cohorts.find
        self.cohort = cohorts.load_revision
        self.check_copyable = cohorts.check_copyable
        self.job = jobs.get
        self.find_job = jobs.find
        self.result = jobs.result
        self.upload = uploads.source
        self.collection = collections.get
        self.reference = reference
        self.reference_units = reference_units
        self.checkpoints_of = home.checkpoints_of
        self.downloads = home.downloads
        self.scratch = jobs.folder / "unpacked"

    def request(self, key: str, kind: type[Q]) -> Q:
        request: Q = self.job(key).request_as(kind)
        return request
