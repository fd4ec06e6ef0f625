"""The three papers' recipes as an analyst would write them in pandas, scikit-learn and torch.

Each function reads the exports, learns from what happened up to `as_of`, predicts for that time,
and returns a function that predicts for later data. The traps of a literal reading are avoided:
the index is the consistent one, and register features are taken at a snapshot.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from category_encoders import WOEEncoder
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

HOUR, YEAR = pd.Timedelta(hours=1), pd.Timedelta(days=365)
LEAD_HOURS, HORIZONS, TOLERANCE = 72, (3, 10), 0.1
FORECAST_EPOCHS, REPAIR_EPOCHS, LONGEST_SEQUENCE = 103, 50, 75


def read(folder: Path, name: str) -> pd.DataFrame:
    paths = sorted(folder.glob(f"data/{name}*"))
    rows = pd.concat(
        [pd.read_parquet(p) if p.suffix == ".parquet" else pd.read_csv(p) for p in paths],
        ignore_index=True,
    )
    for column in {"ts", "commissioned_on", "produced_on", "retired_on"} & set(rows):
        rows[column] = pd.to_datetime(rows[column], utc=True, errors="coerce").dt.as_unit("us")
    return rows


def hourly_condition(folder: Path) -> pd.DataFrame:
    """Each unit's hourly tag means, index, and whether a defect is coming."""
    tags = read(folder, "tags_hydro").dropna(subset=["limit_low", "limit_high"])
    readings = read(folder, "readings_hydro")
    rows = readings.merge(tags[["tag", "component", "limit_low", "limit_high", "nominal"]])
    low, high = rows.limit_low, rows.limit_high
    nominal = rows.nominal.fillna((low + high) / 2)
    sides = np.minimum((rows.value - low) / (nominal - low), (high - rows.value) / (high - nominal))
    rows["tci"] = np.minimum(1, sides / (1 - TOLERANCE))
    for key in (["asset_id", "ts", "component"], ["asset_id", "ts"]):
        groups = rows.assign(inverse=1 / rows.tci).groupby(key)
        lowest = groups.tci.min()
        rows = lowest.where(lowest <= 0, 1 / groups.inverse.mean()).reset_index()
    wide = readings.pivot(index=["asset_id", "ts"], columns="tag", values="value")
    wide = wide.join(rows.set_index(["asset_id", "ts"])).reset_index()
    hours = wide.groupby(["asset_id", wide.ts.dt.ceil("h")]).mean(numeric_only=True).reset_index()
    defects = read(folder, "defects_hydro").sort_values("ts")
    hours = pd.merge_asof(
        hours.sort_values("ts"),
        defects[["asset_id", "ts"]].assign(next_defect=defects.ts),
        on="ts",
        by="asset_id",
        direction="forward",
    )
    hours["is_coming"] = hours.pop("next_defect") - hours.ts <= LEAD_HOURS * HOUR
    return hours.set_index(["asset_id", "ts"]).sort_index()


def condition(folder: Path) -> Callable[[], pd.DataFrame]:
    hours = hourly_condition(folder)
    vote = VotingClassifier(
        [
            ("line", make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))),
            ("forest", RandomForestClassifier(15, max_depth=12, n_jobs=-1, random_state=0)),
        ],
        voting="soft",
        weights=[2.5, 8],
    ).fit(hours.drop(columns="is_coming"), hours.is_coming)

    lstm, head = nn.LSTM(1, 134, 2, batch_first=True), nn.Linear(134, len(HORIZONS))
    index = torch.tensor(hours.tci.to_numpy(), dtype=torch.float32)
    weeks = index.unfold(0, 168 + max(HORIZONS), 168)
    later = torch.stack([weeks[:, ahead : ahead + 168] for ahead in HORIZONS], dim=-1)
    optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=0.03)
    for _ in range(FORECAST_EPOCHS):
        optimizer.zero_grad()
        nn.functional.mse_loss(head(lstm(weeks[:, :168, None])[0]), later).backward()
        optimizer.step()

    @torch.no_grad()
    def predict(hours: pd.DataFrame) -> pd.DataFrame:
        def forecast(index: pd.Series) -> np.ndarray:
            steps = torch.tensor(index.to_numpy(), dtype=torch.float32)[None, :, None]
            return head(lstm(steps)[0])[0, :, -1].numpy()

        return hours[["tci"]].assign(
            probability=vote.predict_proba(hours.drop(columns="is_coming"))[:, 1],
            forecast=hours.groupby("asset_id").tci.transform(forecast),
        )

    predict(hours)
    return lambda: predict(hourly_condition(folder)).reset_index()


