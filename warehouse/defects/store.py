"""Which assets the serving model scores, and the stored series of its scores."""

from warehouse.build import Build
from warehouse.defects import kinds
from warehouse.models import registry


def assign_kinds(build: Build) -> None:
    """An asset that arrives after training joins the kind that it is most like."""
    import pyarrow as pa

    ids: list[str] = []
    numbers: list[int] = []
    if serving := registry.incumbent(build, "defect_probability"):
        from udfs.defects.model import DefectModel

        model = DefectModel.from_payload(serving.payload)
        for number, members in kinds.members(kinds.signatures(build), model.kinds).items():
            if number in model.models:
                ids += members
                numbers += [number] * len(members)
    build.write("internal.defect_kinds", pa.table({"asset_id": ids, "kind": numbers}))


def store_probabilities(build: Build) -> None:
    """Score only the assets and hours whose features or model have changed."""
    for scope in build.store.slices("condition_features", build.changes()):
        build.store.replace("defect_probability", scope, "FROM live.defect_probability")
