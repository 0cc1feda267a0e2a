from itertools import count

import pytest

from agent.workspace import Workspace
from db.log import Log


@pytest.fixture
def new_campaign(tmp_path):
    """Makes campaigns that have only a log, which is all that tables need."""
    numbers = count()

    def make(system="alloy"):
        workspace = Workspace(tmp_path / f"campaign-{next(numbers)}")
        workspace.inbox.mkdir(parents=True)
        Log.create(workspace.log_path, system).close()
        return workspace

    return make


@pytest.fixture
def campaign(new_campaign):
    return new_campaign()
