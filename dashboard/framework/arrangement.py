"""The order and colours of groups in a cohort that the visitor cannot change. The address holds them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from exprism.analysis.core import Cohort, editing, variables
from exprism.analysis.core.design import Colour
from exprism.analysis.util.cache import remembered
from exprism.dashboard.framework.naming import opaque

PARAM = "arranged"
_BY_VARIABLE = TypeAdapter(dict[str, dict[str, Colour]])


def _read(text: str) -> dict[str, dict[str, str]]:
    with suppress(ValidationError):
        return _BY_VARIABLE.validate_json(text)
    return {}


def written(text: str, name: str, colours: Mapping[str, str]) -> str:
    """With this variable's groups in this order and these colours. With none, as the cohort has them."""
    given = _read(text) | {opaque(name): {opaque(group): colour for group, colour in colours.items()}}
    given = {variable: own for variable, own in given.items() if own}
    return _BY_VARIABLE.dump_json(given).decode() if given else ""


@remembered
def arranged(cohort: Cohort, text: str) -> Cohort:
    samples, given = cohort.samples, _read(text)
    for name in cohort.groupings:
        if own := given.get(opaque(name)):
            groups = {opaque(group): group for group in variables.groups(samples, name).categories}
            colours = {groups[id_]: colour for id_, colour in own.items() if id_ in groups}
            samples = editing.arrange_groups(samples, name, colours)
    return replace(cohort, samples=samples)
