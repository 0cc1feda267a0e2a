import os

import httpx
import pytest

from flows.environment import private_environment, state_folder
from flows.server import local_server, prefect_session
from glasschem.errors import GlassloopError


def test_the_users_variables_are_hidden_and_then_put_back(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_API_KEY", "theirs")
    monkeypatch.setenv("no_proxy", "intranet")
    before = dict(os.environ)
    with private_environment(tmp_path, "user:secret"):
        assert "PREFECT_API_KEY" not in os.environ
        assert os.environ["no_proxy"] == "intranet,127.0.0.1"
    assert dict(os.environ) == before


def test_a_server_that_cannot_start_says_why(tmp_path):
    (tmp_path / "prefect.db").mkdir()
    with pytest.raises(GlassloopError, match=r"did not start: .*prefect\.db"), local_server(tmp_path):
        pass


def test_a_damaged_database_is_replaced_and_the_server_is_closed_to_others(tmp_path):
    (tmp_path / "prefect.db").write_bytes(b"not a database" * 500)
    with local_server(tmp_path) as server, httpx.Client(base_url=f"{server.url}/api") as api:
        auth = tuple(server.secret.split(":"))
        assert api.post("/flows/filter").status_code == 401
        assert api.post("/flows/filter", auth=auth).json() == []
        assert api.get("/admin/settings", auth=auth).json()["server"]["analytics_enabled"] is False
        assert "access-control-allow-origin" not in api.get("/health", headers={"Origin": "null"}).headers
        with prefect_session() as inner:
            assert inner is server
        assert server.process.poll() is None
    assert server.process.poll() is not None
    assert (state_folder() / "blank.db").is_file()
