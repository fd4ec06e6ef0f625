"""What exports call the input tables' columns, best first.

These are the names of PI, Ignition, Wonderware, Geo SCADA, Greenbyte, SAP PM and Maximo, and
those that people type. A column's own name always comes first.
"""

import re
import unicodedata
from functools import lru_cache

_ASSET = """asset, assetnum, asset number, asset no, equipment, equipment id, equipment number,
    equipment no, equnr, turbine, turbine id, turbine name, turbine num, wtg, machine, machine id,
    device, device id, source object, functional location, functional loc, tplnr, asset name"""
_TAG = """tag name, tag path, pi point, point name, point, full name, signal, signal name, sensor,
    sensor id, tag id, variable, parameter"""
_TIME = """timestamp, date time, date and time, t_stamp, record time, time stamp utc, time utc,
    date time utc, time, date, event date, zeitstempel, datum, 时间, index level 0"""
_COMPONENT = "subsystem, assembly, object part, part, comp"

USUAL = {
    "assets": {
        "asset_id": f"{_ASSET}, id",
        "parent_id": "parent, parent asset, superordinate equipment, superord equipment, hequi",
        "asset_type": "equipment type, object type, eqart",
        "manufacturer": "make, herst",
        "model": "model number, modelnum, typbz",
        "site": "site id, plant, maintenance plant, maintplant, wind farm, swerk",
        "commissioned_on": """commissioned, commissioning date, commercial operations date,
            start-up date, inbdt, in service date, installation date, install date, installed,
            year built, year installed""",
        "retired_on": "retired, retirement date, decommissioned, decommissioning date",
        "criticality": "abc indicator, abc indic",
        "latitude": "lat",
        "longitude": "lon, lng",
    },
    "tags": {
        "tag": f"{_TAG}, name",
        "asset_id": _ASSET,
        "asset_type": "equipment type",
        "component": _COMPONENT,
        "unit": "units, engunits, eng unit, engineering units, unit of measure, uom",
        "limit_low": "low limit, lower limit, lo limit, low warning, warning low, low, lo",
        "limit_high": "high limit, upper limit, hi limit, high warning, warning high, high, hi",
        "nominal": "nominal value",
    },
    "readings": {
        "asset_id": _ASSET,
        "tag": f"{_TAG}, name",
        "ts": _TIME,
        "value": "value as real, float value, int value, vvalue, reading, val, wert",
        "quality": """opc quality, data integrity, quality desc, quality code, quality flag,
            data quality, qualität, good, is good""",
    },
    "alarms": {
        "asset_id": _ASSET,
        "ts": f"""timestamp start, event time, event stamp, alarm time, time detected, time on,
            active time, start time, raised at, {_TIME}""",
        "code": "alarm code, alarm id, event code, error code, error id, fault code, status code",
        "message": """alarm message, alarm text, description, display path, text, alarm, remark,
            source process variable, tag name""",
        "cleared_at": "timestamp end, time reset, time off, clear time, end time, cleared",
        "priority": "severity, severity desc",
    },
    "repairs": {
        "asset_id": _ASSET,
        "ts": f"""actfinish, actual finish, actual finish date, getri, completion date,
            completn date, completed, actstart, actual start, bas start date, basic start date,
            bsc start date, gstrp, reportdate, reported date, {_TIME}""",
        "action": """action taken, description, short text, original short text, ktext, work done,
            remarks""",
        "component": _COMPONENT,
        "is_planned": "planned, work type, maintenance type",
    },
    "defects": {
        "asset_id": _ASSET,
        "ts": f"""malfunct start, malfunction start, ausvn, faildate, failure date, incident date,
            notification date, notif date, reportdate, reported date, {_TIME}""",
        "ended_at": "malfunct end, malfunction end, ausbs, end time, ended",
        "defect_type": """failure, failure type, failure mode, problem code, failure code,
            prob code text, damage code, defect""",
        "level": "severity, defect level",
    },
}
DATE_AND_TIME = (
    *(("date", "time"), ("datum", "uhrzeit"), ("datum", "zeit"), ("日期", "时间")),
    *(("eventdate", "eventtime"), ("alarmdate", "alarmtime"), ("startdate", "starttime")),
    *(("enddate", "endtime"), ("notifdate", "notiftime"), ("ausvn", "auztv"), ("ausbs", "auztb")),
    *(("malfunctstart", "startmalfnt"), ("malfunctend", "malfunctionend")),
)
"""Keys of columns that hold a date and its time of day."""
LONG_QUALITY = ("status", "statuscode", "flag", "qual")
"""Quality columns of a long file. In a wide one they could be signals."""
JOURNALS = (
    ("eventtype", "displaypath", r"0|active"),  # Ignition
    ("eventtype", "eventflags", r"0|active"),
    ("eventstate", "displaypath", r"active"),
    ("type", "sourceobject", r"alarm\.set"),  # Wonderware's Events
    ("alarmstate", "eventstamp", r"unack(_alm)?"),  # and its v_AlarmHistory
)
"""Logs with further rows for an alarm's acknowledgement and its end: the column that tells them
apart, another by which the log is known, and what the first says when an alarm is raised."""
ROW_NUMBERS = re.compile(r"(?i)unnamed: ?\d+|index|row|row ?(id|no\.?|number)|id|#")
"""Columns of a wide file that only count its rows."""


@lru_cache(maxsize=1 << 16)
def key(name: str) -> str:
    """What is left of a column's name without case, spaces and punctuation.

    >>> key("\\ufeffAsset ID ") == key("asset_id")
    True
    """
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]", "", folded) or folded.strip()


@lru_cache
def usual_keys(table: str, column: str) -> tuple[str, ...]:
    return tuple(key(name) for name in f"{column}, {USUAL[table].get(column, column)}".split(","))
