"""Edits of a sample table and of its design. Each gives a new table, or refuses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.declaring import carried_over, design_of, with_copies
from exprism.analysis.core.design import ROLES, Role, declare
from exprism.analysis.core.group_names import plain_label, substages
from exprism.analysis.core.outcomes import MOST_CODES, PER_YEAR, describe, event_codes, guess_endpoints
from exprism.analysis.core.variables import LONGEST_NAME, as_text, groups, is_measurement, variable
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.util.wording import listed


def spelling(samples: pd.DataFrame, name: str, label: str, besides: Sequence[str] = ()) -> str:
    """The variable's own spelling of a typed group, if it has that group `besides` those being renamed."""
    labels = groups(samples, name).categories if name in samples else []
    known = [each for each in labels if each not in besides]
    label = " ".join(label.split())
    by_plain_label = {plain_label(each): each for each in known}
    return label if label in known else by_plain_label.get(plain_label(label), label)


def variable_spelling(samples: pd.DataFrame, name: str) -> str:
    name = name.strip()
    return name if name in samples else {each.casefold(): each for each in samples}.get(name.casefold(), name)


def assign_group(samples: pd.DataFrame, name: str, positions: Sequence[int], label: str) -> pd.DataFrame:
    """Put samples in a group, adding the variable or the group if it is new. A blank label clears them."""
    if not (name := variable_spelling(samples, name)):
        raise Refusal("Name the variable.")
    if name.lower() == "sample":
        raise Refusal("“sample” is the column of sample names. Give the variable another name.")
    if not len(positions):
        raise Refusal("Tick at least one sample.")
    if name in samples and is_measurement(samples[name]):
        raise Refusal(f"“{name}” holds measurements, not groups. Give the groups a variable of their own.")
    return _labelled(samples, name, dict.fromkeys(positions, spelling(samples, name, label)))


def set_cell(samples: pd.DataFrame, name: str, position: int, text: str) -> pd.DataFrame:
    """A blank clears it. A column of numbers takes only numbers."""
    values, text = variable(samples, name), text.strip()
    if not pd.api.types.is_numeric_dtype(values):
        return assign_group(samples, name, [position], text)
    number = pd.to_numeric(text, errors="coerce") if text else math.nan
    if text and not math.isfinite(number):
        if not is_measurement(values) and name not in design_of(samples).outcome_variables:
            return assign_group(samples, name, [position], text)
        raise Refusal(
            f"“{name}” holds numbers, and “{text}” is not one. Write it as 12.5, or leave it blank."
        )
    edited = values.astype(float)
    edited.iloc[position] = number
    # An edit of one cell does not turn a quantity into groups.
    lost_its_type = is_measurement(values) and not is_measurement(edited)
    return _with(samples, name, edited.astype("float32") if lost_its_type else edited)


def add_groups(samples: pd.DataFrame, name: str, labels: pd.Categorical) -> pd.DataFrame:
    if name in samples:
        raise Refusal(f"There is already a variable “{name}”. Choose another name.")
    return _with(samples, name, as_text(pd.Series(labels, samples.index)))


def merge_groups(samples: pd.DataFrame, name: str, merged: Sequence[str], label: str) -> pd.DataFrame:
    """Give several groups one label. With one group, this renames it."""
    members = groups(samples, name).isin(merged).nonzero()[0]
    if not len(members):
        raise Refusal("Choose the groups to merge.")
    if not label.strip():
        raise Refusal("Name the merged group.")
    return _labelled(samples, name, dict.fromkeys(members, spelling(samples, name, label, merged)))


def merge_substages(samples: pd.DataFrame, name: str) -> pd.DataFrame:
    labels = groups(samples, name)
    if not (stages := substages(labels.categories)):
        raise Refusal(f"“{name}” has no substages, such as IIA and IIB.")
    return _labelled(samples, name, {i: stages[label] for i, label in enumerate(labels) if label in stages})


def retype(samples: pd.DataFrame, name: str, *, quantity: bool) -> pd.DataFrame:
    """Make a variable a quantity, in which text becomes missing, or make it groups."""
    values = variable(samples, name)
    if is_measurement(values) == quantity:
        return samples
    changed = variables.as_numbers(values) if quantity else as_text(values)
    if changed.isna().all():
        raise Refusal(f"“{name}” holds no numbers: it has {listed(as_text(values).dropna().unique())}.")
    must_be_marked = quantity and not is_measurement(changed)
    edited = _with(samples, name, changed.astype("float32") if must_be_marked else changed)
    roles = {role: own for role, own in design_of(edited).roles.items() if own != name or not quantity}
    return _redeclared(edited, roles=roles)


def set_role(samples: pd.DataFrame, role: Role, name: str) -> pd.DataFrame:
    """A blank name clears the role. Numbers that take a role are labels from then on."""
    if role not in ROLES:
        raise Refusal(f"There is no role “{role}”. Choose from: {', '.join(ROLES)}.")
    if name and is_measurement(variable(samples, name)):
        samples = retype(samples, name, quantity=False)
    roles = design_of(samples).roles | {role: name}
    return _redeclared(samples, roles={each: own for each, own in roles.items() if own})


