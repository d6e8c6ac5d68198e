"""The verdicts on a test and on a new sample, in one look on every page."""

from dash import html

from exprism.analysis.core.verdict import VERDICTS, Verdict
from exprism.dashboard.components.text import Tone, badge, notice

SAMPLE_TONES: dict[str, Tone] = dict(zip(VERDICTS, ("good", "doubt", "bad"), strict=True))


def _tone(verdict: Verdict) -> Tone:
    return "good" if verdict is Verdict.SIGNIFICANT else "doubt"


def verdict_badge(verdict: Verdict) -> html.Span:
    return badge(verdict.value, _tone(verdict))


def verdict_notice(verdict: Verdict, reason: str, tone: Tone | None = None) -> html.Div:
    return notice([html.Strong(f"{verdict.value}. "), reason], tone or _tone(verdict))
