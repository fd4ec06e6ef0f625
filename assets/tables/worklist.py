"""The ranked list that joins the three methods. Its logic is `sql/live/worklist.sql`."""

from assets.declare import history, stored

worklist = stored("decisions", "worklist")
worklist_history = history("decisions", "worklist")
