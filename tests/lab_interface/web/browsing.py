"""Visits in Chromium, to an app that the test serves on a free loopback port."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from playwright.sync_api import expect

from lab_interface.web.app import create_app

PATIENCE_MS = 120_000


@contextmanager
def served(campaign, password=None):
    """The address of the campaign's app."""

    def start_round():
        campaign.propose(n=2)

    app = create_app(campaign.folder, start_round, password=password)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def tablet(browser, campaign, touch=False):
    """A page on the campaign's app."""
    with served(campaign) as address, page_at(browser, address, has_touch=touch) as page:
        yield page


@contextmanager
def page_at(browser, address, **options):
    """It must end with no script error, and no request to anywhere else.

    A form that comes back, with status 422, is no error.
    """
    with browser.new_page(base_url=address, viewport={"width": 768, "height": 1024}, **options) as page:
        faults, requests = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda said: said.type == "error" and "422" not in said.text and faults.append(said.text),
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto("/")
        yield page
    assert not faults
    assert all(url.startswith((address, "file:")) for url in requests)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def submit(page, button, said):
    press(page, button)
    expect(page.get_by_role("status")).to_contain_text(said)


def choose(page, label, name, data):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )


def open_form(page, sample, form):
    page.goto(f"/sample?id={sample}&form={form}")
    return page.locator("#entry")
