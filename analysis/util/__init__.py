"""Files, text, logging and lazy imports."""
