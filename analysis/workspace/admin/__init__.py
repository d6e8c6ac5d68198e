"""Backups, health checks and repairs."""
