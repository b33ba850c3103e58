"""The catalog's pages in Chromium, whether Airflow or a bare server serves them."""

import shutil
import socket
import threading
from contextlib import closing, contextmanager

import uvicorn
from fastapi import FastAPI
from playwright.sync_api import expect, sync_playwright

from airflow_provider_nilus.web.app import create_app
from tests.support.machine import require
from tests.support.pages import ADMINISTRATOR

_QUIET = ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def running_chromium():
    path = require(shutil.which("chromium"), "Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def bare_server(catalog_url, viewer=ADMINISTRATOR, folders=None):
    """The address of a server that has the pages at /nilus, and takes everyone for `viewer`."""
    app, outer = create_app(lambda: viewer, lambda: catalog_url, None, folders), FastAPI()
    outer.mount("/nilus", app)
    server = uvicorn.Server(uvicorn.Config(outer, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(app.state.browsing()):
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Tab:
    """A browser tab with no login, on a bare server."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, path):
        """The Playwright frame that shows one of our paths."""
        self.page.goto(f"{self.url}/nilus{path}")
        return self.page.main_frame

    def get(self, path):
        """The JSON of a route under /api/v1."""
        answer = self.page.request.get(f"{self.url}/nilus/api/v1{path}")
        assert answer.ok, answer.text()
        return answer.json()


@contextmanager
def watched_page(browser, **options):
    """A page in a profile of its own. A script error or a breach of our CSP fails the test."""
    problems = []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    with browser.new_context(viewport={"width": 1440, "height": 900}, **options) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", note_breach)
        yield page
    assert not problems
