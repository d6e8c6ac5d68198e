"""Sending the parts of a page that no callback touches as one component each, which `assets/static.js` draws.

Dash ties every component to its store and consults them all at each change, which is slow on a full page.
"""

from copy import copy
from typing import Any

from dash.development.base_component import Component


def with_static_parts(content: Any) -> Any:
    """The same page. Only sections, and what holds them, are left to Dash."""
    return _static(content) if (live := _live(content)) is None else live


def _static(content: Any) -> Any:
    if isinstance(content, Component | dict | list | tuple):
        return {"namespace": "exprism", "type": "Static", "props": {"content": content}}
    return content


def _live(content: Any) -> Any:
    """None if nothing in it needs Dash."""
    if isinstance(content, list | tuple):
        parts = list(map(_live, content))
        if all(part is None for part in parts):
            return None
        return [_static(own) if part is None else part for own, part in zip(content, parts, strict=True)]
    if not isinstance(content, Component):
        return None
    if content._namespace == "dash_core_components":
        return content
    is_section, children = hasattr(content, "data-section"), getattr(content, "children", None)
    children = with_static_parts(children) if is_section else _live(children)
    if children is None and not is_section:
        return None
    holder: Any = copy(content)
    holder.children = children
    return holder
