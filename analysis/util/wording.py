"""Phrases that messages and captions share."""

from collections.abc import Iterable, Mapping

MARK = "\x01"  # Not NUL, at which pandas stops comparing text.
"""On each side of a group's name in a sentence. Split there, its odd parts are the names."""


def counted(number: int, noun: str) -> str:
    """`1 gene`, `1,200 genes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 5) -> str:
    """`A, B, C and 12 more`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def marked(name: str) -> str:
    return f"{MARK}{name}{MARK}"


def renamed_parts(parts: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(names.get(part, part) if i % 2 else part for i, part in enumerate(parts))
