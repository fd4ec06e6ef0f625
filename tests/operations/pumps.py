"""A plant so small that every build is quick and every total is known."""

HEADER = "asset_id,tag,ts,value\n"
ROWS_A_DAY = 48


def start(plant):
    plant.write("gridvitals.toml", "[operations]\ngrace_minutes = 0\nsettle_seconds = 0\n")
    plant.write("tags.csv", "tag,limit_low,limit_high\nlevel,550,750\n")
    return add_day(plant, 0)


def add_day(plant, day):
    month, date = divmod(day, 28)
    rows = [
        f"{pump},level,2024-{month + 1:02}-{date + 1:02}T{hour:02}:00:00Z,{640 + (hour * 7) % 20}\n"
        for pump in ("P1", "P2")
        for hour in range(24)
    ]
    return plant.write(f"readings_{day:03}.csv", HEADER + "".join(rows))


def days_published(plant):
    """How many days a reader sees, having checked that it sees one whole build."""
    [(readings, indexed, newest, as_of)] = plant.query(
        """SELECT (SELECT count(value) FROM readings), count(tci), max(ts), build_as_of()
           FROM asset_health"""
    )
    assert readings == indexed
    assert newest == as_of
    assert readings % ROWS_A_DAY == 0
    return readings // ROWS_A_DAY


def unlisted_files(plant):
    listed = {file for (file,) in plant.query("SELECT file FROM internal.parts")}
    return {path.name for path in (plant.root / "store").iterdir()} - listed
