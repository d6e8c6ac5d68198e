"""Long jobs on Celery workers.

The queue stays in the shared folder, and a message only says that there is work. So Redis holds no data,
a message that is lost or repeated does no harm, and the turn is decided when a worker is free.
"""

import logging
from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.util import files
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.workers.scheduling import turns
from exprism.analysis.workspace.workers.worker import Worker

CALL_SECONDS = 0.25
_TASK = "exprism.work"


class Broker:
    def __init__(self, workspace: Workspace) -> None:
        try:
            from celery import Celery
        except ImportError:
            raise Refusal("EXPRISM_BROKER needs Celery. Install Exprism with its “lab” extra.") from None
        assert workspace.config.broker
        self._workspace = workspace
        self._queue = f"exprism-{workspace.tag}"
        self._app = Celery("exprism", broker=workspace.config.broker.get_secret_value(), set_as_current=False)
        self._app.conf.update(
            task_default_queue=self._queue,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 10},
        )

    def answers(self) -> bool:
        try:
            with self._connection() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception:
            return False
        return True

    def call_workers(self) -> None:
        """Keeps one message waiting for as long as there is work."""
        if any(turns(self._workspace, quick=False)):
            with self._connection() as connection:
                connection.ensure_connection(max_retries=0)
                if not connection.default_channel.queue_declare(self._queue).message_count:
                    self._app.send_task(_TASK, connection=connection)

    def serve(self) -> None:
        """Be a Celery worker until stopped."""
        from celery.signals import worker_shutting_down

        logging.getLogger("kombu").setLevel(logging.ERROR)
        with Worker(self._workspace, quick=False, long=False) as worker:

            @self._app.task(name=_TASK, shared=False)
            def work() -> None:
                worker.work(quick=False)

            worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
            alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
            self._app.Worker(
                pool="threads",
                concurrency=self._workspace.config.jobs,
                hostname=files.new_id(),
                quiet=True,
                **alone,
            ).start()

    def _connection(self) -> Any:
        return self._app.connection_for_write()


def server_worker(workspace: Workspace) -> Worker:
    """The worker inside `exprism serve`. With a broker it keeps the quick jobs, for which users wait."""
    worker = Worker(workspace, long=not workspace.config.broker)
    if workspace.config.broker:
        worker.repeat(Broker(workspace).call_workers, CALL_SECONDS)
    return worker
