"""Every table and view, by name. Each module here lists its own in `TABLES`."""

from importlib import import_module
from pkgutil import iter_modules

from warehouse.schema.table import Table

TABLES: dict[str, Table] = {
    table.name: table
    for module in iter_modules(__path__, f"{__name__}.")
    for table in getattr(import_module(module.name), "TABLES", ())
}
