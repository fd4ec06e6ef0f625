"""The three stories in one folder."""

from pathlib import Path

from gridvitals.demo import MARKER, hydro, register, wind
from gridvitals.demo.story import Story
from warehouse.errors import UserError
from warehouse.storage.folder import Folder


def stories(size: float = 1, seed: int = 0) -> list[Story]:
    """The demo fleet, with `size` times as many assets. A small one is also sampled less often."""
    return [
        hydro.simulate(max(2, round(4 * size)), step_minutes=30 if size >= 0.5 else 60, seed=seed),
        wind.simulate(max(3, round(wind.FARM_TURBINES * size)), seed=seed),
        register.simulate(max(200, round(20_000 * size)), seed=seed),
    ]


def write(folder: Path, size: float = 1, seed: int = 0) -> None:
    """Put the fleet's exports in a folder that is new, empty, or holds this very demo."""
    folder.expanduser().mkdir(parents=True, exist_ok=True)
    plant = Folder(folder)
    marker = plant.root / MARKER
    text = (
        f"Made by: gridvitals demo --size {size:g} --seed {seed}\n"
        "All of this data is simulated, and every name in it is invented.\n"
    )
    if marker.is_file():
        # Loaded rows outlive their files, so another fleet would be mixed with the first.
        if marker.read_text("utf-8") != text:
            raise UserError(
                f"{folder} holds a demo of another size or seed. Name a new folder, or delete it."
            )
    elif any(plant.root.iterdir()):
        raise UserError(f"{folder} is not empty and is not a demo. Name a new folder.")
    if not plant.warehouse.exists():
        marker.write_text(text, "utf-8")
        for story in stories(size, seed):
            story.write(plant.root)
