import ibis
import pyarrow as pa
import pytest

from warehouse.alarms.templates import template


def templates(*messages):
    rows = ibis.memtable(pa.table({"n": range(len(messages)), "message": messages}))
    return rows.order_by("n").select(t=template(rows.message)).to_pyarrow()["t"].to_pylist()


def test_readings_are_masked_and_names_stay():
    expected = {
        "Cooling fan 1, Temp: 35°C": "cooling fan 1 temp #",
        "Cooling fan 1, Temp:102°C": "cooling fan 1 temp #",
        "Halted  -20.7kW     0RPM": "halted #",
        "Phase L2 dip: 403 V": "phase l2 dip #",
        "Oil in/out: 31/ 50°C": "oil in out #",
        "Warm-up time 217": "warm up time #",
        "Tripped on 2024-03-01 14:05:09": "tripped on #",
        "Error: 512": "error 512",
        "Sensor 2 secondary": "sensor 2 secondary",
        "Überdrehzahl Rotor 17,8 rpm": "überdrehzahl rotor #",
        "???": "???",
    }
    assert dict(zip(expected, templates(*expected), strict=True)) == expected


@pytest.mark.parametrize(
    "pair",
    [
        ("Generator 1 in", "Generator 2 in"),
        ("Generator 1 temp 95.2 C", "Generator 2 temp 95.2 C"),
        ("Pump: 1 failed", "Pump: 2 failed"),
        ("Feeder 3A open", "Feeder 4A open"),
        ("11kV breaker open", "33kV breaker open"),
        ("Fault code: 101", "Fault code: 102"),
        ("Level > limit", "Level < limit"),
    ],
)
def test_different_alarms_stay_apart(pair):
    assert len(set(templates(*pair))) == 2
