"""Pre-trained embeddings, with a real text model."""

import pytest

from gridvitals import UserError
from tests.repairs import station
from tests.repairs.station import build, first, said

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REWORDED = ("Bearing temperature too high", "Excessive vibration")


@pytest.fixture(scope="module")
def downloaded():
    """The model's folder."""
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    except OSError as error:
        pytest.skip(f"{MODEL} cannot be fetched from the hub: {error}")


def add_cases(plant):
    cases = {"reworded": REWORDED, "opposite": ("Discharge pressure high", "Flow rate high")}
    rows = [row for asset, texts in cases.items() for row in station.cascade(asset, texts, 6)]
    return plant.write("alarms_2.csv", station.alarm_log(rows))


def test_without_them_a_new_wording_is_unknown(copy):
    build(add_cases(copy))
    assert first(copy, "reworded") == "abstained"


@pytest.mark.slow
def test_a_new_wording_is_read_as_the_alarm_that_it_rewords(copy, downloaded):
    build(copy.write("gridvitals.toml", f'[repairs]\nembeddings = "{MODEL}"\nmodel = "bilstm"'))
    build(add_cases(copy))
    assert copy.query("SELECT alarm, known_alarm FROM alarm_aliases ORDER BY alarm") == [
        ("bearing temperature too high", "bearing temperature high"),
        ("excessive vibration", "vibration high"),
    ]
    assert first(copy, "reworded") == "Grease bearing"
    assert "excessive vibration (read as vibration high)" in said(copy, "reworded")[0]["evidence"]
    assert first(copy, "opposite") == first(copy, "strange") == "abstained"

    vectors = "FROM internal.alarm_vectors ORDER BY alarm"
    by_name = copy.frame(vectors)["vector"].explode().to_list()
    copy.write("gridvitals.toml", f"[repairs]\nembeddings = '{downloaded}'")
    copy.build("internal.alarm_vectors")
    assert copy.frame(vectors)["vector"].explode().to_list() == pytest.approx(by_name, abs=1e-5)


@pytest.mark.slow
def test_a_folder_without_a_model_is_a_clear_error(copy):
    pytest.importorskip("transformers")
    with pytest.raises(UserError, match=r"repairs\.embeddings: cannot load"):
        build(copy.write("gridvitals.toml", '[repairs]\nembeddings = "data"'))
