"""What goes wrong in a wind turbine, and the alarms by which it shows.

The faults of one component share its alarms. Order and pace tell them apart: a worn bearing
shakes before it heats, and a starved one heats before it shakes.
"""

from typing import NamedTuple


class Fault(NamedTuple):
    action: str
    component: str
    weight: float
    """How often it happens, against the others."""
    pace_hours: float
    """The usual time from one alarm of the cascade to the next."""
    cascade: tuple[int, ...]
    companion: str | None = None
    """Work that half of the visits for this fault also do."""


ALARMS = {
    101: "Gearbox oil filter differential pressure high",
    102: "Gearbox oil pressure low",
    103: "Gearbox oil temperature high",
    104: "Gearbox bearing temperature high",
    105: "Gearbox oil level low",
    201: "Generator bearing temperature high",
    202: "Generator winding temperature high",
    203: "Slip ring temperature high",
    204: "Rotor current asymmetry",
    205: "Generator speed signal implausible",
    301: "Pitch angle deviation",
    302: "Pitch motor current high",
    303: "Pitch battery voltage low",
    304: "Hub communication lost",
    305: "Pitch safety run too slow",
    401: "Yaw misalignment",
    402: "Yaw motor overload",
    403: "Yaw speed low",
    404: "Yaw brake pressure low",
    501: "Converter coolant pressure low",
    502: "Converter temperature high",
    503: "DC link voltage out of range",
    504: "Converter overcurrent",
    601: "Hydraulic pump running too long",
    602: "Hydraulic pressure low",
    603: "Hydraulic oil level low",
    604: "Hydraulic oil temperature high",
    701: "Wind sensors disagree",
    702: "Power below curve",
    703: "Control cabinet temperature high",
    704: "Controller watchdog restart",
    705: "24 V supply low",
    801: "Drivetrain vibration high",
    802: "Main bearing temperature high",
    803: "Tower oscillation high",
    804: "Rotor braking time too long",
    901: "Turbine stopped on fault",
    902: "Power derated",
    911: "Wind below cut-in",
    912: "Cable untwisting",
    913: "SCADA link interrupted",
    914: "Ice suspected",
    921: "Grid voltage dip",
    922: "Grid frequency out of range",
    931: "Service mode",
    932: "Emergency stop pressed",
}
STOPPED, DERATED, SERVICE_MODE = 901, 902, 931
WEATHER = (911, 912, 913, 914)
GRID_EVENT = (921, 922, 503, 504, 901)
SERVICE = (931, 932, 602, 304, 305)

_TOP_UP, _GREASE = "Top up gearbox oil", "Grease generator bearings"
FAULTS = (
    Fault("Replace gearbox oil filter", "gearbox", 9, 40, (101, 102, 103), _TOP_UP),
    Fault("Replace gearbox oil pump", "gearbox", 2, 2, (102, 104, 103)),
    Fault("Clean gearbox oil cooler", "gearbox", 5, 50, (103, 104, 102)),
    Fault(_TOP_UP, "gearbox", 4, 45, (105, 102, 104)),
    Fault("Replace high speed shaft bearing", "gearbox", 1.2, 70, (801, 104, 101, 103)),
    Fault(_GREASE, "generator", 6, 30, (201, 801, 202)),
    Fault("Replace generator bearing", "generator", 1.5, 60, (801, 201, 205)),
    Fault("Replace slip ring brushes", "generator", 7, 35, (204, 203, 504)),
    Fault("Replace generator fan", "generator", 2, 3, (202, 203, 201)),
    Fault("Replace speed encoder", "generator", 2.5, 6, (205, 204, 504)),
    Fault("Replace pitch battery", "pitch", 10, 45, (303, 305, 301)),
    Fault("Replace battery charger", "pitch", 2.5, 3, (303, 305, 301), "Replace pitch battery"),
    Fault("Replace pitch motor", "pitch", 3, 4, (302, 301, 305)),
    Fault("Lubricate blade bearings", "pitch", 5, 55, (302, 301, 305)),
    Fault("Clean hub rotary joint", "pitch", 6, 20, (304, 301, 303)),
    Fault("Calibrate blade angle", "pitch", 2, 40, (301, 803, 702)),
    Fault("Replace yaw motor", "yaw", 2.5, 3, (402, 403, 401)),
    Fault("Lubricate yaw ring", "yaw", 4, 50, (403, 402, 401)),
    Fault("Replace yaw brake pads", "yaw", 2, 40, (404, 401, 803)),
    Fault("Align wind vane", "yaw", 3, 35, (401, 701, 702)),
    Fault("Refill converter coolant", "converter", 6, 40, (501, 502, 504)),
    Fault("Replace coolant pump", "converter", 1.8, 1.5, (501, 502, 504)),
    Fault("Replace IGBT module", "converter", 3, 2, (504, 503, 502)),
    Fault("Replace DC link capacitor", "converter", 1.2, 30, (503, 502, 504)),
    Fault("Recharge hydraulic accumulator", "hydraulics", 5, 40, (601, 602, 804)),
    Fault("Repair leaking hose", "hydraulics", 4, 5, (603, 601, 602, 404)),
    Fault("Overhaul hydraulic power unit", "hydraulics", 1.5, 25, (604, 601, 602)),
    Fault("Replace relief valve", "hydraulics", 1.5, 4, (602, 601, 604)),
    Fault("Replace anemometer", "controls", 7, 15, (701, 702, 401)),
    Fault("Clean cabinet air filter", "controls", 4, 45, (703, 502, 704)),
    Fault("Replace power supply", "controls", 2.5, 8, (705, 704, 304)),
    Fault("Replace controller board", "controls", 1.2, 12, (704, 304, 205)),
    Fault("Flush main bearing", "drivetrain", 2, 60, (802, 801, 803)),
    Fault("Realign shaft coupling", "drivetrain", 1.5, 35, (801, 104, 201), _GREASE),
    Fault("Adjust rotor brake", "drivetrain", 2.5, 30, (804, 601, 801)),
    Fault("Retension tower bolts", "drivetrain", 1, 60, (803, 801, 401)),
)
