"""Looking after an installation: its jobs, its health, and backups."""

import platform
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import click

from exprism.analysis.config import Config
from exprism.analysis.errors import NotFound
from exprism.analysis.workspace.admin import backup as backups
from exprism.analysis.workspace.admin import health, integrity
from exprism.analysis.workspace.admin.health import Check
from exprism.analysis.workspace.home import FORMAT_VERSION
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.workers.broker import Broker
from exprism.dashboard.commands.common import FILE
from exprism.dashboard.commands.listing import echo_rows


@click.group(invoke_without_command=True)
@click.pass_context
def jobs(context: click.Context) -> None:
    """List everyone's unfinished jobs: key, user, kind, state and share done."""
    if context.invoked_subcommand:
        return
    workspace, rows = Workspace(), []
    for job in workspace.unfinished(True) + workspace.unfinished(False):
        done, _ = workspace.store(job.owner).jobs.progress(job)
        kind = getattr(job.request, "method", None) or getattr(job.request, "follow_up", job.request.kind)
        rows.append((job.key, workspace.accounts.name_of(job.owner), kind, job.state, f"{done:.0%}"))
    echo_rows(rows, "No unfinished jobs.")


@jobs.command()
@click.argument("key")
def cancel(key: str) -> None:
    """Cancel the job KEY, whoever's it is."""
    workspace = Workspace()
    if not (found := [j for j in workspace.unfinished(True) + workspace.unfinished(False) if j.key == key]):
        raise NotFound("No unfinished job has that key.")
    for job in found:
        workspace.store(job.owner).jobs.conclude(key, State.CANCELLED, "The admin cancelled this job.")
    click.echo(f"Cancelled the job {key}.")


@click.command()
@click.option("--data", is_flag=True, help="Also open every stored upload, cohort and result.")
@click.option("--repair", is_flag=True, help="Mend what is damaged, or set it aside. Nothing is deleted.")
def doctor(data: bool, repair: bool) -> None:
    """Check the installation, and that it reproduces known results. Exits 1 on a fault."""
    workspace, sound = Workspace(), True
    for line in integrity.repair(workspace) if repair else ():
        click.echo(f"fixed data: {line}")
    for check in _checks(workspace, data or repair):
        sound &= check.ok
        click.echo(f"{'ok' if check.ok else 'FAULT':6}{check.name}: {check.detail}")
    sys.exit(0 if sound else 1)


def _checks(workspace: Workspace, data: bool) -> Iterator[Check]:
    from exprism.dashboard.server.sign_in import sign_in_for

    config = workspace.config
    packages = ", ".join(f"{name} {version(name)}" for name in ("exprism", "dash", "numpy", "numba", "torch"))
    yield Check("versions", True, f"Python {platform.python_version()}, {packages}; format {FORMAT_VERSION}.")
    faults = [f"{name} is damaged. Run doctor --repair." for name in integrity.broken_records(workspace)]
    yield from (Check("records", False, line) for line in faults)
    yield Check(
        "sign-in", True, f"By {sign_in_for(workspace).title}. Accounts: {len(workspace.accounts.all())}."
    )
    yield Check(
        "limits", True, f"Long jobs at a time: {config.jobs}, in {config.memory_gb:.1f} GB of memory."
    )
    yield from health.vital_signs(workspace, Broker(workspace) if config.broker else None)
    if config.broker:
        yield health.workers(workspace)
    yield from health.folder_checks(workspace)
    yield from health.known_results()
    if data:
        found = [
            Check("data", False, line) for store in workspace.stores() for line in integrity.damage(store)
        ]
        yield from found or [Check("data", True, "Everything stored opens whole.")]


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everyone's work to the zip FILE. Exprism may be running."""
    if not ((home := Config.read().home).expanduser() / "workspace.json").exists():
        raise NotFound(f"{home} holds no work of Exprism’s. Set EXPRISM_HOME as the server has it.")
    backups.back_up(Workspace(), file)
    click.echo(f"Wrote {file}. It holds everyone’s data unencrypted, and the key that signs cookies.")


@click.command()
@click.argument("file", type=FILE)
def restore(file: Path) -> None:
    """Unpack the backup FILE into EXPRISM_HOME, which must be empty."""
    click.echo(f"Restored into {backups.restore(file, Config.read().home).home}.")
