"""Editing a stored cohort's sample table, design and normalisation. Each edit says what it did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from exprism.analysis.core import Cohort, Normalisation, editing, variables
from exprism.analysis.core.declaring import design_of, inherited, with_copies
from exprism.analysis.core.design import Role, StudyDesign, declare
from exprism.analysis.core.group_names import substages
from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Receipt, SampleTable, Source, read_samples
from exprism.analysis.readers.restating import with_table
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace.storage.cohorts import Cohorts


def joined_to(
    samples: pd.DataFrame, tables: Sequence[Source], answers: Mapping[str, str], add: bool
) -> SampleTable:
    """The sample table as it would be with these added to it, or in its place.

    In its place, the variables that stay keep their roles and orders, but outcomes are read afresh.
    """
    if add:
        return read_samples(tables, samples, answers)
    read = read_samples(tables, list(samples.index), answers)
    own = design_of(read.table)
    design = inherited(samples, read.table).model_copy(
        update={"outcomes": own.outcomes, "copies": own.copies}
    )
    return replace(read, table=declare(read.table, design))


def exported_design(samples: pd.DataFrame) -> StudyDesign:
    """Without the groups that the table no longer has, such as that of a patient who was excluded."""
    design = design_of(samples)
    named = {*design.orders, *design.references, *design.tissues, *design.colours}
    present = {name: set(variables.as_text(samples[name])) for name in named}

    def of_those_present(given: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
        return {n: {g: each for g, each in own.items() if g in present[n]} for n, own in given.items()}

    return design.model_copy(
        update={
            "orders": {n: tuple(g for g in groups if g in present[n]) for n, groups in design.orders.items()},
            "references": {n: group for n, group in design.references.items() if group in present[n]},
            "tissues": of_those_present(design.tissues),
            "colours": of_those_present(design.colours),
        }
    )


@dataclass(frozen=True)
class Editor:
    cohorts: Cohorts
    cohort_id: str

    def take(self, tables: Sequence[Source], answers: Mapping[str, str], add: bool) -> str:
        """Joined only now, so that an edit made since the tables were looked at is not lost."""

        def change(cohort: Cohort, receipt: Receipt) -> tuple[Cohort, Receipt, str]:
            read = joined_to(cohort.samples, tables, answers, add)
            done = "Added the variables of" if add else "Took the sample table from"
            asked = [f"{each.text} {each.answer_label}." for each in read.questions if "pair:" not in each.id]
            description = " ".join([f"{done} {listed(table.name for table in tables)}.", *read.notes, *asked])
            return replace(cohort, samples=read.table), with_table(receipt, read, add), description

        return self.cohorts.edit(self.cohort_id, change)

    def normalise(self, normalisation: Normalisation) -> str:
        def change(cohort: Cohort, receipt: Receipt) -> tuple[Cohort, Receipt, str]:
            if normalisation not in Normalisation.possible(cohort.units):
                raise Refusal(f"Only read counts have a library size, and these are {cohort.units.label}.")
            return (
                replace(cohort, normalisation=normalisation),
                receipt,
                f"Samples are normalised {normalisation.label}.",
            )

        return self.cohorts.edit(self.cohort_id, change)

    def set_cell(self, name: str, position: int, text: str) -> str:
        def describe(old: pd.DataFrame, new: pd.DataFrame) -> str:
            was, now = (variables.as_text(table[name]).iloc[position] for table in (old, new))
            return f"Changed {name} of {old.index[position]} from {_quoted(was)} to {_quoted(now)}."

        return self.edit(lambda old: editing.set_cell(old, name, position, text), describe)

    def assign(self, name: str, positions: Sequence[int], label: str) -> str:
        def describe(old: pd.DataFrame, new: pd.DataFrame) -> str:
            variable, names = editing.variable_spelling(new, name), listed(old.index[sorted(positions)])
            group = new[variable].iloc[positions[0]]
            return (
                f"Set {variable} to “{group}” for {names}." if group else f"Cleared {variable} for {names}."
            )

        return self.edit(lambda old: editing.assign_group(old, name, positions, label), describe)

    def merge(self, name: str, merged: Sequence[str], label: str) -> str:
        return self.edit(
            lambda old: editing.merge_groups(old, name, merged, label),
            lambda old, _: (
                f"In {name}, {listed(merged)} became “{editing.spelling(old, name, label, merged)}”."
            ),
        )

    def merge_substages(self, name: str) -> str:
        def describe(old: pd.DataFrame, _: pd.DataFrame) -> str:
            merged = substages(variables.groups(old, name).categories)
            return f"In {name}, merged {listed(merged, 10)} into their stages."

        return self.edit(lambda old: editing.merge_substages(old, name), describe)

    def retype(self, name: str, quantity: bool) -> str:
        def describe(old: pd.DataFrame, _: pd.DataFrame) -> str:
            if not quantity or not len(lost := variables.not_numbers(old[name])):
                return f"Made {name} {'a quantity' if quantity else 'groups'}."
            places = listed(f"“{value}” for {sample}" for sample, value in lost.items())
            return f"Made {name} a quantity. That leaves {counted(len(lost), 'value')} missing: {places}."

        return self.edit(lambda old: editing.retype(old, name, quantity=quantity), describe)

    def set_role(self, role: Role, name: str) -> str:
        done = f"The {role} is given by {name}." if name else f"No variable gives the {role}."
        return self.edit(lambda old: editing.set_role(old, role, name), lambda *_: done)

    def order(self, name: str, first: Sequence[str]) -> str:
        return self.edit(
            lambda old: editing.order_groups(old, name, first),
            lambda _, new: f"Ordered {name} as {listed(variables.groups(new, name).categories, 10)}.",
        )

    def arrange(self, name: str, colours: Mapping[str, str]) -> str:
        done = f"Set the order and colours in which figures show {name}: {listed(colours, 10)}."
        return self.edit(lambda old: editing.arrange_groups(old, name, colours), lambda *_: done)

    def set_reference(self, name: str, label: str) -> str:
        return self.edit(
            lambda old: editing.set_reference(old, name, label),
            lambda _, new: f"The reference group of {name} is “{variables.reference(new, name)}”.",
        )

    def set_outcome(self, time: str, event: str, values: Sequence[str], unit: str) -> str:
        return self.edit(
            lambda old: editing.set_outcome(old, time, event, values, unit),
            lambda _, new: next(
                f"{each.title}: {each}." for each in design_of(new).outcomes if each.event == event
            ),
        )

    def remove_outcome(self, event: str) -> str:
        return self.edit(
            lambda old: editing.remove_outcome(old, event), lambda *_: f"{event} is no longer an outcome."
        )

    def declare(self, design: StudyDesign, source: str) -> str:
        def change(old: pd.DataFrame) -> pd.DataFrame:
            if design.within(old.columns) != design:
                raise Refusal(f"{source} names variables that this sample table lacks.")
            return with_copies(declare(old, design))

        return self.edit(change, lambda *_: f"Took the study design from {source}.")

    def edit(
        self,
        change: Callable[[pd.DataFrame], pd.DataFrame],
        describe: Callable[[pd.DataFrame, pd.DataFrame], str],
    ) -> str:
        """`describe` is given the table before and after."""

        def edit(cohort: Cohort, receipt: Receipt) -> tuple[Cohort, Receipt, str]:
            edited = change(cohort.samples)
            return replace(cohort, samples=edited), receipt, describe(cohort.samples, edited)

        return self.cohorts.edit(self.cohort_id, edit)


def _quoted(value: str | None) -> str:
    return f"“{value}”" if value else "blank"
