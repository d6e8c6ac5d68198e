"""Figures of a contrast."""