def order_groups(samples: pd.DataFrame, name: str, first: Sequence[str]) -> pd.DataFrame:
    """These come first, in this order. Of two groups, the first is the reference."""
    leading = [_group(samples, name, each) for each in first]
    order = tuple(dict.fromkeys([*leading, *groups(samples, name).categories]))
    design = design_of(samples)
    references = {each: own for each, own in design.references.items() if each != name or len(order) > 2}
    return _redeclared(samples, orders=design.orders | {name: order}, references=references)


def arrange_groups(samples: pd.DataFrame, name: str, colours: Mapping[str, str]) -> pd.DataFrame:
    """The order and colours that figures show. The reference stays, so that no result changes."""
    design, present = design_of(samples), groups(samples, name).categories
    if not set(colours) <= set(present):
        raise Refusal(f"The groups of “{name}” have changed. Reload the page.")
    return _redeclared(
        samples,
        orders=design.orders | {name: tuple(dict.fromkeys([*colours, *present]))},
        references=design.references | {name: variables.reference(samples, name)},
        colours=design.colours | {name: dict(colours)},
    )


def set_reference(samples: pd.DataFrame, name: str, label: str) -> pd.DataFrame:
    label = _group(samples, name, label)
    if len(groups(samples, name).categories) == 2:
        return order_groups(samples, name, [label])
    return _redeclared(samples, references=design_of(samples).references | {name: label})


def set_outcome(
    samples: pd.DataFrame, time: str, event: str, values: Sequence[str], unit: str
) -> pd.DataFrame:
    """Declare an outcome, or correct the one of this event. What is left blank stays, or is guessed."""
    if time == event:
        raise Refusal("An outcome needs one variable for the time, and another for the event.")
    if not pd.api.types.is_numeric_dtype(variable(samples, time)):
        raise Refusal(f"“{time}” must hold numbers to be a time.")
    codes = event_codes(variable(samples, event)).dropna().unique()
    if len(codes) > MOST_CODES:
        raise Refusal(f"“{event}” has too many values to be an event: {listed(codes)}.")
    if unknown := [value for value in values if value not in codes]:
        raise Refusal(f"“{event}” is never {listed(unknown)}. It has {listed(codes, MOST_CODES)}.")
    design = design_of(samples)
    if {time, event} & set(design.copies):
        raise Refusal(_follows(design.copies, time if time in design.copies else event))
    old = next((each for each in design.outcomes if each.event == event), None)
    titles = [
        each.title
        for each in guess_endpoints(samples[[time, event]])
        if each.title not in {o.title for o in design.outcomes}
    ]
    title = old.title if old else next(iter(titles), f"Time to {event}")
    new = old if old and old.time == time else describe(samples, title, time, event)
    new = replace(new, unit=unit or new.unit, event_values=tuple(sorted(values)) or new.event_values)
    if not new.event_values:
        raise Refusal(
            f"Say which values of “{event}” mean that the event happened: {listed(codes, MOST_CODES)}."
        )
    if new.unit not in PER_YEAR:
        raise Refusal(f"Say whether “{time}” is in days, months or years.")
    outcomes = (
        tuple(new if each is old else each for each in design.outcomes) if old else (*design.outcomes, new)
    )
    return with_copies(_redeclared(samples, outcomes=outcomes))


def remove_outcome(samples: pd.DataFrame, event: str) -> pd.DataFrame:
    """Its variables stay."""
    design = design_of(samples)
    outcomes = tuple(each for each in design.outcomes if each.event != event)
    sources = {name for each in outcomes for name in each.variables}
    copies = {name: source for name, source in design.copies.items() if source in sources}
    return _redeclared(samples, outcomes=outcomes, copies=copies)


def _group(samples: pd.DataFrame, name: str, label: str) -> str:
    known = groups(samples, name).categories
    if is_measurement(samples[name]):
        raise Refusal(f"“{name}” holds measurements, not groups.")
    if (label := spelling(samples, name, label)) not in known:
        raise NotFound(f"“{name}” has no group “{label}”. Its groups are: {listed(known, 20)}.")
    return label


def _labelled(samples: pd.DataFrame, name: str, labels: Mapping[int, str]) -> pd.DataFrame:
    if max(len(name), *map(len, labels.values())) > LONGEST_NAME:
        raise Refusal(f"A name can have {LONGEST_NAME} characters at most.")
    values = as_text(samples[name]) if name in samples else pd.Series(None, samples.index, dtype=object)
    values.iloc[list(labels)] = [label or None for label in labels.values()]
    return _with(samples, name, values)


def _with(samples: pd.DataFrame, name: str, values: pd.Series) -> pd.DataFrame:
    if name in (copies := design_of(samples).copies):
        raise Refusal(_follows(copies, name))
    edited = samples.copy()
    edited[name] = values
    return carried_over(samples, edited)


def _follows(copies: Mapping[str, str], name: str) -> str:
    return f"“{name}” is worked out from “{copies[name]}”. Change that, and it will follow."


def _redeclared(samples: pd.DataFrame, **changes: Any) -> pd.DataFrame:
    return declare(samples, design_of(samples).model_copy(update=changes))
