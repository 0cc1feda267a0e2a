import os
import sqlite3
from contextlib import closing
from urllib.request import getproxies

import httpx
import pytest

from flows.database import prepare_database
from flows.environment import private_environment
from flows.server import local_server, prefect_session
from glasschem.errors import GlassloopError


def test_the_users_variables_are_hidden_and_then_put_back(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_API_KEY", "theirs")
    monkeypatch.setenv("no_proxy", "intranet")
    before = dict(os.environ)
    with private_environment(tmp_path, "user:secret"):
        assert "PREFECT_API_KEY" not in os.environ
        assert getproxies() == {"no": "*"}
    assert dict(os.environ) == before


def test_a_server_that_cannot_start_says_why(tmp_path):
    (tmp_path / "prefect.db").mkdir()
    with pytest.raises(GlassloopError, match=r"did not start: .*prefect\.db"), local_server(tmp_path):
        pass


def test_the_server_is_closed_to_others_and_reports_to_nobody(server):
    with httpx.Client(base_url=f"{server.url}/api", timeout=120, trust_env=False) as api:
        auth = tuple(server.secret.split(":"))
        assert api.post("/flows/filter").status_code == 401
        assert api.post("/flows/filter", auth=auth).status_code == 200
        assert api.get("/admin/settings", auth=auth).json()["server"]["analytics_enabled"] is False
        assert "access-control-allow-origin" not in api.get("/health", headers={"Origin": "null"}).headers


def test_a_session_within_a_session_shares_its_server(server):
    with prefect_session() as inner:
        assert inner is server
    assert server.process.poll() is None


@pytest.mark.usefixtures("server")  # which has left a blank database in the cache
def test_a_damaged_database_is_replaced_and_a_sound_one_is_kept(tmp_path):
    database = tmp_path / "prefect.db"
    database.write_bytes(b"not a database" * 500)
    prepare_database(database)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("insert into flow (name) values ('kept')")
    prepare_database(database)
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("select name from flow").fetchall() == [("kept",)]
