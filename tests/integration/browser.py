"""Headless Chromium, through ChromeDriver's WebDriver protocol on loopback."""

import json
import os
import shutil
import urllib.request

import harness
import servers

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",  # a minimal system cannot resolve "localhost"
    "--window-size=1280,1000",
]


class Browser:
    def __init__(self):
        port = servers.free_port()
        self.url = f"http://{servers.LOOPBACK}:{port}/session"
        self.home = harness.scratch_folder()
        self.driver = harness.Process(
            ["chromedriver", f"--port={port}"], env={"HOME": self.home, "TMPDIR": self.home}
        )

    def start(self):
        harness.wait_until(lambda: "started successfully" in self.driver.output(), "ChromeDriver")
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        chromium = {
            "binary": shutil.which("chromium", path=harness.ENVIRONMENT["PATH"]),
            "args": FLAGS + sandbox,
        }
        wishes = {"goog:chromeOptions": chromium, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.call("", capabilities={"alwaysMatch": wishes})["sessionId"]

    def close(self):
        self.driver.__exit__()

    def call(self, path, **body):
        request = urllib.request.Request(self.url + path, json.dumps(body).encode())
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=harness.TIMEOUT) as response:
            return json.load(response)["value"]

    def open(self, path):
        self.call("/url", url=path.as_uri())

    def evaluate(self, expression, *arguments):
        return self.call("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        return self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector
        )

    def act(self, selector, action, **body):
        (element,) = self.call("/element", using="css selector", value=selector).values()
        self.call(f"/element/{element}/{action}", **body)

    def click(self, selector):
        self.act(selector, "click")

    def type(self, selector, text):
        self.act(selector, "value", text=text)

    def complaints(self):
        """Script errors, and requests that the page's policy blocked, since the last call."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]
