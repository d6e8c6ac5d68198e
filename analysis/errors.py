"""Errors whose message is written for the user. Anything else that is raised is a bug."""


class Refusal(Exception):
    """The input cannot give a right answer. The message names the cause and the remedy."""


class NotFound(Refusal):
    """The thing asked for does not exist, or belongs to someone else."""
