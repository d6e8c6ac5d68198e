"""Notices and other plain blocks. Users' text goes only into components that show it as text."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from dash import html

Tone = Literal["plain", "good", "doubt", "bad"]


def notice(content: Any, tone: Tone = "plain") -> html.Div:
    return html.Div(content, className=f"notice {tone}", role="alert" if tone == "bad" else "note")


def badge(text: str, tone: Tone = "plain") -> html.Span:
    return html.Span(text, className=f"tag {tone}")


def panel(title: str, *children: Any) -> html.Section:
    return html.Section([html.H2(title), *children], className="panel")


def empty_state(title: str, explanation: str, *children: Any) -> html.Section:
    return html.Section([html.H2(title), html.P(explanation), *children], className="panel empty")


def hint(text: Any) -> html.P:
    return html.P(text, className="hint")


def facts(values: Mapping[str, Any]) -> html.Dl:
    return html.Dl(
        [html.Div([html.Dt(name), html.Dd(value)]) for name, value in values.items()], className="facts"
    )


def bullets(items: Iterable[Any]) -> html.Ul | None:
    entries = [html.Li(item) for item in items]
    return html.Ul(entries, className="bullets") if entries else None


def fold(summary: str, *children: Any, unfolded: bool = False) -> html.Details:
    return html.Details([html.Summary(summary), html.Div(children)], className="fold", open=unfolded or None)


def methods_fold(paragraph: str, summary: str = "Methods") -> html.Details:
    return fold(summary, html.P(paragraph, className="methods"))


def menu(summary: str, *children: Any, **attributes: Any) -> html.Details:
    """It opens over the page, and a click elsewhere closes it."""
    return html.Details([html.Summary(summary), html.Div(children)], className="menu", **attributes)


def side_by_side(*children: Any, wider_first: bool = False) -> html.Div:
    return html.Div(
        children, className="side-by-side" + " wider-first" * (wider_first and len(children) == 2)
    )


def small_table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> html.Div:
    head = html.Thead(html.Tr([html.Th(cell) for cell in header]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows])
    return html.Div(html.Table([head, body]), className="small-table")


def duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
