"""The registry's rules, on a model so small that the right outcome is plain."""

import json

import numpy as np
import pytest

from tests.plant import utc
from udfs.payload import Payload
from warehouse.build import Request
from warehouse.drafting import drafting
from warehouse.errors import AssetFailed, NotEnoughData, UserError
from warehouse.models import registry, upkeep
from warehouse.models.trained import Duel, Metric, Trained
from warehouse.storage.folder import Folder


def constant(value, truth=None):
    """A trainer whose model always says `value`, and duels on its distance from `truth`."""

    def train(build, incumbent):
        duel = None
        if incumbent and truth is not None:
            duel = Duel("error", abs(value - truth), abs(incumbent.payload.meta["value"] - truth))
        payload = Payload({"value": value}, {"weights": np.arange(3)})
        return Trained(payload, "constant", None, [Metric("error", 0.5, "zero", 1)], duel=duel)

    return train


def raising(error):
    def train(build, incumbent):
        raise error

    return train


@pytest.fixture
def keep(plant):
    def keep(train, month, **request):
        """Run the model's asset, and return what the serving version says."""
        with drafting(Folder(plant.root), Request(utc(f"2024-{month:02}-01"), **request)) as build:
            try:
                upkeep.keep(build, "toy", train, ["risk.horizon_days"], [])
            except AssetFailed as failure:
                assert "toy failed to train" in str(failure)
            serving = registry.incumbent(build, "toy")
        return serving and serving.payload.meta["value"]

    return keep


def test_only_a_retrain_that_is_no_worse_replaces_the_serving_version(plant, keep):
    assert keep(constant(1), 1) == 1
    assert keep(constant(2), 2) == 1
    assert keep(constant(9, truth=2), 3, retrain=True) == 1
    assert keep(constant(2, truth=2), 4, retrain=True) == 2
    versions = plant.frame("FROM internal.model_versions ORDER BY data_end")
    assert versions["is_accepted"].to_list() == [True, False, True]
    assert versions["verdict"][1].endswith("error 7 against 1.")
    assert json.loads(versions["settings"][0]) == {"risk.horizon_days": 365, "seed": 0}
    assert json.loads(versions["libraries"][0])["numpy"] == np.__version__


def test_the_same_training_gives_the_same_version(plant, keep):
    keep(constant(1), 1)
    keep(constant(1), 1, retrain=True)
    assert plant.value("SELECT count(*) FROM internal.model_versions") == 1


def test_a_model_never_serves_an_earlier_as_of_or_other_settings(plant, keep):
    assert keep(constant(6), 6) == 6
    assert keep(constant(3), 3) == 3
    assert keep(constant(7), 7) == 6
    plant.write("gridvitals.toml", "[risk]\nhorizon_days = 30")
    assert keep(constant(30), 7) == 30


def test_pin_roll_back_and_unpin(plant, keep):
    keep(constant(1), 1)
    with pytest.raises(UserError, match="no earlier version"):
        keep(constant(0), 1, rollbacks=("toy",))
    keep(constant(2), 2, retrain=True)
    second = plant.value("SELECT serving_version('toy')")
    assert keep(constant(0), 2, rollbacks=("toy",)) == 1
    assert keep(constant(3), 3, retrain=True) == 1
    assert keep(constant(0), 3, pins=(second,)) == 2
    assert keep(constant(0), 3, unpins=("toy",)) == 3
    with pytest.raises(UserError, match="cannot serve"):
        keep(constant(0), 1, pins=(second,))


def test_a_failed_training_leaves_the_last_version_serving(plant, keep):
    problems = "SELECT status, note FROM internal.model_problems"
    assert keep(raising(NotEnoughData("Needs defects.")), 1) is None
    assert plant.query(problems) == [("waiting", "Needs defects.")]
    keep(constant(1), 1)
    assert keep(raising(ValueError("singular")), 2, retrain=True) == 1
    assert plant.query(problems) == [("failed", "ValueError: singular")]
    assert keep(constant(2), 3, retrain=True) == 2
    assert plant.query(problems) == []


def test_a_payload_holds_no_python_objects():
    with pytest.raises(ValueError, match="pickle"):
        Payload(arrays={"code": np.array([print])}).to_bytes()
    nested = Payload({"a": 1}, parts={"trees": Payload(arrays={"x": np.array([1.5])})})
    assert Payload.from_bytes(nested.to_bytes()).parts["trees"].arrays["x"].tolist() == [1.5]
