"""How a batch of files that share a source and a header is read."""

from collections.abc import Callable, Collection, Mapping

from warehouse.loading.columns import Columns
from warehouse.loading.evidence import Evidence
from warehouse.loading.measures import Measures
from warehouse.loading.numbers import Numbers
from warehouse.loading.quality import Quality
from warehouse.loading.times import Times
from warehouse.schema import TABLES
from warehouse.settings.source import Source


class Dialect:
    def __init__(
        self,
        source: Source,
        columns: Columns,
        delimiter: str | None,
        zone: str,
        constants: Mapping[str, Mapping[int, str]],
        was_opc: bool,
        analog_in_store: Callable[[Collection[str]], set[str]],
    ) -> None:
        self.source, self.columns, self.delimiter = source, columns, delimiter
        self.table = TABLES[source.table]
        self.constants = constants
        """Column by column, the value that each file has in all its rows."""
        self.width = len(columns.tags) or 1
        """The rows of the table that a line of the file can make."""
        self.evidence = Evidence()
        self.numbers = Numbers(self.evidence, source.decimal, delimiter)
        self.times = Times(self.evidence, source.date_order, zone)
        self.quality = Quality(self.evidence, source.good_quality, columns.header, was_opc)
        self.measures = Measures(self.numbers, source.words, analog_in_store)

    def is_overturned(self) -> bool:
        """Whether the end of a file showed that its start must be read in another way."""
        return self.evidence.is_overturned() | self.measures.is_overturned()
