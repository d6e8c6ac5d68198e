"""Guessing a table's design, and keeping it true while the table is edited."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.design import Endpoint, StudyDesign, declare, declared
from exprism.analysis.core.group_names import in_order
from exprism.analysis.core.outcomes import OVERALL, event_flags, event_values, guess_endpoints, is_event
from exprism.analysis.core.roles import guess_roles
from exprism.analysis.core.specimens import tissues
from exprism.analysis.core.variables import as_text, is_measurement


def design_of(samples: pd.DataFrame) -> StudyDesign:
    return declared(samples) or _with_guesses(samples, StudyDesign(), ())


def with_design(samples: pd.DataFrame) -> pd.DataFrame:
    """The table, declaring its guessed design if it declares none."""
    return samples if declared(samples) else declare(samples, design_of(samples))


def carried_over(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The edited table, with the design of the old one. Renamed groups keep their meaning and their place.

    Only the variables that are new are guessed at, so a role that was cleared stays so.
    """
    return with_copies(declare(new, inherited(old, new)))


def inherited(old: pd.DataFrame, new: pd.DataFrame) -> StudyDesign:
    design = design_of(old).within(new.columns)
    for name in old.columns.intersection(new.columns):
        if not old[name].equals(new[name]):
            design = _follow(design, old, new, name)
    return _with_guesses(new, design, old.columns)


def with_copies(samples: pd.DataFrame) -> pd.DataFrame:
    """With the variables that restate an outcome worked out afresh."""
    design, table = design_of(samples), samples.copy()
    for name, source in design.copies.items():
        for outcome in (each for each in design.outcomes if source in each.variables):
            events, times = event_flags(samples, outcome), samples[outcome.time]
            times = times.where(events == 1, samples[outcome.follow_up]) if outcome.follow_up else times
            table[name] = events if source == outcome.event else times
    return table


def successors(old: pd.Series, new: pd.Series) -> dict[str, str]:
    """The new name of each group that was renamed or merged into another: that of most of its samples."""
    pairs = pd.DataFrame({"old": as_text(old), "new": as_text(new)}).dropna()
    likeliest = pairs.value_counts().index.to_frame(index=False).drop_duplicates("old")
    all_renamed, present = same_groups(old, new), set(pairs["new"])
    return {
        was: now for was, now in likeliest.to_numpy() if was != now and (all_renamed or was not in present)
    }


def same_groups(old: pd.Series, new: pd.Series) -> bool:
    """Whether they divide the samples alike, under whatever names."""
    return bool((pd.factorize(old)[0] == pd.factorize(new)[0]).all())


def _with_guesses(samples: pd.DataFrame, design: StudyDesign, seen: Collection[str]) -> StudyDesign:
    fresh = [name for name in samples.columns if name not in seen]
    if not fresh:
        return design
    taken = design.outcomes_and_copies
    found = [
        each
        for each in guess_endpoints(samples.drop(columns=list(taken)))
        if set(each.variables) & set(fresh) and each.title not in {known.title for known in design.outcomes}
    ]
    outcomes = tuple(sorted([*design.outcomes, *found], key=lambda each: each.title != OVERALL))
    roles = guess_roles(samples, fresh) | design.roles
    return design.model_copy(update={"roles": roles, "outcomes": outcomes})


def _follow(design: StudyDesign, old: pd.DataFrame, new: pd.DataFrame, name: str) -> StudyDesign:
    if is_measurement(new[name]) or is_measurement(old[name]):
        return design
    names, before = successors(old[name], new[name]), variables.groups(old, name)
    outcomes = tuple(
        _recoded(each, old, new, names) if each.event == name else each for each in design.outcomes
    )
    design = design.model_copy(update={"outcomes": outcomes})
    if not names:
        return design
    order = tuple(dict.fromkeys(names.get(label, label) for label in before.categories))
    kept = set(before.categories).intersection(as_text(new[name])) - set(names)
    kinds = {
        names.get(label, label): kind
        for label, kind in tissues(old, name).items()
        if names.get(label) not in kept
    }
    changes: dict[str, object] = {"tissues": design.tissues | {name: kinds}}
    if name in design.orders or list(order) != in_order(order):
        changes["orders"] = design.orders | {name: order}
    if own := design.colours.get(name):
        renamed = {names[label]: colour for label, colour in reversed(own.items()) if label in names}
        changes["colours"] = design.colours | {name: renamed | {g: own[g] for g in own if g not in names}}
    if name in design.references or (same_groups(old[name], new[name]) and len(order) > 2):
        first = variables.reference(old, name)
        changes["references"] = design.references | {name: names.get(first, first)}
    return design.model_copy(update=changes)


def _recoded(outcome: Endpoint, old: pd.DataFrame, new: pd.DataFrame, names: Mapping[str, str]) -> Endpoint:
    """A value that the column had keeps its meaning. A new one has that of its words, or else of its past."""
    if not outcome.event_values:
        return replace(outcome, event_values=event_values(new[outcome.event], outcome.title))
    known = set(as_text(old[outcome.event]).dropna()) - set(names)
    events = {value for value in outcome.event_values if value not in names}
    for value in set(as_text(new[outcome.event]).dropna()) - known:
        past = {was in outcome.event_values for was, now in names.items() if now == value}
        if (by_words := is_event(value, outcome.title)) is None and len(past) > 1:
            return replace(outcome, event_values=())
        if by_words or (by_words is None and past == {True}):
            events.add(value)
    return replace(outcome, event_values=tuple(sorted(events)))
