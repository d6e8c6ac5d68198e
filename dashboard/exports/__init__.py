"""The files that hold more than one figure or table."""
