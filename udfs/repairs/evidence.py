"""Saying why: the alarms that point to a repair, and the past repairs most like this one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from udfs.repairs.counts import PER_ALARM, freshness
from udfs.repairs.model import Assessment, Recommender
from udfs.repairs.rulings import Rulings
from udfs.repairs.windows import Windows, best_per_row

_ALARMS, _PRECEDENTS = 3, 2
_LEAST_SHARE_OF_STRONGEST = 0.2


def evidence(
    model: Recommender,
    windows: Windows,
    seen: Assessment,
    ruled: Rulings,
    status: np.ndarray,
    actions: Sequence[str],
    row: np.ndarray,
    action: np.ndarray,
) -> pa.Array:
    """The text for each pair of a row and an action."""
    is_abstained, is_idle = status == "abstained", status == "no repair needed"
    opening = np.select(
        [
            is_idle & ruled.is_dismissed,
            is_idle & (windows.sizes == 0),
            is_idle & seen.is_corrected,
            is_idle,
            is_abstained & model.is_foreign(windows),
            is_abstained,
            seen.is_corrected,
            np.full(len(windows), not model.scales),
        ],
        [
            "No repair needed, says the manager.",
            "No repair needed: no unanswered alarms.",
            "No repair needed, as the manager said of like cases.",
            "No repair needed.",
            "Abstained: no repair of this type of asset is on record.",
            "Abstained: these alarms are mostly unlike any seen before.",
            "The manager corrected like cases.",
            "Ranked by how often each repair is done.",
        ],
        "",
    )[row]
    is_given = ruled.is_given[row, action]
    is_passed_over = ruled.is_settled[row] & ~is_given
    opening = np.select(
        [is_given, is_passed_over],
        ["The manager chose this.", "The manager chose another repair."],
        opening,
    )

    cases = windows.take(row)
    # Where the manager overruled the model, its reasons would be beside the point.
    is_overruled = (seen.is_corrected | ruled.is_settled)[row] | (action >= len(model.actions))
    is_explained = ~is_overruled & ~seen.is_unfamiliar[row] & bool(model.scales)
    tokens = cases.tokens(model.vocabulary)
    explained = np.where(is_explained, action, 0)
    support = _support(model, seen.features[row], explained) * model.precedents.is_sign[explained]
    pointing = np.where(tokens >= 0, support[cases.row, tokens], 0)
    plain = freshness(cases) * ((tokens < 0) | ~is_abstained[row][cases.row])
    plain *= (is_given | (np.diff(row, prepend=-1) > 0))[cases.row]  # they are said once
    alarms = _alarm_list(model, cases, np.where(is_explained[cases.row], pointing, plain))

    past = model.precedents
    like = past.most_like(cases, model.vocabulary, action, _PRECEDENTS)
    pair, place = np.nonzero((like >= 0) & (status == "advised")[row, None])
    visit = like[pair, place]
    days = past.at[visit].round().astype("datetime64[s]").astype("datetime64[D]").astype(str)
    precedents = _joined(_text(past.asset_id[visit], " on ", days), pair, len(row))

    pair, rejected = np.nonzero(ruled.is_rejected[row])
    rejections = _joined(pa.array(actions).take(rejected), pair, len(row))
    sentences = [
        _text(" Alarms: ", alarms, ".").fill_null(""),
        _text(" Similar repairs: ", precedents, ".").fill_null(""),
        _text(" Already rejected: ", rejections, ".").fill_null(""),
    ]
    text = pc.utf8_ltrim_whitespace(_text(opening, *sentences))
    return pc.if_else(pc.equal(text, ""), "No alarm points to this one.", text)


def _support(model: Recommender, features: sparse.csr_array, action: np.ndarray) -> np.ndarray:
    """Pairs by alarms: what each alarm adds to the action's logit in the count model."""
    width = len(model.vocabulary)
    cells = features[:, : width * PER_ALARM].tocoo()
    added = cells.data * model.ranking.weights[cells.col, action[cells.row]]
    places = cells.row.astype(int) * width + cells.col // PER_ALARM
    return np.bincount(places, added, len(action) * width).reshape(len(action), width)


def _alarm_list(model: Recommender, cases: Windows, weights: np.ndarray) -> pa.Array:
    """Each row's weightiest kinds of alarm, with how often each came."""
    kinds = cases.row * len(cases.names) + cases.code
    _, newest, counts = np.unique(kinds, return_index=True, return_counts=True)
    row, weight = cases.row[newest], weights[newest]
    strongest = np.zeros(len(cases))
    np.maximum.at(strongest, row, weight)
    best = best_per_row(row, weight, _ALARMS)
    best = best[weight[best] > _LEAST_SHARE_OF_STRONGEST * strongest[row[best]]]
    names = pa.array([_name(model, cases, name) for name in cases.names], pa.string())
    listed = _text(names.take(cases.code[newest[best]]), " ×", counts[best].astype(str))
    return _joined(listed, row[best], len(cases))


def _name(model: Recommender, cases: Windows, alarm: str) -> str:
    if alarm in cases.aliases:
        return f"{alarm} (read as {_name(model, cases, cases.aliases[alarm])})"
    description = model.descriptions.get(alarm, alarm)
    return alarm if description == alarm else f"{description} ({alarm})"


def _text(*pieces: str | np.ndarray | pa.Array) -> pa.Array:
    """The pieces side by side; NULL where one is."""
    columns = (pa.array(p, pa.string()) if isinstance(p, np.ndarray) else p for p in pieces)
    return pc.binary_join_element_wise(*columns, "")


def _joined(texts: pa.Array, row: np.ndarray, rows: int) -> pa.Array:
    """The texts of each row as one, or NULL if it has none. `row` is sorted."""
    offsets = np.searchsorted(row, np.arange(rows + 1)).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, texts, mask=pa.array(np.diff(offsets) == 0))
    return pc.binary_join(lists, "; ")
