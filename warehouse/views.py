"""The `.sql` files: one view or macro each, with the dependencies that sqlglot finds.

`sql/NAME.sql` is the view `NAME`, and `sql/live/NAME.sql` is `live.NAME`. A file holds one query,
or for a macro one `CREATE OR REPLACE MACRO … AS TABLE` and a query. The comment that opens a file
describes it.
"""

import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import sqlglot
from sqlglot import exp

from warehouse.build import Build
from warehouse.quoting import literal, qualified

_MACRO_HEAD = re.compile(r"(?ims)^CREATE OR REPLACE MACRO\s+(.*?)\s*\bAS TABLE\b")


@dataclass(frozen=True)
class View:
    name: str
    text: str
    reads: frozenset[str]
    settings: frozenset[str]

    @property
    def description(self) -> str:
        opening = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return " ".join(line.lstrip("- ") for line in opening)

    @property
    def signature(self) -> str | None:
        """A macro's name and parameters; None for a view."""
        head = _MACRO_HEAD.search(self.text)
        return head[1] if head else None

    def create(self, build: Build) -> None:
        if self.signature:
            build.define_macro(self.name, self.text)
            description = literal(self.description)
            build.query(f"COMMENT ON MACRO TABLE {qualified(self.name)} IS {description}")
        else:
            build.define(self.name, self.text.rstrip().removesuffix(";") + "\n")


def shipped_views() -> list[View]:
    # A wheel holds the files inside this package, and a checkout beside it.
    package = Path(__file__).parent
    root = package / "sql" if (package / "sql").is_dir() else package.parent / "sql"
    return [
        View(".".join(path.relative_to(root).with_suffix("").parts), text, *dependencies(text))
        for path in sorted(root.rglob("*.sql"))
        for text in [path.read_text("utf-8")]
    ]


def dependencies(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The relations, macros and models that a file's query reads, and the settings."""
    query = sqlglot.parse_one(_MACRO_HEAD.sub("", text), read="duckdb")
    local = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    reads = {
        f"{table.db}.{table.name or table.this.name}".lower().removeprefix(".")
        for table in query.find_all(exp.Table)
    } - local
    reads = {name.removeprefix("main.") for name in reads}
    settings = set()
    for call in query.find_all(exp.Anonymous):
        if call.name.lower() == "serving_version":
            reads.add(f"{call.expressions[0].name}_model")
        elif call.name.lower() == "setting":
            settings.add(call.expressions[0].name)
    return frozenset(reads), frozenset(settings)
