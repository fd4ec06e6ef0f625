"""What `gridvitals compare` prints."""

import duckdb

from gridvitals.terminal import print_table

_PAPERS = "accuracy, precision, recall, f1"
_MEASURES = {
    "defect": f"{_PAPERS}, average_precision, auc, calibration_error, found_in_top_10_percent",
    "level": f"{_PAPERS}, log_loss",
}
_HEADINGS = {
    "average_precision": "AP",
    "auc": "AUC",
    "calibration_error": "calib.",
    "found_in_top_10_percent": "top 10%",
}
_WORDS = {
    "defect": "defect occurrence",
    "level": "defect level",
    "one_hot": "one-hot",
    "woe": "WOE",
    "time": "the newest period",
    "unseen_assets": "unseen assets",
}


def print_comparison(connection: duckdb.DuckDBPyConnection) -> None:
    tables = connection.sql(
        """SELECT DISTINCT paper_table, target, encoding, split, n FROM risk_comparison
           WHERE paper_table IS NOT NULL ORDER BY paper_table"""
    ).fetchall()
    for number, target, encoding, split, n in tables:
        print(
            f"\nTable {number}: {_WORDS[target]} under {_WORDS[encoding]}, "
            f"on {n:,} cases of {_WORDS[split]}"
        )
        result = connection.execute(
            f"""SELECT algorithm, balancing, {_MEASURES[target]} FROM risk_comparison
                WHERE target = ? AND coalesce(paper_table = ?, true)
                ORDER BY average_precision DESC, log_loss, algorithm, balancing""",
            [target, number],
        )
        headings = [_HEADINGS.get(name, name) for name, *_ in result.description]
        rows = ([*row[:2], *(f"{value:.3f}" for value in row[2:])] for row in result.fetchall())
        print_table(headings, rows)
    if not any(target == "level" for _, target, *_ in tables):
        print("\nTables 7 and 8 need defects of two or more levels, and more of each.")
    print(
        "\nStored in risk_comparison. With few defects, go by average precision (AP), not accuracy."
        "\nTo serve a row, set its algorithm, encoding and balancing under [risk] and build."
    )


def print_search(connection: duckdb.DuckDBPyConnection) -> None:
    print("\nOut-of-bag error of the paper's forest, by its trees and the features at a split")
    curves = connection.sql(
        """PIVOT (SELECT target, features, trees, round(oob_error, 4) AS error FROM risk_search
                  WHERE stage = 'curve')
           ON trees IN (10, 30, 50, 100, 150, 200, 300) USING max(error)
           ORDER BY target, features"""
    )
    print_table(curves.columns, curves.fetchall())
    chosen = connection.sql(
        "SELECT trees, features FROM risk_search WHERE is_chosen ORDER BY target"
    ).fetchall()
    (trees, features), (level_trees, level_features) = chosen[0], chosen[-1]
    print(
        "\nStored in risk_search. The grid chose, and the tables below use:\n"
        f"  forest_trees = [{trees}, {level_trees}]\n"
        f"  forest_features = [{features}, {level_features}]"
    )
