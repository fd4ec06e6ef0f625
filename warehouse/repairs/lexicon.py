"""The English of work orders. Text in other languages is still merged by case and spelling."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _synonyms(**groups: str) -> dict[str, str]:
    return {word: usual for usual, others in groups.items() for word in others.split()}


PHRASES = {
    r"\bl/h(/?s)?\b|\bleft hand( side)?\b": "left",
    r"\br/h(/?s)?\b|\bright hand( side)?\b": "right",
    r"\b(chang|swapp?)(e|ed|ing)? ?out\b|\bc/o(ut)?\b": "replace",
    r"\btop(ped|ping)? ?up\b": "topup",
    r"\bu/s\b": "faulty",
    r"\ba/c\b|\bair ?con(d|ditioner|ditioning)?\b": "aircon",
    r"\b(no|nr|number)\b\.? ?(?=\d)": "",
    r"\bre-": "re",
}

SYNONYMS = _synonyms(
    replace="change exchange renew swap replacement repl rpl",
    repair="fix mend rectify",
    install="fit installation",
    lubricate="lubrication",
    inspect="inspection",
    adjust="adjustment",
    calibrate="calibration recalibrate",
    tighten="retighten",
    left="lh lhs",
    right="rh rhs",
    adaptor="adapter",
    assembly="assy",
    battery="batteries batt",
    bearing="brg",
    brush="brushes",
    bush="bushes",
    cylinder="cyl",
    engine="eng",
    gearbox="gbx",
    generator="gen",
    hydraulic="hyd",
    switch="switches",
    temperature="temp",
    tooth="teeth",
    transformer="trafo xfmr",
)

VERBS = _words(
    """adjust align bleed calibrate change charge check clean drain exchange fill fit fix flush
    grease inspect install lubricate mend modify overhaul perform realign rebuild recalibrate
    recharge refill refit remove renew repair replace reseal reseat reset restart retension
    retighten swap test tighten topup update upgrade weld"""
)

SIDES = _words("left right front rear upper lower inner outer")
FILLERS = _words("the an and be been is was has have need needs required please completed done")
PREPOSITIONS = _words("on of in at")
REASONS = _words(
    "blown broken cracked damaged defective failed faulty leaking lost missing worn new"
)
"""Why a part was replaced, which does not change what was done."""

OPPOSITES = tuple(
    rf"\b(?:{words})\b"
    for words in ("high|low", "over|under", "open|closed", "on|off", "|".join(sorted(SIDES)))
)
"""Two alarms that differ in one of these are not rewordings of each other."""

PLANNED = r"(?i)\b(scheduled|planned|preventa?t?ive|routine|periodic|annual|monthly)\b"

_NOUNS = _words(
    """air arm ash axle bad band bank bar base beam bell belt bend blade block blower board boiler
    bolt boom boot bore box brace bracket brake break breaker broke bucket bulb bus bushing cable
    cam cap cape card casing casting chain chair chamber changer charger choke clam clamp clip clock
    clutch coat coil cold collar conductor connector contact contactor control controller converter
    coolant cooler cooling cord core coupler coupling cover crack crane crank damper decoder disc
    disk door drive driver drum dryer duct dust ear ejector encoder end eye fan fault feed feeder
    field filler filter fitter fitting flag flange flap flat float floor flow frame fuel fuse gain
    gas gasket gate gauge gear gearing gland grain grate grid ground guard guide hammer handle head
    header heat heater heating hood hook horse hose hot house housing hub ice injector inlet insert
    insulator inverter isolator joint key ladder lamp latch lead leak lens level lever lid lift
    light lighten limit line liner link lip load lock louvre low lug main mast meter motor mount
    nozzle nut oil old outlet over pack pad paint pan pane panel pin pinion pint pipe pitch plane
    plant plate plug point pole port post power probe pulley pump rack rail ram ramp range reactor
    rectifier relay resistor rim ring rod roller rope rotor router runner rust screen screw seal
    seat sender sensor shaft shield shim shoe shroud side slew slide sling slip spacer spare spool
    spring sprint stack stair start starter state station stator steam steel stem step stick stop
    strainer strap stream string strip strut stud sump tank tap tape thread thrust timer tip tire
    top tower track train trap tray tread trim trip trust tube turbine turbo tyre unit value valve
    vane vent wafer washer water wheel winch wind winding window wiper wire wiring"""
)
REAL_WORDS = VERBS | SIDES | REASONS | _NOUNS | frozenset(SYNONYMS.values())
"""Never taken for a slip of the finger: a bush is not a brush, nor a filler a filter."""
