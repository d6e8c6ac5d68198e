"""Managing the lab's accounts."""

import sys

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.housekeeping import remove_user
from exprism.analysis.workspace.storage import space
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.commands.listing import echo_rows

_stdin_option = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


@click.group()
def user() -> None:
    """The lab's accounts."""


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))


@user.command()
@click.argument("name")
@_stdin_option
@click.option("--take-local", is_flag=True, help="Give it the work that was done without signing in.")
def add(name: str, password_stdin: bool, take_local: bool) -> None:
    """Add the user NAME. With OpenID Connect, NAME is an e-mail address and no password is asked for."""
    workspace = Workspace()
    elsewhere = workspace.config.oidc_issuer or workspace.config.user_header
    first = not (elsewhere or workspace.accounts.all())
    password = None if elsewhere else _password(password_stdin)
    account = workspace.accounts.add(name, password, workspace.local_owner if take_local else None)
    click.echo(f"Added {account.name}." + " From its next start, the server asks for a password." * first)
    if take_local:
        click.echo(f"Commands now start on an empty folder. Set EXPRISM_USER to act as {account.name}.")


@user.command()
@click.argument("name")
@_stdin_option
def password(name: str, password_stdin: bool) -> None:
    """Give NAME a new password, and sign them out everywhere."""
    accounts = Workspace().accounts
    accounts.set_password(accounts.named(name).id, _password(password_stdin))
    click.echo(f"Changed the password of {name}, who is signed out everywhere.")


@user.command("list")
def list_() -> None:
    """List the users: name, folder, space used and state."""
    workspace, rows = Workspace(), []
    for account in workspace.accounts.all():
        size = space.size_text(space.used(workspace.owners / account.id))
        rows.append((account.name, account.id, size, "disabled" if account.disabled else "active"))
    echo_rows(rows, "No accounts. Add one with exprism user add.")


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """Sign NAME out and keep them out. Their work, and what they shared, stays."""
    accounts = Workspace().accounts
    accounts.change(accounts.named(name).id, disabled=True)
    click.echo(f"Disabled {name}. Their work is kept.")


@user.command()
@click.argument("name")
def enable(name: str) -> None:
    """Let NAME in again."""
    accounts = Workspace().accounts
    accounts.change(accounts.named(name).id, disabled=False)
    click.echo(f"Enabled {name}.")


@user.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Confirm it.")
def remove(name: str, yes: bool) -> None:
    """Delete NAME with all their files, cohorts, results and references."""
    workspace = Workspace()
    account = workspace.accounts.named(name)
    if not yes:
        size = space.size_text(space.used(workspace.owners / account.id))
        cohorts = listed((record.name for record in workspace.store(account.id).cohorts.own()), 20)
        raise Refusal(
            f"This would delete {size} of {account.name}’s work for good"
            f"{cohorts and f', with the cohorts {cohorts}'}. Add --yes, or disable them."
        )
    remove_user(workspace, account.id)
    click.echo(f"Removed {account.name}, with all their work.")
