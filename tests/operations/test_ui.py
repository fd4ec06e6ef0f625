"""`gridvitals ui` as an operator runs it: the real daemon, and a real browser."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.operations import pumps
from warehouse.errors import UserError

CHROMIUM = shutil.which("chromium")


def wait_until(condition, sleep=time.sleep):
    deadline = time.monotonic() + 240
    while True:
        with suppress(UserError, OSError):
            if condition():
                return
        assert time.monotonic() < deadline
        sleep(0.5)


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not on the PATH")
def test_the_ui_builds_by_itself_shows_the_graph_and_materialises(plant):
    pumps.start(plant)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ui = subprocess.Popen(
        [sys.executable, "-m", "gridvitals", "ui", plant.root, "--port", str(port)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),  # as `… &` does
    )
    try:
        wait_until(lambda: pumps.days_published(plant) == 1)
        processes = psutil.Process(ui.pid).children(recursive=True)
        listening = {
            connection.laddr.ip
            for connection in psutil.net_connections("tcp")
            if connection.status == "LISTEN" and connection.pid in {p.pid for p in processes}
        }
        assert listening == {"127.0.0.1"}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)
            page = browser.new_page(viewport={"width": 1600, "height": 1000})
            site = f"http://127.0.0.1:{port}"
            page.route(lambda url: not url.startswith(site), lambda route: route.abort())
            expect.set_options(timeout=90_000)
            page.goto(f"{site}/asset-groups")
            for group in ("inputs", "condition", "repairs", "risk"):
                expect(page.get_by_text(group, exact=True).first).to_be_attached()
            page.goto(f"{site}/assets/readings")
            expect(page.get_by_text("One row per asset, tag and time").first).to_be_visible()
            expect(page.get_by_text("When it was measured.").first).to_be_visible()
            expect(page.get_by_text(str(pumps.ROWS_A_DAY), exact=True).first).to_be_visible()

            # From here the sensor leaves new files alone, so only the button can load them.
            plant.write("gridvitals.toml", "[operations]\nsettle_seconds = 3600")
            pumps.add_day(plant, 1)
            page.get_by_role("button", name="Materialize").first.click()
            wait_until(
                lambda: plant.value("SELECT count(*) FROM readings") == 2 * pumps.ROWS_A_DAY,
                lambda seconds: page.wait_for_timeout(seconds * 1000),  # lets its requests through
            )
    finally:
        processes = psutil.Process(ui.pid).children(recursive=True)
        ui.terminate()
        ui.wait(120)
    assert psutil.wait_procs(processes, timeout=60)[1] == []
