"""A test's verdict, in one look on every page."""

from dash import html

from exprism.analysis.core.verdict import Verdict
from exprism.dashboard.components.text import Tone, badge, notice


def _tone(verdict: Verdict) -> Tone:
    return "good" if verdict is Verdict.SIGNIFICANT else "doubt"


def verdict_badge(verdict: Verdict) -> html.Span:
    return badge(verdict.value, _tone(verdict))


def verdict_notice(verdict: Verdict, reason: str, tone: Tone | None = None) -> html.Div:
    return notice([html.Strong(f"{verdict.value}. "), reason], tone or _tone(verdict))
