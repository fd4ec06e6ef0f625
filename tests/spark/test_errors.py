"""What a user is told when Spark cannot run. None of this starts Java."""

import socket
import sys

import pytest

from tests.plant import run_cli
from warehouse.errors import UserError

READINGS = "asset_id,tag,ts,value\nP1,level,2024-01-01T00:00,1"


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def java(tmp_path, monkeypatch):
    """Install a program that gives the version of a Java."""
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))

    def install(version):
        path = tmp_path / "bin" / "java"
        path.parent.mkdir()
        path.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2")
        path.chmod(0o755)

    return install


def refusal(plant, master="local[1]"):
    plant.write("readings.csv", READINGS)
    plant.write("gridvitals.toml", f'engine = "spark"\n[spark]\nmaster = "{master}"')
    with pytest.raises(UserError) as caught:
        plant.build("asset_health")
    assert not (plant.root / "warehouse.duckdb").exists()
    return str(caught.value)


def test_a_missing_extra_is_named(plant, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert 'pip install "gridvitals[spark]"' in refusal(plant)


def test_a_missing_java_is_named(plant, java):
    assert "needs Java 17 or 21, and there is none in JAVA_HOME" in refusal(plant)


@pytest.mark.parametrize("version", ["1.8.0_402", "11.0.2", "25"])
def test_a_java_that_spark_cannot_use_is_named(plant, java, version):
    java(version)
    assert f"is version {version}." in refusal(plant)


def test_an_unreachable_master_is_named(plant, java, closed_port):
    java("17.0.1")
    said = refusal(plant, f"spark://127.0.0.1:{closed_port}")
    assert f"Cannot reach the Spark master at 127.0.0.1:{closed_port}" in said


@pytest.mark.parametrize("rest", ["/;token=hush", ";token=hush"])
def test_connect_needs_no_java_and_its_token_is_not_shown(plant, java, closed_port, rest):
    said = refusal(plant, f"sc://127.0.0.1:{closed_port}{rest}")
    assert f"Cannot reach the Spark Connect server at 127.0.0.1:{closed_port}:" in said
    assert "hush" not in said


@pytest.mark.parametrize("master", ["127.0.0.1:7077", "localhost:7077", "local[x]", "spark://"])
def test_an_address_of_no_known_kind_is_refused(plant, master):
    assert "spark.master: must be like" in refusal(plant, master)


def test_the_spark_section_is_not_published(plant):
    plant.write("readings.csv", READINGS)
    plant.write("gridvitals.toml", '[spark.config]\n"spark.authenticate.secret" = "hush"')
    plant.build("readings")
    assert plant.query("SELECT setting('engine'), setting('spark')") == [("duckdb", None)]


def test_a_build_on_duckdb_imports_nothing_of_spark(plant):
    plant.write("readings.csv", READINGS)
    done = run_cli("build", plant.root, "--select", "asset_health", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    assert "warehouse.build" in done.stderr
    assert not {"pyspark", "warehouse.spark"} & set(done.stderr.split())
