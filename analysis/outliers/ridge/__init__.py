"""The default caller: leave-one-out ridge regression, and a moderated t test."""
