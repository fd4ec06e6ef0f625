"""Names and values as SQL text, for the statements that cannot take parameters."""

from datetime import datetime


def identifier(name: str) -> str:
    """One quoted name; a dot in it stays part of the name."""
    return '"' + name.replace('"', '""') + '"'


def qualified(name: str) -> str:
    """A relation's name, where a dot separates the schema: `live.defect_risk`."""
    return ".".join(identifier(part) for part in name.split(".", 1))


def literal(value: str | datetime) -> str:
    if isinstance(value, datetime):
        return f"TIMESTAMPTZ '{value.isoformat()}'"
    return "'" + value.replace("'", "''") + "'"
