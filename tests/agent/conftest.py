import pytest

from glassloop import Campaign


@pytest.fixture
def campaign_with(tmp_path, small_literature):
    """Starts a Zr-Cu-Al-Ni campaign on the small literature, with lines added under [space]."""

    def start(settings="", literature=small_literature):
        folder = tmp_path / f"campaign-{len(list(tmp_path.iterdir()))}"
        campaign = Campaign.create(folder, ["Zr", "Cu", "Al", "Ni"], literature=literature)
        (folder / "campaign.toml").write_text(f'[space]\nelements = ["Zr", "Cu", "Al", "Ni"]\n{settings}')
        return campaign

    return start
