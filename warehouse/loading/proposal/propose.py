"""Looking at a folder's exports and proposing a source for each kind."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from zoneinfo import available_timezones

from warehouse.errors import UserError
from warehouse.loading.files import walk
from warehouse.loading.plan import ABSOLUTE
from warehouse.loading.proposal import assets, mapping, paths, trial
from warehouse.loading.proposal.entry import Entry
from warehouse.loading.proposal.samples import Sample, read_samples
from warehouse.loading.proposal.tables import named_tables, rank_tables
from warehouse.loading.time_formats import LOCAL
from warehouse.schema import inputs
from warehouse.storage.folder import Folder

_OUR_OWN = ("gridvitals.toml", "warehouse.duckdb", "sql/")


@dataclass
class Proposal:
    entries: list[Entry] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Files that feed nothing, each with the reason."""

    @property
    def zone_question(self) -> str | None:
        usable = [entry for entry in self.entries if entry.is_usable]
        if not any(LOCAL in e.facts and "timezone" not in e.settings for e in usable):
            return None
        if any(entry.facts & ABSOLUTE for entry in usable):
            return "Some times have an offset from UTC and some have none. Set timezone for those."
        return "The times carry no offset. Set timezone, or they are taken as UTC."


def propose(folder: Folder, taken: Collection[str] = ()) -> Proposal:
    """A proposal for the folder's files but those `taken`."""
    proposal = Proposal()
    everything = {p: file for p, file in walk(folder, folder.root) if not p.startswith(_OUR_OWN)}
    files = [(path, file) for path, file in everything.items() if path not in taken]
    for sample in read_samples(files, named_tables, proposal.left_out):
        try:
            proposal.entries.append(_with_table(sample))
        except UserError as error:
            for export in sample.exports:
                sheet = f' (sheet "{export.sheet.name}")' if export.sheet.name else ""
                proposal.left_out[export.path + sheet] = str(error)
    order = [table.name for table in inputs.TABLES]
    proposal.entries.sort(key=lambda entry: order.index(entry.table))

    known = set().union(*map(assets.asset_ids, proposal.entries))
    sheets = Counter(export.path for entry in proposal.entries for export in entry.sample.exports)
    for entry in sorted(proposal.entries, key=lambda entry: entry.table == "tags"):
        if entry.table == "assets" and "asset_id" in entry.columns.missing:
            assets.find_register_id(entry, known)
        elif "asset_id" not in entry.columns.mapped:
            assets.find_asset(entry, known, proposal.entries)
        known |= assets.asset_ids(entry)
        mapping.finish_columns(entry)
        _take_zone_from_titles(entry)
        own = Counter(export.path for export in entry.sample.exports)
        entry.paths = paths.patterns(list(own), entry.from_name, everything.keys() - own.keys())
        if any(count < sheets[path] for path, count in own.items()):
            entry.sheets = sorted({export.sheet.name or "" for export in entry.sample.exports})
        try:
            trial.try_out(entry)
        except UserError as error:
            entry.give_up(str(error))
    return proposal


def _with_table(sample: Sample) -> Entry:
    if sum(name[:1].isdigit() or name[:1] == "-" for name in sample.header) == len(sample.header):
        raise UserError("it has no row of column names.")
    ranked = rank_tables(sample)
    if not ranked or (len(sample.header) == 1 and ranked[0][0] < 3):
        names = ", ".join(name[:40] for name in sample.header[:12])
        raise UserError(f"nothing shows which table it feeds. It has: {names}")
    entry = Entry(sample, ranked[0][1], ranked[0][0])
    if len(ranked) > 1 and ranked[0][0] - ranked[1][0] < 1:
        entry.questions.append(f"It may hold {ranked[1][1]} rather than {entry.table}.")
    mapping.map_columns(entry)
    return entry


def _take_zone_from_titles(entry: Entry) -> None:
    zones = {export.sheet.titles.get("timezone") for export in entry.sample.exports}
    if len(zones) == 1 and None not in zones and zones <= available_timezones():
        entry.settings["timezone"] = zones.pop()
    elif any("utc" in entry.sample.header[at].lower() for at in entry.columns.mapped.get("ts", ())):
        entry.settings["timezone"] = "UTC"
