"""Declining a job before it starts: too many waiting, or too large for the memory."""

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.home import Home
from exprism.analysis.workspace.storage.space import size_text
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.request import Request


def admit(home: Home, context: Context, request: Request) -> int:
    """Gives the bytes of memory that the job is expected to need."""
    request.check(context)
    most = home.config.queue_limit
    if sum(owner == context.owner for owner, _ in home.queue.waiting(request.quick)) >= most:
        raise Refusal(
            f"You have {most} jobs waiting, which is the limit. Let one finish, or cancel some under Jobs."
        )
    return fitting_memory(home, context, request)


def fitting_memory(home: Home, context: Context, request: Request) -> int:
    needed, most = int(request.memory(context)), home.config.memory_gb * GB
    if needed > most:
        raise Refusal(
            f"This would need about {size_text(needed)} of memory, and jobs may use {size_text(most)} here. "
            "Derive a cohort of fewer samples, choose smaller settings, or ask the admin to raise "
            "EXPRISM_MEMORY_GB."
        )
    return needed
