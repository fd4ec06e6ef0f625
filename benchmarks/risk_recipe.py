"""The register paper's recipe in common libraries: WOE in three folds, SMOTE and a forest."""

import numpy as np
import pandas as pd
from category_encoders import WOEEncoder
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

OCCURRENCE, LEVEL = (110, 15), (150, 17)
"""Trees, and features tried at a split."""


def described(register: pd.DataFrame, now: pd.Timestamp | pd.Series) -> pd.DataFrame:
    """The register's columns, with each date as its parts, and the years of operation."""
    rows = register.drop(columns=["asset_id", "retired_on"]).dropna(axis=1, how="all")
    rows["age"] = (now - register["commissioned_on"]).dt.days / 365.25
    for name in rows.select_dtypes(["datetime", "datetimetz"]):
        dates = rows.pop(name).dt
        for part in ("year", "month", "day", "weekday"):
            rows[f"{name}_{part}"] = getattr(dates, part)
    return rows


class Recipe:
    def __init__(
        self, rows: pd.DataFrame, labels: np.ndarray, size: tuple[int, int], smote: bool = True
    ) -> None:
        self.edges = {
            name: np.unique(rows[name].quantile(np.arange(1, 16) / 16))
            for name in rows.select_dtypes("number")
        }
        binned, labels = self._binned(rows), np.asarray(labels, int)
        matrix = np.empty(binned.shape)
        for used, held in StratifiedKFold(3, shuffle=True, random_state=0).split(binned, labels):
            encoder = WOEEncoder(cols=list(binned)).fit(binned.iloc[used], labels[used])
            matrix[held] = encoder.transform(binned.iloc[held])
        self.encoder = WOEEncoder(cols=list(binned)).fit(binned, labels)
        if smote:
            matrix, labels = SMOTE(random_state=0).fit_resample(matrix, labels)
        trees, tried = size
        self.forest = RandomForestClassifier(
            trees, max_features=min(tried, matrix.shape[1]), n_jobs=-1, random_state=0
        ).fit(matrix, labels)

    def probability(self, rows: pd.DataFrame) -> np.ndarray:
        matrix = self.encoder.transform(self._binned(rows)[self.encoder.feature_names_in_])
        return self.forest.predict_proba(matrix.to_numpy())[:, 1]

    def _binned(self, rows: pd.DataFrame) -> pd.DataFrame:
        numbers = {
            name: np.where(rows[name].isna(), -1, np.searchsorted(edges, rows[name].astype(float)))
            for name, edges in self.edges.items()
        }
        return rows.assign(**numbers).reset_index(drop=True)
