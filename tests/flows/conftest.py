import socket

import pytest

from agent.workspace import Workspace
from flows.server import prefect_session
from tests.flows.commands import User


@pytest.fixture(scope="session")
def server():
    """A server takes seconds to start, so the tests that need no scheduler share this one."""
    with prefect_session() as running:
        yield running


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "Zr 合金 & co", elements=["Zr", "Cu", "Al"], literature=None)


@pytest.fixture
def user(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        yield User(tmp_path / "user", decoy)
