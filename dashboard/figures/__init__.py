"""Pure functions from results to figures, each with the table behind it."""
