import pytest

from warehouse.errors import UserError
from warehouse.settings import read_settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[condition]\ntolerence = 0.2", 'condition: unknown setting "tolerence".*"tolerance"'),
        ("[conditon]", 'unknown setting "conditon". Did you mean "condition"'),
        ('timezone = "Europe/Lisbonne"', 'Did you mean "Europe/Lisbon"'),
        ("[condition]\ntolerance = 1", "condition.tolerance: .* less than 1"),
        ('[[source]]\ntable = "assets"', "source #1.path: Field required"),
        ("timezone = Europe", r"gridvitals.toml: .*line 1"),
    ],
)
def test_a_wrong_setting_is_named(plant, text, message):
    plant.write("gridvitals.toml", text)
    with pytest.raises(UserError, match=message):
        read_settings(plant.root / "gridvitals.toml")


def test_settings_saved_by_notepad_are_read(plant):
    plant.write("gridvitals.toml", b"\xef\xbb\xbf[risk]\r\nhorizon_days = 30\r\n")
    assert read_settings(plant.root / "gridvitals.toml").risk.horizon_days == 30
