"""Pictures for Dagster's metadata."""

import io
from base64 import b64encode
from collections.abc import Sequence

import dagster as dg

_MOST_METRICS = 9


def against_baselines(metrics: Sequence[tuple[str, float, str, float]]) -> dg.MetadataValue:
    """One small chart per metric, each on its own scale: name, value, baseline and its value."""
    from matplotlib.figure import Figure

    shown = metrics[:_MOST_METRICS]
    figure = Figure(figsize=(6, 0.75 * len(shown)), dpi=80)
    figure.subplots_adjust(left=0.3, right=0.9, top=1 - 0.35 / len(shown), bottom=0.02, hspace=0.8)
    for row, (name, value, baseline, baseline_value) in enumerate(shown, 1):
        axes = figure.add_subplot(len(shown), 1, row, frameon=False, xticks=[])
        bars = axes.barh([0, 1], [baseline_value, value], color=["#9aa5b1", "#2563eb"])
        axes.bar_label(bars, fmt="%.3g", padding=3)
        axes.set_yticks([0, 1], [baseline, "model"], parse_math=False)
        axes.set_title(name, loc="left", fontsize=10, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    encoded = b64encode(picture.getvalue()).decode()
    return dg.MetadataValue.md(
        f"![Metrics beside their baselines](data:image/png;base64,{encoded})"
    )
