"""Phrases that messages and captions share."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    """`1 gene`, `1,200 genes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 5) -> str:
    """`A, B, C and 12 more`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
