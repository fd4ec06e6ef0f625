"""`gridvitals init`: write the proposed settings, and say what is in doubt."""

from itertools import count
from pathlib import Path

from gridvitals.terminal import print_table, printable
from warehouse.loading.files import list_files
from warehouse.loading.proposal import text
from warehouse.loading.proposal.propose import Proposal, propose
from warehouse.settings import read_settings
from warehouse.storage.folder import Folder


def initialise(root: Path, force: bool) -> None:
    root.expanduser().mkdir(parents=True, exist_ok=True)
    folder = Folder(root)
    if folder.settings.exists() and not force:
        _show_additions(folder)
        return
    proposal = propose(folder)
    if folder.settings.exists():
        names = (folder.root / f"{folder.settings.name}.old{n or ''}" for n in count())
        kept = folder.settings.rename(next(name for name in names if not name.exists()))
        print(f"The old settings are in {kept}.")
    folder.settings.write_text(text.settings_text(proposal), "utf-8")
    if not proposal.entries and not proposal.left_out:
        folder.data.mkdir(exist_ok=True)
        print(f"There are no exports yet. Put them in {folder.data}, then run init --force.")
    _summarise(proposal)
    print(f"\nWrote {folder.settings}. Read it, then run: gridvitals build {root}")


def _show_additions(folder: Folder) -> None:
    feeds = list_files(folder, read_settings(folder.settings)).feeds
    proposal = propose(folder, {feed.path for feed in feeds})
    print(f"{folder.settings} exists, and was left as it is; --force replaces it.")
    if proposal.entries or proposal.left_out:
        print("For the files that it does not cover, add:\n")
        print(printable(text.sources_text(proposal)), end="")


def _summarise(proposal: Proposal) -> None:
    if usable := [entry for entry in proposal.entries if entry.is_usable]:
        rows = [
            (entry.table, ", ".join(entry.paths), len({e.path for e in entry.sample.exports}))
            for entry in usable
        ]
        print_table(["table", "path", "files"], rows)
    for heading, lines in text.doubts(proposal).items():
        print(f"\n{heading}:", *(f"  {printable(line)}" for line in lines), sep="\n")
