"""Declining a job before it starts: too many waiting, too large for the memory, or no room for its result."""

from typing import TYPE_CHECKING

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.storage import space
from exprism.analysis.workspace.tasks.request import Request

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store


def admit(store: "Store", request: Request) -> int:
    """Gives the bytes of memory that the job is expected to need."""
    request.check(store)
    most = store.workspace.config.queue_limit
    if sum(owner == store.owner for owner, _ in store.workspace.queue.waiting(request.quick)) >= most:
        raise Refusal(
            f"You have {most} jobs waiting, which is the limit. Let one finish, or cancel some under Jobs."
        )
    memory = fitting_memory(store, request)
    space.make_room(store)
    return memory


def fitting_memory(store: "Store", request: Request) -> int:
    needed, most = int(request.memory(store)), store.workspace.config.memory_gb * GB
    if needed > most:
        raise Refusal(
            f"This would need about {space.size_text(needed)} of memory, and jobs may use "
            f"{space.size_text(most)} here. Derive a cohort of fewer samples, choose smaller settings, or "
            "ask the admin to raise EXPRISM_MEMORY_GB."
        )
    return needed
