"""A newcomer's way in: the real command, in an empty folder, and a real browser."""

import os
import re
import shlex
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect

from lab_interface.web import launcher
from tests.flows.commands import posix_only, wait_for
from tests.lab_interface.web.browsing import follow, page_at, press
from tests.lab_interface.web.conftest import browser  # noqa: F401
from tests.lab_interface.web.people import Person
from tests.programs import program

TOML = re.compile(r"(?i)toml|\[(space|lab|objective|limits)\]|\w = [\"\[{]")


def newcomer(page, template, name, *units):
    """Returns the text of the printed weigh-out sheet."""

    def look():
        assert not TOML.findall(page.inner_text("body"))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    follow(page, "Start a campaign")
    page.get_by_text(template).click()
    page.get_by_label("Name").fill(name)
    for label, unit in zip(("Show temperatures in", "Show amounts in"), units, strict=False):
        page.get_by_label(label).select_option(label=unit)
    look()
    press(page, "Next")
    page.get_by_label("Ag" if not units else "Li2O", exact=True).check()
    press(page, "Add a range")
    for label, text in {"Element|Oxide": "Ag" if not units else "Li2O", "^To": "1"}.items():
        page.locator("[id='space.ranges'] .entry").last.get_by_label(re.compile(label)).fill(text)
    for button in ("See what it comes to", "Make it, and propose a batch"):
        look()
        press(page, button)
    expect(page.get_by_role("link", name="Weigh-out sheet")).to_be_visible()
    for link in ("Overview", "Batch", "Weigh-out sheet"):
        follow(page, link)
        look()
    page.emulate_media(media="print")
    assert page.pdf().startswith(b"%PDF") and page.locator(".charge").count() == 6
    return page.inner_text("main")


def test_start_makes_a_first_batch_on_any_system(user, tmp_path):
    with user.start("start", tmp_path / "Gläser", "--no-browser", "--port", 0) as process:
        address = next(filter(None, (re.search(r"http\S+", line) for line in process.stdout)))[0]
        person, options = Person.in_folder(tmp_path), {"headers": {"Origin": address}, "timeout": 120}
        with httpx.Client(
            base_url=address, trust_env=False, follow_redirects=True, **options
        ) as person.client:
            page = person.send(person.open("/new").form("/new/settings"), start="alloy:implant", name="Rods")
            person.send(person.send(page.form("/new/check")).form("/new/check"), action="make")
            wait_for(lambda: "6 of 6 still open" in person.open("/campaigns/Rods/batch").text)
            assert "3 mm rod" in person.open("/campaigns/Rods/weigh-out").text
    user.assert_no_orphans()


@posix_only
def test_from_an_empty_folder_to_a_printed_weigh_out_sheet(user, browser, tmp_path):  # noqa: F811
    # The browser that `start` opens only notes the address that it was given.
    opened = tmp_path / "opened"
    user.env["BROWSER"] = (
        f"{shlex.quote(sys.executable)} -c \"import sys; open(r'{opened}', 'a').write(sys.argv[1] + ' ')\" %s"
    )
    with user.start("start", tmp_path / "glasses", "--port", 0) as process:
        address = wait_for(lambda: opened.exists() and opened.read_text(encoding="utf-8").strip())
        with page_at(browser, address) as desktop:
            desktop.set_viewport_size({"width": 1366, "height": 768})
            sheet = newcomer(desktop, "An implant alloy", "Implant")
            assert "3 mm rod" in sheet and "Ni" not in sheet
        with page_at(browser, address, has_touch=True) as tablet:
            sheet = newcomer(tablet, "A container glass", "Bottles", "°C", "wt%")
            assert (
                "0.25SO3" in sheet and "Na2CO3" in sheet and sheet.count("wt%") == 6 and "mol%" not in sheet
            )
        assert f"running already, at {address}" in user.run("start", tmp_path / "glasses").stdout
        assert opened.read_text(encoding="utf-8").split() == [address] * 2

        page = browser.new_page()
        page.goto(f"{address}/campaigns/Implant/batch")
        page.route("**/round", lambda route: route.fulfill(json={"running": True}))
        page.evaluate(
            "document.querySelector('main').insertAdjacentHTML('afterbegin', "
            "'<p data-follow=round>Running</p>')"
        )
        page.evaluate("follow(document.querySelector('[data-follow]'))")
        process.terminate()
        assert (process.stderr.read(), process.wait()) == ("", 0)
        page.unroute("**/round")
        expect(page.locator("[data-follow]")).to_contain_text("has probably been stopped")
        page.close()
    user.assert_no_orphans()
    user.assert_stayed_on_loopback("flows.server_process", "flows.round_process")
    user.assert_own_prefect_untouched()


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_a_launcher_starts_its_own_folder_whatever_that_is_called(system, tmp_path, monkeypatch):
    if (system == "win32") != (os.name == "nt"):
        pytest.skip("is another system's")
    # Wine's cmd has no UTF-8, and expands a percent sign twice.
    name = "Gla$er & 'ours'" if os.name == "nt" and "WINEPREFIX" in os.environ else "Glä$er & 100% 'ours'"
    folder, said = tmp_path / name, tmp_path / "said"
    # In the place of Python, a script notes what it is asked to run.
    python = tmp_path / ("python.cmd" if os.name == "nt" else "python")
    if os.name == "nt":
        python.write_text(
            f"@\"{sys.executable}\" -c \"import sys; open(r'{said}', 'w', "
            "encoding='utf-8').write(sys.argv[-1])\" %*"
        )
    else:
        python.write_text(f'#!/bin/sh\nprintf %s "$5" > "{said}"\n')
        python.chmod(0o755)
    with monkeypatch.context() as patched:
        patched.setattr(launcher, "user_desktop_path", lambda: tmp_path / "Desktop")
        patched.setattr(launcher.sys, "executable", str(python))
        patched.setattr(launcher.sys, "platform", system)
        path = launcher.put_launcher(folder)
    command = [path.rename(tmp_path / f"launcher{path.suffix}")]
    if system == "linux":  # there is no terminal to open here
        command[0].write_bytes(command[0].read_bytes().replace(b"Terminal=true", b"Terminal=false"))
        command = [program("gio"), "launch", *command]
    subprocess.run(command, check=True)
    assert wait_for(lambda: said.exists() and said.read_text(encoding="utf-8")) == str(folder)
