"""Bringing one input table up to date with the folder's files."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from warehouse.build import Build
from warehouse.loading.files import Listing, list_files
from warehouse.loading.plan import make_plan
from warehouse.settling import is_settled

_listings: WeakKeyDictionary[Build, Listing] = WeakKeyDictionary()


def load(build: Build, name: str) -> None:
    plan = make_plan(build, name, listing_of(build).feeds)
    if plan.arrivals or plan.undone or plan.rezoned:
        from warehouse.loading.update import update

        update(build, name, plan)
    if plan.forgotten:
        build.note(
            f"Left out since `gridvitals forget`: {some(plan.forgotten)}. "
            "`gridvitals forget --undo` loads a file again."
        )
    kept = (
        {
            file_id
            for (file_id,) in build.query(
                "SELECT file_id FROM internal.files WHERE rows_loaded > 0"
            )
        }
        if plan.outdated
        else set()
    )
    if outdated := sorted({record.path for record in plan.outdated if record.file_id in kept}):
        build.note(
            "Some rows were read with other settings, from files or versions that are gone: "
            f"{some(outdated)}. They are kept; `gridvitals forget --all-versions` removes them."
        )


def listing_of(build: Build) -> Listing:
    """The folder's files, listed once for all the tables of a build."""
    if build not in _listings:
        listing = _listings[build] = list_files(build.folder, build.settings)
        if build.request.settled_only:
            listing.feeds = [f for f in listing.feeds if is_settled(f.file, build.settings)]
            listing.strays = {
                p: f for p, f in listing.strays.items() if is_settled(f, build.settings)
            }
    return _listings[build]


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