def alarm_windows(folder: Path, asked: pd.DataFrame) -> list[list[str]]:
    alarms = read(folder, "alarms_wind").sort_values("ts")
    alarms = alarms[~(alarms.groupby(["asset_id", "code"]).ts.diff() <= HOUR / 60)]
    by_asset = dict(list(alarms.groupby("asset_id")))
    windows = []
    for asset_id, ts in zip(asked.asset_id, asked.ts, strict=True):
        log = by_asset[asset_id]
        first, last = log.ts.searchsorted([ts - 20 * 24 * HOUR, ts])
        windows.append(log.message.iloc[first:last].tail(LONGEST_SEQUENCE).str.lower().tolist())
    return windows


def repairs(folder: Path, as_of: pd.Timestamp) -> Callable[[pd.DataFrame], list[str]]:
    visits = read(folder, "repairs_wind").query("not is_planned")
    labels = visits.action.str.lower().str.replace(r"\W+", " ", regex=True).str.strip()
    visits = visits[labels.map(labels.value_counts()) >= 2]
    classes, _ = pd.factorize(labels[visits.index])
    spellings = visits.action.groupby(classes).first()
    windows = alarm_windows(folder, visits)
    tokens = {word: n + 1 for n, word in enumerate(sorted({w for s in windows for w in s}))}
    embed = nn.Embedding(len(tokens) + 1, 300, padding_idx=0)
    lstm = nn.LSTM(300, 300, batch_first=True, bidirectional=True)
    head = nn.Linear(600, len(spellings))

    def encode(windows: list[list[str]]) -> list[torch.Tensor]:
        return [torch.tensor([tokens.get(word, 0) for word in s] or [0]) for s in windows]

    def logits(batch: list[torch.Tensor]) -> torch.Tensor:
        padded = nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_side="left")
        return head(torch.cat(list(lstm(embed(padded))[1][0]), dim=1))

    sequences, parameters = encode(windows), nn.ModuleList([embed, lstm, head]).parameters
    batches = torch.tensor([len(s) for s in sequences]).argsort().split(128)
    optimizer = torch.optim.Adam(parameters(), lr=0.01)
    for _ in range(REPAIR_EPOCHS):
        for batch in (batches[n] for n in torch.randperm(len(batches))):
            optimizer.zero_grad()
            said = logits([sequences[n] for n in batch])
            nn.functional.cross_entropy(said, torch.tensor(classes)[batch]).backward()
            nn.utils.clip_grad_norm_(parameters(), 1)
            optimizer.step()

    @torch.no_grad()
    def predict(asked: pd.DataFrame) -> list[str]:
        return [spellings[int(logits([s]).argmax())] for s in encode(alarm_windows(folder, asked))]

    predict(pd.DataFrame({"asset_id": visits.asset_id.unique(), "ts": as_of}))
    return predict


def risk(folder: Path, as_of: pd.Timestamp) -> pd.Series:
    """Each asset's probability of a defect in the year after `as_of`."""
    register, defects = read(folder, "assets_register"), read(folder, "defects_register")

    def features(at: pd.Timestamp) -> pd.DataFrame:
        rows = register[(register.commissioned_on <= at) & ~(register.retired_on <= at)]
        rows = rows.set_index("asset_id").drop(columns="retired_on")
        rows["age"] = (at - rows.commissioned_on).dt.days // 365
        for date in ("commissioned_on", "produced_on"):
            rows[f"{date}_year"], rows[f"{date}_month"] = rows[date].dt.year, rows[date].dt.month
            del rows[date]
        for number in rows.select_dtypes("number"):
            if rows[number].nunique() > 20 and number != "age" and not number.endswith("year"):
                edges = register[number].quantile(np.linspace(0.1, 0.9, 9)).unique()
                rows[number] = np.searchsorted(edges, rows[number])
        return rows.fillna("missing").astype(str)

    def forest(rows: pd.DataFrame, label: np.ndarray, trees: int, tried: int) -> np.ndarray:
        weights = np.zeros(rows.shape)
        for known, held in KFold(3, shuffle=True, random_state=0).split(rows):
            encoder = WOEEncoder().fit(rows.iloc[known], label[known])
            weights[held] = encoder.transform(rows.iloc[held])
        model = RandomForestClassifier(trees, max_features=tried, n_jobs=-1, random_state=0)
        model.fit(*SMOTE(k_neighbors=3, random_state=0).fit_resample(weights, label))
        return model.predict_proba(WOEEncoder().fit(rows, label).transform(now).to_numpy())[:, 1]

    then, now = features(as_of - YEAR), features(as_of)
    found = defects[defects.ts.between(as_of - YEAR, as_of)].drop_duplicates("asset_id")
    level = found.set_index("asset_id").level.reindex(then.index)
    for name, count in level.value_counts().items():
        if count > 3:
            forest(then[level.notna()], (level.dropna() == name).to_numpy(), 150, 17)
    return pd.Series(forest(then, level.notna().to_numpy(), 110, 15), now.index)
