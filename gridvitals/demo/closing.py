"""What the demo prints when it is built."""

import shlex
from pathlib import Path
from textwrap import TextWrapper

import gridvitals
from gridvitals.terminal import printable

_SHOWN = 10
_INDENTED = TextWrapper(100, " " * 5, " " * 5, max_lines=2, placeholder=" ...")


def show_results(folder: Path, report: Path) -> None:
    with gridvitals.connect(folder) as connection:
        [(as_of, listed, planned)] = connection.sql(
            "SELECT build_as_of(), count(*), count(*) FILTER (urgency = 'planned') FROM worklist"
        ).fetchall()
        rows = connection.sql(
            f"""SELECT rank, asset_id, urgency, action, due_at, reason FROM worklist
                QUALIFY urgency <> 'planned'
                    OR row_number() OVER (PARTITION BY urgency ORDER BY rank) <= 2
                ORDER BY rank LIMIT {_SHOWN}"""
        ).fetchall()
    print(
        f"A simulated fleet, as of {as_of:%Y-%m-%d %H:%M} UTC. Assets that need attention: "
        f"{listed - planned:,}. Worth an inspection: {planned:,}.\n"
    )
    for rank, asset_id, urgency, action, due_at, reason in rows:
        print(
            printable(f"{rank:>3}  {asset_id:<10} {urgency:<8} {action}, by {due_at:%d %b %H:%M}")
        )
        print(_INDENTED.fill(printable(reason)))
    place = shlex.quote(str(folder))
    steps = {
        f"gridvitals status {place}": "what is loaded, and which models serve",
        f"gridvitals ui {place}": "the pipeline, in Dagster",
        f"gridvitals serve {place}": "for Power BI, Tableau, Superset or psql",
        "gridvitals init DIR": "start on your own exports",
    }
    print(f"\nTry next:\n  Open {report} in a browser")
    print(f'  gridvitals sql {place} "FROM live.time_remaining"')
    for command, purpose in steps.items():
        print(f"  {command:<{max(map(len, steps))}}  # {purpose}")
