"""Apache Superset from end to end. `make superset` runs this, with Superset's path in SUPERSET."""

import io
import json
import os
import shutil
import socket
import subprocess
import zipfile
from datetime import timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.plant import REPOSITORY
from tests.server.serving import PASSWORD, eventually

DASHBOARD = REPOSITORY / "examples" / "superset" / "fleet"
CONFIG = """
SECRET_KEY = "for this test only, and never on a network"
SQLALCHEMY_DATABASE_URI = "sqlite:///{home}/superset.db?check_same_thread=false"
WTF_CSRF_ENABLED = RATELIMIT_ENABLED = False
"""


@pytest.fixture(scope="module")
def superset(tmp_path_factory):
    """The address of a new Superset."""
    home = tmp_path_factory.mktemp("superset")
    (home / "config.py").write_text(CONFIG.format(home=home))
    environment = os.environ | {
        "SUPERSET_HOME": str(home),
        "SUPERSET_CONFIG_PATH": str(home / "config.py"),
        "PYTHONPATH": "",
    }
    program, options = os.environ["SUPERSET"], {"env": environment, "cwd": home}
    person = "--username a --password a --firstname a --lastname a --email a@example.com"
    for step in ("db upgrade", f"fab create-admin {person}", "init"):
        subprocess.run([program, *step.split()], check=True, **options)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    command = [program, "run", "--host", address[0], "--port", str(address[1])]
    with subprocess.Popen(command, **options) as process:
        try:
            eventually(is_listening, 300)
            yield "http://{}:{}".format(*address)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def page(superset):
    """A browser that is logged in, and that can reach nothing but this Superset."""
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(base_url=superset, viewport={"width": 1500, "height": 1450})
        page.context.set_default_timeout(120_000)
        page.request.post("/login/", form={"username": "a", "password": "a"}, max_redirects=0)
        yield page


def api(page, path, **request):
    response = page.request.fetch(f"/api/v1/{path}", method="POST" if request else "GET", **request)
    assert response.ok, response.text()
    return response.json()


def test_a_connection_a_dataset_and_a_time_filtered_chart_on_a_live_view(page, demo, demo_server):
    uri = f"postgresql://gridvitals:{quote(PASSWORD)}@127.0.0.1:{demo_server.port}/gridvitals"
    connection = {"database_name": "by hand", "sqlalchemy_uri": uri}
    api(page, "database/test_connection/", data=connection)
    database = api(page, "database/", data=connection)["id"]
    listed = api(page, f"database/{database}/tables/?q=(schema_name:live)")["result"]
    assert "defect_probability" in [relation["value"] for relation in listed]

    view = {"database": database, "schema": "live", "table_name": "defect_probability"}
    dataset = api(page, "dataset/", data=view)["id"]
    columns = api(page, f"dataset/{dataset}")["result"]["columns"]
    assert [column["column_name"] for column in columns if column["is_dttm"]] == ["ts"]

    end = demo.value("SELECT max(ts)::DATE FROM defect_probability")
    start = end - timedelta(days=7)
    day = {"columnType": "BASE_AXIS", "sqlExpression": "ts", "label": "ts", "timeGrain": "P1D"}
    peak = {"aggregate": "MAX", "column": {"column_name": "probability"}, "label": "peak"}
    query = {
        "columns": [day | {"expressionType": "SQL"}],
        "metrics": [peak | {"expressionType": "SIMPLE"}],
        "filters": [{"col": "ts", "op": "TEMPORAL_RANGE", "val": f"{start} : {end}"}],
    }
    chart = {"datasource": {"id": dataset, "type": "table"}, "queries": [query]}
    [drawn] = api(page, "chart/data", data=chart)["result"]
    expected = demo.query(
        """SELECT epoch_ms(date_trunc('day', ts)) AS day, max(probability) FROM defect_probability
           WHERE ts >= ? AND ts < ? GROUP BY day""",
        start,
        end,
    )
    assert len(expected) == 7
    assert {row["ts"]: row["peak"] for row in drawn["data"]} == pytest.approx(dict(expected), 1e-4)
    # With SQLite, Superset allows no second dataset of this name, which the dashboard has.
    assert page.request.delete(f"/api/v1/dataset/{dataset}").ok


def test_the_fleet_dashboard_imports_and_draws(page, demo, demo_server):
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for path in DASHBOARD.rglob("*.yaml"):
            text = path.read_text("utf-8").replace(":5433/", f":{demo_server.port}/")
            archive.writestr(path.relative_to(DASHBOARD.parent).as_posix(), text)
    upload = {"name": "fleet.zip", "mimeType": "application/zip", "buffer": bundle.getvalue()}
    passwords = json.dumps({"databases/gridvitals.yaml": PASSWORD})
    api(page, "dashboard/import/", multipart={"formData": upload, "passwords": passwords})

    answers = []
    page.on("response", lambda answer: "/chart/data" in answer.url and answers.append(answer))
    page.goto("/superset/dashboard/fleet/?standalone=1")
    while len(answers) <= len(list(DASHBOARD.glob("charts/*"))):  # the filter asks too
        page.wait_for_event("response")
    for answer in answers:
        assert answer.ok and answer.json()["result"][0]["rowcount"], answer.text()
    expect(page.locator(".slice_container canvas")).to_have_count(3)
    first = demo.value("SELECT asset_id FROM worklist WHERE rank = 1")
    expect(page.locator(".slice_container tbody tr").first).to_contain_text(first)
    if path := os.environ.get("SCREENSHOT"):
        page.wait_for_timeout(3000)  # the lines are drawn gradually
        page.screenshot(path=path)
