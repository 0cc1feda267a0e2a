"""The manual's examples run, its links lead somewhere, and it names every command and setting."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent.settings.model import Settings, parse_settings
from agent.workspace import Workspace
from glassloop.cli.main import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.M | re.S)


def run_lines(block, monkeypatch):
    for line in block.replace("\\\n", " ").splitlines():
        match shlex.split(line, comments=True):
            case ["cd", folder]:
                monkeypatch.chdir(folder)
            case ["glassloop", *arguments]:
                done = CliRunner().invoke(main, arguments, catch_exceptions=False)
                assert done.exit_code == 0, f"{line}\n{done.output}"


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if BLOCK.search(text)], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    run_page(PAGES[page], tmp_path, monkeypatch)


def run_page(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "docs" / "lab-book.csv", tmp_path)
    names = {}
    for language, block in BLOCK.findall(text):
        if language == "sh":
            run_lines(block, monkeypatch)
        elif language == "python":
            exec(block, names)
        elif block.startswith("# campaign.toml"):
            Workspace.open(".").save_settings(block)
        else:
            parse_settings(block if "[space]" in block else f'{block}\n[space]\nelements = ["Zr", "Cu"]')


def test_links_lead_to_a_file_and_a_heading():
    for page, text in PAGES.items():
        for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), f"{page.name}: {name}"
            titles = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.M)
            anchors = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
            assert not heading or heading in anchors, f"{page.name}: {name}#{heading}"


def test_every_command_and_setting_is_documented():
    assert not [name for name in COMMANDS if f"| `{name}" not in PAGES[ROOT / "docs" / "commands.md"]]
    fields = Settings.model_fields
    names = {
        inner for key, field in fields.items() for inner in getattr(field.annotation, "model_fields", [key])
    }
    assert not [
        name for name in names if not re.search(rf"`\[?{name}\]?`", PAGES[ROOT / "docs" / "settings.md"])
    ]


def test_the_site_builds_with_its_reference_and_loads_nothing_from_elsewhere(tmp_path):
    command = ["sphinx", "--quiet", "--fail-on-warning", "-c", "docs", ".", str(tmp_path)]
    subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=True)
    pages = {path.stem: path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html")}
    assert "Log and return the next batch" in pages["reference"]
    assert "wedg" in (tmp_path / "searchindex.js").read_text(encoding="utf-8")
    assert not re.findall(r'<(?:script|link|img)[^>]*(?:src|href)="(?:https?:)?//', "".join(pages.values()))
