"""From a plant's exports to the six input tables.

`files` finds the exports, `plan` picks the new ones, `formats` turns each into cells, `columns`
says what the cells mean, `convert` types them, `staging` sorts the rows by time, and `ledger`
merges them with those already loaded. `load` runs these steps, and `report` tells the user.
"""
