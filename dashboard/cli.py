"""The `exprism` command."""

import signal
import sys
import time
from contextlib import suppress
from typing import Any

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.util import faults, os_errors, system
from exprism.analysis.util.deferred import importing_much
from exprism.analysis.workspace.storage.space import DISK_FULL, is_full_disk
from exprism.dashboard.commands.listing import list_


class _Commands(click.Group):
    """Most commands import every method, so they are added only when one of them may be meant."""

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in self.commands:
            self._add_the_rest()
        return super().get_command(context, name)

    def list_commands(self, context: click.Context) -> list[str]:
        self._add_the_rest()
        return super().list_commands(context)

    def _add_the_rest(self) -> None:
        with importing_much():
            from exprism.dashboard.commands.registry import COMMANDS

        self.commands.update(COMMANDS)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        system.print_in_utf8()
        return super().main(*args, **kwargs)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except Refusal as refusal:
            message = str(refusal)
        except OSError as error:
            message = DISK_FULL if is_full_disk(error) else os_errors.sentence(error)
        click.echo(message, err=True)
        sys.exit(2)


@click.group(cls=_Commands, commands=[list_], invoke_without_command=True)
@click.version_option(package_name="exprism")
@click.pass_context
def main(context: click.Context) -> None:
    """Explore bulk gene expression. With no command, open the dashboard.

    Work is kept in the folder that EXPRISM_HOME names, or else in your user data folder.
    """
    faults.start_logging()
    # A service manager's stop then unwinds as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if context.invoked_subcommand is None:
        context.invoke(serve)


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a sign-in.")
@click.option(
    "--port", default=8050, type=click.IntRange(0, 65535), show_default=True, help="0 takes a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
def serve(host: str, port: int, no_browser: bool) -> None:
    """Start the dashboard, with a worker."""
    with importing_much():
        from exprism.dashboard.server import launch

    launch.serve(host, port, open_browser=not no_browser)


@main.command()
def worker() -> None:
    """Run the workspace's jobs until stopped: with EXPRISM_BROKER, as a Celery worker."""
    from exprism.analysis.workspace.store import Workspace
    from exprism.analysis.workspace.workers.broker import Broker
    from exprism.analysis.workspace.workers.worker import Worker

    workspace = Workspace()
    click.echo(f"Running the jobs of {workspace.home}. Press Ctrl-C to stop.")
    if workspace.config.broker:
        return Broker(workspace).serve()
    with Worker(workspace), suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
