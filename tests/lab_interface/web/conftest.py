import pytest
from playwright.sync_api import expect, sync_playwright

from agent.workspace import Workspace
from tests.lab_interface.web.browsing import PATIENCE_MS
from tests.lab_interface.web.people import Person, add_batch
from tests.programs import program


@pytest.fixture
def workspace(tmp_path):
    """An alloy campaign whose batch is R1-01 and R1-02."""
    workspace = Workspace.create(tmp_path / "rods", ["Zr", "Cu", "Al", "Ni"], literature=None)
    add_batch(workspace, ["Zr55Cu30Al10Ni5", "Zr50Cu40Al10"])
    return workspace


@pytest.fixture
def person(workspace):
    return Person(workspace)


@pytest.fixture
def oxide_workspace(tmp_path):
    workspace = Workspace.create(tmp_path / "glasses", oxides=["SiO2", "B2O3", "Na2O"], literature=None)
    add_batch(workspace, ["70SiO2-15B2O3-15Na2O"])
    return workspace


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser
