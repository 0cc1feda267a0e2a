import pytest

from db.log import Log


@pytest.fixture
def log(tmp_path):
    with Log.create(tmp_path / "campaign.db", "alloy") as opened:
        yield opened
