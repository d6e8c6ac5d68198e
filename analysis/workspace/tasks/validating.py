"""The request to project a stored cohort on a reference's map, for a validation."""

from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from exprism.analysis.method import Progress, Result
from exprism.analysis.method.work import usual_memory
from exprism.analysis.methods import gate_application
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.request import Request


class ProjectCohort(Request):
    """It reads and keeps nothing of the sample table, so an edit of that neither outdates nor outlasts it."""

    kind: Literal["project-cohort"] = "project-cohort"
    cohort: str
    reference: str

    def needs(self) -> set[str]:
        return {self.reference}

    def check(self, context: Context) -> None:
        if not context.find_job(self.reference):
            context.reference(self.reference)

    def identity(self, context: Context) -> dict[str, Any]:
        expression = context.record(self.cohort).expression_hash
        return self.model_dump() | {"expression": expression, "version": gate_application().version}

    def memory(self, context: Context) -> float:
        return usual_memory(context.cohort(self.cohort, None))

    def title(self, context: Context) -> str:
        return f"Project {context.record(self.cohort).name} for validation"

    def result_kind(self, context: Context) -> type[Result]:
        return gate_application().result

    def run(self, context: Context, progress: Progress) -> Result:
        progress(0.2, "Projecting the samples")
        reference = context.reference(self.reference)[1]
        cohort = context.cohort(self.cohort, context.record(self.cohort).revision).uncorrected
        unlabelled = replace(cohort, samples=pd.DataFrame(index=cohort.samples.index))
        return reference.gate.project_cohort(unlabelled, list(reference.scorers.values()))
