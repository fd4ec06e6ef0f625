"""Quality flags. In OPC 192 is good and 0 is bad; in Wonderware's `Quality` 0 is good."""

from collections.abc import Sequence

import polars as pl

from warehouse.loading.cells import as_text, is_among, look_up
from warehouse.loading.columns import Header
from warehouse.loading.evidence import Evidence, Question
from warehouse.loading.names import key

OPC, ZERO_IS_GOOD = "OPC quality", "quality 0 is good"
SCHEME = Question(
    (OPC, ZERO_IS_GOOD),
    "is a good quality flag in some historians and a bad one in others. In the file's [[source]], "
    "set good_quality = [0] for Wonderware or OPC UA, [192] for OPC DA, or [1].",
)
BAD, UNKNOWN = "bad quality", "unknown quality flag; list the good ones in good_quality"

_GOOD_WORDS = r"^(good|ok|true|valid|normal|gut|g$|y$|yes$)"
_BAD_WORDS = r"bad|uncertain|doubtful|questionable|suspect|stale|invalid|fail|error|^(false|no?|b)$"
_OPC_COLUMNS = {"opcquality", "dataintegrity", "qualitydetail"}
_WONDERWARE_COLUMNS = {"qualitydetail", "opcquality", "vvalue", "wwtagkey", "wwretrievalmode"}


class Quality:
    def __init__(
        self, evidence: Evidence, good: Sequence[object], header: Header, was_opc: bool
    ) -> None:
        """`was_opc` says that earlier files of the same source had OPC's flags."""
        self._evidence, self._good, self._was_opc = evidence, good, was_opc
        keys = set(map(key, header))
        self._is_wonderware = bool(keys & _WONDERWARE_COLUMNS) or {"tagname", "datetime"} <= keys

    def faults(self, cells: pl.Series, name: str, places: pl.DataFrame) -> pl.Series:
        """Why each cell's reading cannot be used; null where it can, or has no flag."""
        flags = as_text(cells)
        if good := self._good or ([1, "true"] if key(name) in ("good", "isgood") else ()):
            is_bad = flags.is_not_null() & ~is_among(flags, good)
            return pl.select(pl.when(is_bad).then(pl.lit(BAD))).to_series()
        known = flags.drop_nulls().unique().to_frame("text").with_columns(**_meanings())
        read = look_up(flags, known).with_columns(places)
        is_opc = self._was_opc or key(name) in _OPC_COLUMNS
        code = pl.col("code")
        has_few_faults = (code.is_in([1, 16]).mean() * 2).is_between(0, 1, closed="none")
        is_status = key(name) in ("status", "statuscode")  # of PI or OPC UA
        is_zero_good = has_few_faults.over("file_id") | self._is_wonderware | is_status
        hint = pl.when(is_zero_good).then(pl.lit(ZERO_IS_GOOD))
        read = read.with_columns(hint=pl.lit(OPC) if is_opc else hint)
        scheme = self._evidence.choose(SCHEME, read)
        is_good = (code.ne_missing(1)) & pl.coalesce(
            pl.when(scheme == ZERO_IS_GOOD).then("second"), "first", "second"
        )
        fault = pl.when(is_good.is_null()).then(pl.lit(UNKNOWN)).when(~is_good).then(pl.lit(BAD))
        return read.select(pl.when(pl.col("text").is_not_null()).then(fault)).to_series()


def _meanings() -> dict[str, pl.Expr]:
    """Whether a flag is good in OPC DA (`first`) and where 0 is good; null if it is none there."""
    text = pl.col("text").str.to_lowercase()
    code = pl.coalesce(
        text.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False),
        text.str.extract("^0x(.+)$").str.to_integer(base=16, strict=False),
    )
    is_bad, is_good = text.str.contains(_BAD_WORDS), text.str.contains(_GOOD_WORDS)
    word = pl.when(is_bad | is_good).then(~is_bad)
    status = code % 256  # the high byte is the vendor's
    in_opc = (
        pl.when(code == 1)  # in doubt rather than a vote: some exports write 1 for good
        .then(True)
        .when(code.is_between(0, 0xFFFF) & ((status < 92) | status.is_between(192, 219)))
        .then(status >= 192)
        .when(code.is_between(256, 1023))  # Ignition's own faults
        .then(False)
    )
    is_fault = code.is_in([1, 16]) | (code >= 0x40000000) | (code < 0)  # Wonderware, UA, PI
    in_zero = pl.when(code.is_in([0, 133]) | is_fault).then(~is_fault)
    return {"code": code, "first": pl.coalesce(word, in_opc), "second": pl.coalesce(word, in_zero)}
