"""Where the shipped data lies. The folders keep their places in a checkout and in an installed wheel."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
PRECOMPUTED = ROOT / "precomputed"
