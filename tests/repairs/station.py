"""A pumping station whose faults are plain to see, and some pumps with open cases at its end."""

from datetime import timedelta

import numpy as np
import polars as pl

from tests.plant import utc

END = utc("2024-12-01T00:00")
SEAL = ("Seal leak detected", "Discharge pressure low")
BEARING = ("Bearing temperature high", "Vibration high")
FILTER = ("Suction filter blocked", "Flow rate low")
MOTOR = ("Motor overload", "Winding insulation fault")
FAULTS = {
    SEAL: ["Replace seal"],
    BEARING: ["Grease bearing"],
    FILTER: ["Clean filter"],
    MOTOR: ["Replace motor", "Align shaft"],
}
NOISE, OIL = "Door open", "Oil hours reached"
OPEN_CASES = {
    "seal": SEAL,
    "seal too": SEAL,
    "bearing": BEARING,
    "motor": MOTOR,
    "oil": (OIL, OIL),
    "strange": ("Radio link lost", "Smoke in kiosk"),
    "repaired": SEAL,
    "overhauled": SEAL,
    "serviced": SEAL,
    "quiet": (),
}


def ago(hours):
    return END - timedelta(hours=float(hours))


def cascade(asset, messages, hours_ago):
    """The two messages in turn, three times each, over the 25 hours before."""
    return [(asset, ago(hours_ago + 25 - 5 * n), text) for n, text in enumerate(messages * 3)]


def alarm_log(rows):
    return pl.DataFrame(rows, schema=["asset_id", "ts", "message"], orient="row")


def repair_log(rows):
    return pl.DataFrame(rows, schema=["asset_id", "ts", "action", "is_planned"], orient="row")


def history():
    """120 visits to eight pumps, with an oil change between each two."""
    rng, alarms, repairs = np.random.default_rng(0), [], []
    for pump in (f"P{n}" for n in range(8)):
        alarms += [(pump, ago(h), NOISE) for h in rng.integers(0, 16 * 600, 150)]
        for hours in 600 * np.arange(1, 16) + rng.integers(0, 200, 15):
            messages, actions = list(FAULTS.items())[rng.integers(len(FAULTS))]
            alarms += cascade(pump, messages, hours + rng.integers(2, 12))
            repairs += [(pump, ago(hours + n), action, False) for n, action in enumerate(actions)]
            alarms += cascade(pump, (OIL, OIL), hours - 200)
            repairs.append((pump, ago(hours - 205), "Change oil", True))
    return alarms, repairs


def write(plant):
    alarms, repairs = history()
    for asset, messages in OPEN_CASES.items():
        alarms += [(asset, ago(40), NOISE), *cascade(asset, messages, 6)]
    alarms.append(("P0", END, NOISE))
    repairs += [
        ("repaired", ago(5), "Replace seal", False),
        ("overhauled", ago(5), "Replace seal", True),
        ("serviced", ago(5), "Change oil", True),
    ]
    return plant.write("alarms.csv", alarm_log(alarms)).write("repairs.csv", repair_log(repairs))


def build(plant, **options):
    return plant.build(
        "repair_recommendations_history", "repair_acceptance", "models", "model_metrics", **options
    )


def said(plant, asset):
    """The asset's stored rows, by rank."""
    rows = plant.frame("FROM repair_recommendations ORDER BY rank")
    return rows.filter(asset_id=asset).to_dicts()


def first(plant, asset):
    row = said(plant, asset)[0]
    return row["action"] if row["is_advised"] else row["status"]
