"""Errors whose message is written for the user. Anything else that is raised is a bug."""


class Refusal(Exception):
    """The input cannot give a right answer. The message names the cause and the remedy."""


class NotFound(Refusal):
    """The thing asked for does not exist, or belongs to someone else."""


class Inapplicable(Refusal):
    """The cohort lacks what this needs. A page then offers an example that has it."""

    def __init__(self, message: str, method: str = "") -> None:
        super().__init__(message)
        self.method = method
