"""What every method shares of a study: its design, and the formats in which it is stored."""
