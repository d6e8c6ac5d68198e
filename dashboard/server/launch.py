"""Starting the web server with its worker."""

import ctypes
import gc
import logging
import platform
import sys
import tempfile
import threading
import time
import webbrowser
from functools import partial

import pyarrow
import waitress
from threadpoolctl import threadpool_limits

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.util import os_errors, system
from exprism.analysis.util.deferred import LIBRARIES
from exprism.analysis.workspace import examples, studies
from exprism.analysis.workspace.admin.health import lasting_disk
from exprism.analysis.workspace.storage.uploads import upload_limit
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER
from exprism.analysis.workspace.workers.broker import server_worker
from exprism.dashboard.app import create_app
from exprism.dashboard.framework.follower import end_followers, prepare_followers, start_processes_safely
from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.sections import draw_section
from exprism.dashboard.pages import summary
from exprism.dashboard.server.access import LARGEST_REQUEST, LOOPBACK_HOSTS
from exprism.dashboard.server.sign_in import LaunchToken, SignIn, sign_in_for

_M_ARENA_MAX = -8
_SECONDS_FOR_THE_FIRST_PAGE = 1.5
_SWITCH_SECONDS = 0.001
"""A request waits this long for the GIL at each read and write, while another thread computes."""
_THREADS = 24
"""A page can hold one for a second or two, waiting for a quick job."""

log = logging.getLogger(__name__)


def serve(host: str, port: int, open_browser: bool) -> None:
    _hold_less_memory()
    workspace, named = Workspace(), f"[{host}]" if ":" in host else host
    config, way = workspace.config, sign_in_for(workspace)
    if named not in LOOPBACK_HOSTS:
        _check_fit_for_a_network(workspace, way, host)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = waitress.create_server(
            create_app(workspace, way).server,
            sockets=[system.listener("127.0.0.1" if host == "localhost" else host, port)],
            threads=_THREADS,
            connection_limit=800,
            asyncore_use_poll=True,
            max_request_body_size=max(upload_limit(config)[0], LARGEST_REQUEST) + 1,
            url_prefix=config.prefix.rstrip("/"),
            url_scheme=config.url.scheme if config.url else "http",
            clear_untrusted_proxy_headers=False,  # Those of anyone but EXPRISM_PROXY are never read.
        )
    except OSError as error:
        cause = os_errors.cause(error)
        raise Refusal(f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port.") from None
    store = workspace.store(workspace.local_owner if isinstance(way, LaunchToken) else EXAMPLES_OWNER)
    examples.install(store)
    address = str(config.url or f"http://{named}:{server.effective_port}").rstrip("/") + "/"
    printed, opened = (
        (f"{address}?token={way.printed}", f"{address}?token={way.for_browser}")
        if isinstance(way, LaunchToken)
        else (address, address)
    )
    start_processes_safely()
    tempfile.tempdir = str(workspace.cache)  # Where waitress keeps an upload until all of it is there.
    # A page's matrix products are small, and beside a running job more threads only slow them.
    threadpool_limits(1)
    worker = server_worker(workspace)
    worker.repeat(partial(studies.advance_all, workspace), studies.ADVANCE_SECONDS)
    with worker:
        if isinstance(way, LaunchToken):
            threading.Thread(target=_warm_up_for, args=(store,), daemon=True).start()
        else:
            _warm_up()  # Beside a lab's requests, these imports take far longer and hold them all up.
        print(f"Exprism is running. Open {printed}", flush=True)
        print(f"Your work is kept in {workspace.home}. Press Ctrl-C to stop.", flush=True)
        if not (disk := lasting_disk(workspace)).ok:
            log.warning(disk.detail)
        threading.Thread(target=_return_free_memory, daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(opened,), daemon=True).start()
        server.run()
    end_followers()


def _check_fit_for_a_network(workspace: Workspace, way: SignIn, host: str) -> None:
    if isinstance(way, LaunchToken):
        raise Refusal(
            f"Without a sign-in, Exprism will not listen on {host}, where other machines could reach it. Add "
            "an account with “exprism user add NAME”, or set EXPRISM_USER_HEADER or EXPRISM_OIDC_ISSUER."
        )
    if not workspace.config.url:
        raise Refusal(
            f"To listen on {host}, set EXPRISM_URL to the address that users open. Make it an https address, "
            "or passwords and data cross the network in the clear."
        )
    if "home" not in workspace.config.model_fields_set:
        raise Refusal(
            f"To listen on {host}, set EXPRISM_HOME to a folder on a disk that outlasts a restart. Many "
            f"hosts wipe theirs, and with it everyone’s work. So far it is in {workspace.home}."
        )


def _warm_up_for(store: Store) -> None:
    """The first page is worked out while the browser starts and fetches its scripts."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    draw_section(registered_name(summary.found), store, "")
    time.sleep(_SECONDS_FOR_THE_FIRST_PAGE)
    _warm_up()


def _warm_up() -> None:
    """Load what the first clicks will need."""
    prepare_followers()
    collection("hallmark")
    for library in LIBRARIES:
        library.load()
    gc.freeze()  # Or each full collection would stop every page for a tenth of a second.


def _hold_less_memory() -> None:
    """glibc keeps what each thread has freed in a heap of its own, and Arrow keeps a further one."""
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _return_free_memory() -> None:
    """glibc keeps the memory that a large page's working arrays have freed, until it is told to trim."""
    while platform.libc_ver()[0] == "glibc":
        time.sleep(5)
        ctypes.CDLL(None).malloc_trim(0)
