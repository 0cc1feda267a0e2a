"""The backups that `run` and `serve` keep. Trouble with one shows on the overview, and stops nothing."""

from agent.backups import keep_daily_backup
from agent.workspace import Workspace
from flows.failures import leave_notice, plain_failure, withdraw_notices
from glasschem.errors import GlassloopError

_NO_BACKUP = "No backup was made"


def keep_backups(workspace: Workspace) -> str | None:
    """Returns what went wrong, if anything did."""
    withdraw_notices(workspace.folder, _NO_BACKUP)
    try:
        with plain_failure("The backup"):
            keep_daily_backup(workspace)
    except GlassloopError as error:
        leave_notice(workspace.folder, _NO_BACKUP, str(error))
        return f"{_NO_BACKUP}: {error}"
    return None
