"""Chromium through Playwright, and Firefox through WebDriver BiDi. Neither can reach a host but this one."""

import contextlib
import json
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from tests.servers import CHROMIUM_OFFLINE, wait_until

# Opens a fragment of the page of forms, and gives the answer's text once the picture has been drawn too.
OPEN_JOB = """async (fragment) => {
  await new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    location.hash = fragment;
  });
  while (document.querySelector("[aria-busy=true]")) await new Promise((resolve) => setTimeout(resolve, 10));
  return document.querySelector(".answer").innerText;
}"""


@contextlib.contextmanager
def chromium(executable):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_OFFLINE)


class Firefox:
    """The few commands that the tests need. Playwright drives only its own build of Firefox."""

    def __init__(self, socket):
        self._socket = socket
        self._command("session.new", capabilities={})
        self._tab = self._command("browsingContext.create", type="tab")["context"]

    def _command(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def _call(self, function, *arguments):
        script = f"({function})(...{json.dumps(arguments)})"
        reply = self._command("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._command("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, function, *arguments):
        """The function must give a text, a number or a boolean."""
        return self._call(function, *arguments).get("value")

    def press(self, keys):
        actions = [{"type": motion, "value": key} for key in keys for motion in ("keyDown", "keyUp")]
        self._command(
            "input.performActions", context=self._tab, actions=[{"type": "key", "id": "", "actions": actions}]
        )

    def choose_file(self, path):
        picker = self._call("() => document.querySelector('[type=file]')")
        self._command("input.setFiles", context=self._tab, element={"sharedId": picker["sharedId"]}, files=[str(path)])


@contextlib.contextmanager
def firefox(executable, folder):
    """Its profile and its downloads go in the folder."""
    preferences = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    Path(folder, "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = Path(folder, "WebDriverBiDiServer.json")
            port = json.loads(wait_until(lambda: address.exists() and address.read_text()))["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
