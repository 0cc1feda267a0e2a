"""The app in Debian's Firefox, and behind nginx as the manual sets it up."""

import re
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import glassloop
from tests.flows.commands import wait_for
from tests.lab_interface.tables.books import LAB_BOOK
from tests.lab_interface.web.browsing import choose, follow, open_form, page_at, press, served, submit
from tests.lab_interface.web.firefox import firefox
from tests.lab_interface.web.people import entries
from tests.programs import program
from tests.test_docs import ROOT


@pytest.fixture
def tab(tmp_path):
    program("pdftotext")
    with firefox(program("firefox-esr", "firefox"), tmp_path / "profile") as tab:
        yield tab


def test_back_and_printing_in_firefox(tab, workspace, tmp_path):
    def shows(mass_g):
        sheet, box = "document.querySelector('.charge')", "document.querySelector('[name=mass_g]')"
        says = f"{sheet}.innerText.includes('{mass_g} g ingot')"
        tab.wait_for(f"{sheet}.offsetHeight && {says} && {box}.value == {mass_g}")

    with served(glassloop.Campaign(workspace)) as address:
        tab.goto(f"{address}/weigh-out")
        for mass_g in (20, 40):
            tab.type("mass_g", f"{mass_g}\n")
            shows(mass_g)
        tab.back()
        shows(20)
        paper = tab.printed(tmp_path / "sheet.pdf")
        assert paper.count("20.0000") == 2 and "Weighed by" in paper and "Update the sheet" not in paper
        tab.type("mass_g", "30")
        assert "20.0000" not in tab.printed(tmp_path / "stale.pdf")

        # Back to a form that has been sent, which is then sent again.
        tab.goto(f"{address}/sample?id=R1-01&form=cast")
        tab.type("diameter_mm", "4\n")
        tab.wait_for("document.body.innerText.includes('Recorded entry 1')")
        tab.back()
        tab.wait_for("location.search.includes('cast') && document.readyState == 'complete'")
        tab.type("diameter_mm", "4\n")
        tab.wait_for("document.body.innerText.includes('sent already')")
        assert len(entries(workspace)) == 1

        tab.goto(f"{address}/batch")
        paper = tab.printed(tmp_path / "batch.pdf")
        assert all(words in paper for words in ("R1-01", "R1-02", "Tl (K)", "1150"))


@contextmanager
def behind_nginx(address, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout lab.key -out lab.crt"
    subprocess.run([program("openssl"), *certify.split()], cwd=folder, check=True, capture_output=True)
    server = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "web-app.md").read_text("utf-8"), re.S)[1]
    server = server.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:8000", address)
    places = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    settings = (
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {places} {server} }}"
    )
    (folder / "nginx.conf").write_text(settings, encoding="utf-8")
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "errors"]) as process:
        try:
            wait_for((folder / "pid").exists)
            yield f"https://localhost:{port}"
        finally:
            process.terminate()


def test_the_app_behind_an_https_proxy(browser, workspace, tmp_path):
    options = {"ignore_https_errors": True, "http_credentials": {"username": "", "password": "open sesame"}}
    with (
        served(glassloop.Campaign(workspace), "open sesame") as address,
        behind_nginx(address, tmp_path) as outside,
        page_at(browser, outside, **options) as page,
    ):
        open_form(page, "R1-02", "spin").get_by_label("Structure").select_option("amorphous")
        submit(page, "Record", "spin of R1-02-a")
        follow(page, "Import and export")
        choose(page, "Table", "book.csv", LAB_BOOK.read_bytes() + b"\n" * 2_000_000)
        press(page, "Preview")
        submit(page, "Import", "added 8 rows")
        with page.expect_download() as download:
            follow(page, "CSV")
        assert download.value.path().read_text(encoding="utf-8").count("\n") == 11
        follow(page, "Overview")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        foreign = {"Origin": "https://elsewhere.example", "Sec-Fetch-Site": "cross-site"}
        assert page.request.post("/sample/close?id=R1-02", headers=foreign, form={"who": "X"}).status == 403
        with browser.new_page(ignore_https_errors=True) as stranger:
            assert stranger.request.get(outside).status == 401
