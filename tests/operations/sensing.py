"""Doing what Dagster's daemon does: evaluate the sensor, and run what it asks for."""

import dagster as dg

import gridvitals
from assets.instance import open_instance
from warehouse.storage.folder import Folder

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Daemon:
    def __init__(self, plant):
        self.definitions = gridvitals.definitions(plant.root)
        self.instance = open_instance(Folder(plant.root))
        self.job = self.definitions.resolve_job_def("build")
        self.cursor = None

    def tick(self):
        """The result of the run that the sensor asked for, or its reason for asking for none."""
        context = dg.build_sensor_context(
            instance=self.instance, cursor=self.cursor, definitions=self.definitions
        )
        tick = self.definitions.resolve_sensor_def("files_arrived").evaluate_tick(context)
        self.cursor = tick.cursor
        return self.run(tick.run_requests[0]) if tick.run_requests else tick.skip_message

    def retrain(self):
        context = dg.build_schedule_context(
            instance=self.instance, repository_def=self.definitions.get_repository_def()
        )
        tick = self.definitions.resolve_schedule_def("retrain").evaluate_tick(context)
        return self.run(tick.run_requests[0])

    def run(self, request):
        return self.job.execute_in_process(
            request.run_config | QUIET, self.instance, raise_on_error=False
        )


def materialized(result):
    return {
        ".".join(event.asset_key.path): {
            name: entry.value for name, entry in event.materialization.metadata.items()
        }
        for event in result.get_asset_materialization_events()
    }
