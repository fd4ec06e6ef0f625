"""The worklist and the demo command on real builds."""

import shutil

import duckdb

from tests.plant import run_cli


def test_the_demo_lists_what_its_stories_say(demo):
    listed = {
        row[0]: row[1:] for row in demo.query("SELECT asset_id, urgency, action FROM worklist")
    }
    assert listed["HYD-01"][0] in ("now", "soon")
    assert listed["HYD-01"][1] == "Clean drainage channels"
    assert demo.value("SELECT count(*) = count(DISTINCT asset_id) FROM worklist")
    assert (
        demo.query("FROM worklist JOIN assets USING (asset_id) WHERE retired_on IS NOT NULL") == []
    )
    assert 90 <= len(listed) <= 105  # 5% of about 1,900 in service, and a few more


def test_the_three_faces_agree_and_two_need_no_python(demo):
    live = demo.query("FROM live.worklist ORDER BY rank")
    assert live == demo.query("FROM internal.worklist")
    with duckdb.connect(demo.root / "warehouse.duckdb", read_only=True) as plain:
        assert plain.sql("FROM worklist").fetchall() == live
        history = """SELECT * EXCLUDE (build_id) FROM worklist_history
                     QUALIFY build_id = max(build_id) OVER () ORDER BY rank"""
        assert plain.sql(history).fetchall() == live


def test_the_demo_runs_again_and_ends_with_what_to_do(demo, tmp_path):
    folder = shutil.copytree(demo.root, tmp_path / "demo")
    result = run_cli("demo", folder, "--size", 0.1)
    assert result.returncode == 0, result.stderr
    assert all(words in result.stdout for words in ("simulated", "HYD-01", "Try next"))
    assert (folder / "report.html").exists()
