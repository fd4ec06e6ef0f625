"""What a run is given: the plant's folder, and the options of `gridvitals build`."""

import dagster as dg
from pydantic import Field

from warehouse.build import Request
from warehouse.clock import parse_time
from warehouse.errors import UserError
from warehouse.settings import read_settings
from warehouse.storage.folder import Folder
from warehouse.storage.scope import Scope


class Plant(dg.ConfigurableResource):
    """The folder that holds a plant's exports and its warehouse."""

    folder: str


class BuildConfig(dg.Config):
    as_of: str | None = Field(default=None, description="Use no data after this ISO time.")
    retrain: bool = Field(default=False, description="Renew the models and the learned limits.")
    keep_limits: bool = Field(default=False, description="With `retrain`, renew only the models.")
    recompute_from: str | None = Field(default=None, description="Start of a period to recompute.")
    recompute_to: str | None = Field(default=None, description="Its end, not included.")
    settled_only: bool = Field(default=False, description="Skip files still being copied.")
    pin: list[str] = Field(default=[], description="Model versions to serve from now on.")
    rollback: list[str] = Field(default=[], description="Models to pin to their previous version.")
    unpin: list[str] = Field(default=[], description="Models to serve by the newest version again.")

    def request(self, folder: Folder, run_id: str) -> Request:
        zone = read_settings(folder.settings).timezone
        as_of, start, end = (
            parse_time(text, zone) if text else None
            for text in (self.as_of, self.recompute_from, self.recompute_to)
        )
        if start and end and start >= end:
            raise UserError("The period to recompute must start before it ends.")
        return Request(
            as_of=as_of,
            retrain=self.retrain,
            keep_limits=self.keep_limits,
            recompute=Scope(None, start, end) if start or end else None,
            run_id=run_id,
            settled_only=self.settled_only,
            pins=tuple(self.pin),
            rollbacks=tuple(self.rollback),
            unpins=tuple(self.unpin),
        )
