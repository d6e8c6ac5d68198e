"""Which part of a caption is always in sight."""

import re

SENTENCES_SHOWN = 2
WARNING = re.compile(
    r"caution|circular|confounded|not (significant|valid)|may not hold|no evidence|doubtful", re.IGNORECASE
)
"""Word a warning with one of these, and it is never folded away."""
_SENTENCE_END = re.compile(r"(?<!\bal\.)(?<=[.?])\s+(?=[^a-z\s])")


def folded(caption: str) -> tuple[str, str]:
    """Its first sentences with every warning; and the rest."""
    shown, rest = list[str](), list[str]()
    for place, sentence in enumerate(_SENTENCE_END.split(caption.strip())):
        (shown if place < SENTENCES_SHOWN or WARNING.search(sentence) else rest).append(sentence)
    return " ".join(shown), " ".join(rest)
