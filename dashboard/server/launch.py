"""Starting the web server with its worker."""

import importlib
import logging
import threading
import webbrowser

import waitress
from threadpoolctl import threadpool_limits

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.uploads import LARGEST_UPLOAD
from exprism.analysis.workspace.worker import Worker
from exprism.dashboard.app import create_app
from exprism.dashboard.follower import start_processes_safely
from exprism.dashboard.server.access import LOOPBACK_HOSTS, LaunchTokens


def serve(host: str, port: int, open_browser: bool) -> None:
    named = f"[{host}]" if ":" in host else host
    if named not in LOOPBACK_HOSTS:
        raise Refusal(
            f"Exprism has no sign-in, so it will not listen on {host}, where other machines could reach it. "
            "Use 127.0.0.1, and an SSH tunnel to work from elsewhere."
        )
    workspace, tokens = Workspace(), LaunchTokens()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = waitress.create_server(
            create_app(workspace, tokens).server,
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=8,
            max_request_body_size=LARGEST_UPLOAD,
        )
    except OSError as error:
        raise Refusal(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    examples.install(workspace.store())
    address = f"http://{named}:{server.effective_port}/?token="
    start_processes_safely()
    # A page's matrix products are small, and beside a running job more threads only slow them.
    threadpool_limits(1)
    with Worker(workspace):
        print(f"Exprism is running. Open {address}{tokens.printed}", flush=True)
        print(f"Your work is kept in {workspace.home}. Press Ctrl-C to stop.", flush=True)
        threading.Thread(target=_warm_up, daemon=True).start()
        if open_browser:
            threading.Thread(
                target=webbrowser.open, args=(address + tokens.for_browser,), daemon=True
            ).start()
        server.run()


def _warm_up() -> None:
    """Load what the first click will need while the browser is still opening."""
    collection("hallmark")
    importlib.import_module("scipy.stats")
