"""The SQL server: PostgreSQL's protocol in front of the published warehouse.

A query's way: `listener` accepts the client, `protocol/` reads its messages, `session` runs each
statement, `dialect/` rewrites and checks it, `database` executes it on a build from `builds`, and
`results/` encodes the rows. Questions about the schema go to `catalog/` instead.
"""

USER = "gridvitals"
DATABASE = "gridvitals"
