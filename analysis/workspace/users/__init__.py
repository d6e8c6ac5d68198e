"""Accounts, and what they share."""
