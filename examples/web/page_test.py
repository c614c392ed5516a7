"""Plays the page in headless Chromium, on loopback, and leaves screenshot.png beside it: page_test.py FOLDER"""

import base64
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any


class Page:
    """One tab, by the DevTools protocol."""

    def __init__(self, commands: IO[bytes], answers: IO[bytes], address: str) -> None:
        self.commands, self.answers, self.count = commands, answers, 0
        self.session: dict[str, str] = {}
        target = self.ask("Target.createTarget", url=address)["targetId"]
        self.session = self.ask("Target.attachToTarget", targetId=target, flatten=True)

    def ask(self, method: str, **params: object) -> Any:
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(request).encode() + b"\0")
        self.commands.flush()
        while True:
            answer = json.loads(b"".join(iter(lambda: self.answers.read(1).strip(b"\0"), b"")))
            if answer.get("id") == self.count:
                return answer["result"]

    def wait_until(self, condition: str) -> None:
        deadline = time.monotonic() + 60
        while self.ask("Runtime.evaluate", expression=condition)["result"].get("value") is not True:
            if time.monotonic() > deadline:
                sys.exit(f"this never held: {condition}")
            time.sleep(0.05)

    def press(self, key: str) -> None:
        self.ask("Input.dispatchKeyEvent", type="keyDown", key=key)


def play(page: Page, picture: Path) -> None:
    def has_basket_at(x: int) -> str:
        return f"stage.getContext('2d').getImageData({x}, 375, 1, 1).data.join() == '74,163,255,255'"

    page.wait_until(f"news.textContent.startsWith('Lane 3') && {has_basket_at(250)}")
    page.press("ArrowLeft")
    page.wait_until(f"news.textContent.startsWith('Lane 2') && {has_basket_at(130)} && !({has_basket_at(250)})")
    page.wait_until("!news.textContent.endsWith('caught 0')")
    page.press("p")
    page.wait_until("news.textContent == 'Paused'")
    picture.write_bytes(base64.b64decode(page.ask("Page.captureScreenshot")["data"]))


def main(folder: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={profile}"]
        options += ["--no-sandbox"] if os.getuid() == 0 else []
        # Chromium takes commands on descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec chromium --remote-debugging-pipe "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *options]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as browser:
            assert browser.stdin is not None and browser.stdout is not None
            try:
                page = Page(browser.stdin, browser.stdout, f"http://127.0.0.1:{server.server_port}/")
                play(page, folder / "screenshot.png")
            finally:
                os.killpg(browser.pid, signal.SIGKILL)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
