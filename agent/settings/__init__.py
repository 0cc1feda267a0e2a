"""campaign.toml: what it may hold, its checks, its templates, and changes to it."""

from pathlib import Path

# By name, in the order of the files' numbers.
TEMPLATE_FILES = {
    file.stem.partition("-")[2]: file for file in sorted((Path(__file__).parent / "templates").glob("*.toml"))
}
