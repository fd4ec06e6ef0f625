"""The ranked list that joins the three methods. Its logic is `sql/internal/worklist.sql`."""

from assets.declare import asset, history
from warehouse.build import Build


@asset("decisions", ["internal.worklist"])
def worklist(build: Build) -> None:
    build.write("worklist", "FROM internal.worklist")


worklist_history = history("decisions", "worklist")
