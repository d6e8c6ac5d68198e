"""Clearing away what is no longer wanted, and mending what is."""

import time

from exprism.analysis.util import files
from exprism.analysis.workspace.store import Store, Workspace

_DAY = 24 * 3600


def tidy(store: Store) -> None:
    """Clear what crashes left behind, expired samples, and the uploads of forms abandoned a day ago."""
    files.clear_abandoned(store.folder, depth=3)
    store.jobs.restore_tickets()
    store.drop_orphans()
    if days := store.workspace.config.keep_days:
        old = [job for job in store.jobs.own() if job.submitted.timestamp() < time.time() - days * _DAY]
        store.delete_jobs([job for job in old if job.request.expires])
    store.remove_unused_checkpoints()
    if not store.damage.items():  # Or the files that a damaged job was made from would count as unused.
        added = {upload: (store.uploads.folder / upload).stat().st_mtime for upload in store.uploads.ids()}
        store.remove_unused({upload for upload, when in added.items() if when < time.time() - _DAY})


def mend_records(workspace: Workspace) -> None:
    """This also gives a copy to those that were stored without one."""
    for ledger in workspace.ledgers:
        ledger.mend()
    for store in workspace.stores():
        store.gene_lists.ledger.mend()
        store.figures.ledger.mend()
        store.damage.mend()


def remove_user(workspace: Workspace, owner: str) -> None:
    """With all that they stored, and all that others fitted to it."""
    workspace.accounts.change(owner, disabled=True)
    workspace.shares.forget(owner)
    store = workspace.store(owner)
    for job in store.jobs.own():
        store.jobs.remove(job.key)
    workspace.forget(owner)
    workspace.accounts.remove(owner)
    workspace.drop_orphans()
