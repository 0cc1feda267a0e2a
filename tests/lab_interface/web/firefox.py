"""A stock Firefox, driven over WebDriver BiDi. Playwright can drive only its own build."""

import base64
import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.lab_interface.web.browsing import PATIENCE_MS

# With no names to look up, it reaches nothing but the address that it is given.
PREFERENCES = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(PATIENCE_MS / 1000))).get("id") != number:
            pass
        if answer["type"] == "error":
            raise RuntimeError(answer["message"])
        return answer["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def back(self):
        self.send("browsingContext.traverseHistory", context=self.context, delta=-1)

    def run(self, script):
        done = self.send(
            "script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True
        )
        return done.get("result", {}).get("value")

    def wait_for(self, script):
        """Until it is true. A page that is being left has no answer."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while time.monotonic() < deadline:
            try:
                if self.run(script):
                    return
            except RuntimeError:
                pass
            time.sleep(0.1)
        raise AssertionError(f"never true: {script}")

    def type(self, name, text):
        """In the place of what a box holds. A line break presses Enter."""
        self.run(f"document.querySelector('[name={name}]').focus(); document.activeElement.select()")
        keys = [
            {"type": kind, "value": key}
            for key in text.replace("\n", "\ue007")
            for kind in ("keyDown", "keyUp")
        ]
        self.send(
            "input.performActions",
            context=self.context,
            actions=[{"type": "key", "id": "k", "actions": keys}],
        )

    def printed(self, path):
        """The page's text on A4."""
        done = self.send("browsingContext.print", context=self.context, page={"width": 21, "height": 29.7})
        path.write_bytes(base64.b64decode(done["data"]))
        return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True)


@contextmanager
def firefox(program, profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
