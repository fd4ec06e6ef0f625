"""The condition features as a SQL function receives them: per row, a list with one entry per tag.

Assets differ in their tags, so the list says which it has, and a model picks those that it knows.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

MEASURES = (
    "value",
    "tci",
    "residual",
    "mean_6h",
    "mean_24h",
    "mean_168h",
    "slope_24h",
    "slope_168h",
    "tci_24h",
    "residual_6h",
    "residual_24h",
)
SQL_TYPE = f"STRUCT(tag VARCHAR, {', '.join(f'{name} FLOAT' for name in MEASURES)})[]"


def tags_in(features: "pa.Array | pa.ChunkedArray") -> list[str | None]:
    """The tags that occur, in order, after None, which stands for the asset's own index."""
    import pyarrow.compute as pc

    tags = pc.struct_field(pc.list_flatten(features), "tag").unique().drop_null()
    return [None, *sorted(tags.to_pylist())]


def cube(features: "pa.Array | pa.ChunkedArray", tags: Sequence[str | None]) -> "np.ndarray":
    """Rows by `tags` by `MEASURES`, with NaN for what a row lacks."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    entries = pc.list_flatten(features)
    names = pc.struct_field(entries, "tag")
    slots = np.asarray(pc.index_in(names, pa.array(tags, names.type)).fill_null(-1))
    is_known = slots >= 0
    places = (np.asarray(pc.list_parent_indices(features)) * len(tags) + slots)[is_known]
    cells = np.full((len(features) * len(tags), len(MEASURES)), np.nan, np.float32)
    for position, measure in enumerate(MEASURES):
        cells[places, position] = np.asarray(pc.struct_field(entries, measure))[is_known]
    return cells.reshape(len(features), len(tags), len(MEASURES))
