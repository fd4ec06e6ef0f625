"""Plotly figures, as the plain JSON that plotly.js takes."""

from datetime import datetime
from html import escape
from typing import Any

import polars as pl

Figure = dict[str, Any]
Trace = dict[str, Any]
Panel = tuple[str, list[Trace], dict[str, Any]]
"""A title, its traces and the options of its value axis."""

BLUE, RED, AMBER, GREY, PALE = "#1d5fa8", "#c0322b", "#b96a00", "#6b7686", "#e6e9ee"
_SERIES = (BLUE, "#0f8a7e", "#7a4bb5", AMBER, GREY)
_TIME = "%Y-%m-%d %H:%M:%S"  # Plotly knows no zones, and all times are already in the plant's


def label(text: object) -> str:
    """A user's text for a chart. Plotly would take tags in it for markup, links included."""
    text = str(text)
    return escape(text if len(text) <= 48 else f"{text[:47]}…", quote=False)


def condition(
    as_of: datetime,
    health: pl.DataFrame,
    forecast: pl.DataFrame,
    remaining: pl.DataFrame,
    probability: pl.DataFrame,
    tag: pl.DataFrame,
) -> Figure:
    """The index, the defect probability and the worst tag, on one time axis."""
    panels = [_index_panel(health, forecast, remaining)]
    if len(probability):
        panels.append(_probability_panel(probability))
    if len(tag):
        panels.append(_tag_panel(tag))

    figure = _figure([], 150 * len(panels) + 30, hovermode="x", annotations=[])
    layout = figure["layout"]
    layout["xaxis"] |= {"type": "date", "anchor": "free", "position": 0}
    layout["shapes"] = [_now(as_of)]
    for n, (title, traces, axis) in enumerate(panels):
        suffix, top = n + 1 if n else "", 1 - n / len(panels)
        domain = [top - 0.98 / len(panels), top - 0.2 / len(panels)]
        layout[f"yaxis{suffix}"] = _axis(domain=domain, **axis)
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": domain[1], "yanchor": "bottom"}
        layout["annotations"].append({"text": f"<b>{title}</b>", "showarrow": False, **place})
        figure["data"] += [trace | {"yaxis": f"y{suffix}"} for trace in traces]
    return figure


def _index_panel(health: pl.DataFrame, forecast: pl.DataFrame, remaining: pl.DataFrame) -> Panel:
    traces = [_line(health, "tci", "index"), _rule(health, forecast, remaining)]
    if len(forecast):
        newest = health.tail(1).select("ts", tci=pl.col("last_tci"))
        band = pl.concat([newest.with_columns(tci_low="tci", tci_high="tci"), forecast])
        fill = {"fill": "tonexty", "fillcolor": "rgba(185,106,0,.25)"}
        traces += [
            _trace(band, "tci_low", "forecast, low", line={"width": 0}),
            _trace(band, "tci_high", "forecast, high", line={"width": 0}, **fill),
            _trace(band, "tci", "forecast", line={"color": AMBER, "width": 2}),
        ]
    if len(remaining):
        span = remaining.unpivot(["early", "ts", "late"], value_name="at").select(ts="at", y=0.0)
        end = "triangle-right" if remaining["goes_on"][0] else "line-ns-open"
        marks = {"symbol": ["line-ns-open", "diamond", end], "size": 10, "color": RED}
        style = {"mode": "lines+markers", "marker": marks, "line": {"color": RED, "width": 3}}
        traces.append(_trace(span, "y", "limit expected", **style))
    axis = _span(health["tci"], pl.Series([0.0, 1.0]), forecast["tci_low"])
    return "Condition index; 0 is a limit", traces, axis


def _probability_panel(probability: pl.DataFrame) -> Panel:
    traces, names = [], []
    for n, ((name,), rows) in enumerate(probability.group_by("defect_type", maintain_order=True)):
        colour = _SERIES[n % len(_SERIES)]
        names.append(f'<span style="color:{colour}">{label(name)}</span>')
        traces.append(_line(rows, "probability", label(name), colour))
        traces.append(_line(rows, "threshold", "warns from", colour, dash="dot"))
    title = f"Probability of {', '.join(names[:3])}{', …' if names[3:] else ''}"
    return title, traces, {"range": [-0.03, 1.03], "tickformat": ".0%"}


def _tag_panel(tag: pl.DataFrame) -> Panel:
    name, unit, is_learned = tag.select("tag", "unit", "is_learned").row(0)
    limits = [_line(tag, f"limit_{side}", "limit", RED, "dash") for side in ("low", "high")]
    title = f"{label(name)}{f' ({label(unit)})' if unit else ''} and its "
    title += "learned limits" if is_learned else "limits"
    axis = _span(tag["value"], tag["limit_low"], tag["limit_high"])
    return title, [_line(tag, "value", label(name)), *limits], axis


def _span(line: pl.Series, *whole: pl.Series) -> dict[str, Any]:
    """An axis for all of `whole` and the end of `line`. A lone spike must not flatten a trend."""
    shown = pl.concat([line.rolling_median(3), line.head(3), line.tail(5), *whole]).drop_nulls()
    if shown.n_unique() < 2:
        return {}
    low, high = shown.sort().gather([0, -1])
    return {"range": [low - 0.12 * (high - low), high + 0.12 * (high - low)]}


def _now(as_of: datetime) -> dict[str, Any]:
    """A line at the as-of time. It also stretches the axis over a feed's silence."""
    at, line = as_of.strftime(_TIME), {"color": GREY, "width": 1}
    return {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def alarms(as_of: datetime, events: pl.DataFrame, repairs: pl.DataFrame) -> Figure:
    """An asset's alarms, a row per kind, with the visits that it has had between them."""
    kinds = events.unique("alarm", keep="last", maintain_order=True)
    places = pl.col("alarm").replace_strict(kinds["alarm"], range(len(kinds)))
    colours = [BLUE if is_open else "#b4bcc8" for is_open in events["is_since_repair"]]
    marker = {"color": colours, "size": 7, "opacity": 0.8}
    dots = _trace(events.with_columns(y=places), "y", "", mode="markers", marker=marker)
    visits = repairs.filter(pl.col("ts") >= events["ts"].min()).with_columns(y=float(len(kinds)))
    done = _trace(visits, "y", "", mode="markers", marker={"color": AMBER, "size": 11})
    done |= {"hovertext": [label(text) for text in visits["what"]], "hoverinfo": "x+text"}
    figure = _figure([dots | {"hoverinfo": "x"}, done], 70 + 20 * len(kinds), shapes=[_now(as_of)])
    names = [*map(label, kinds["description"]), "<b>repairs</b>"]
    figure["layout"]["yaxis"] |= {"tickvals": list(range(len(names))), "ticktext": names}
    return figure


def floods(rows: pl.DataFrame) -> Figure:
    texts = [f"{label(site)}: {label(alarm)}" for site, alarm in rows["site", "alarm"].rows()]
    stems = {"type": "percent", "symmetric": False, "value": 0, "valueminus": 100, "width": 0}
    style = {"mode": "markers", "marker": {"color": BLUE}, "error_y": stems | {"color": BLUE}}
    figure = _figure([_trace(rows, "alarms", "", hovertext=texts, **style)], 230)
    figure["layout"]["yaxis"] |= {"title": {"text": "alarms in the flood"}, "rangemode": "tozero"}
    return figure


def gains(rows: pl.DataFrame) -> Figure:
    curves = (
        ("share_found", "by the model", {"color": BLUE, "width": 2.5}),
        ("share_found_by_age", "by age alone", {"color": AMBER}),
        ("share_inspected", "at random", {"color": GREY, "dash": "dot", "width": 1}),
    )
    x = [0, *_numbers(rows["share_inspected"])]
    data = [
        {"x": x, "y": [0, *_numbers(rows[column])], "name": name, "mode": "lines", "line": line}
        for column, name, line in curves
    ]
    legend = {"x": 0.98, "y": 0.04, "xanchor": "right"}
    figure = _figure(data, 300, showlegend=True, legend=legend, hovermode="x")
    for axis, title in (("xaxis", "fleet inspected"), ("yaxis", "defects found")):
        figure["layout"][axis] |= {"title": {"text": title}, "tickformat": ".0%"}
    return figure


def woe(bins: pl.DataFrame) -> Figure:
    places = list(range(len(bins)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": _numbers(bins["woe"]),
        "y": places,
        "marker": {"color": [RED if value > 0 else BLUE for value in bins["woe"]]},
        "hovertext": [f"{events:,} of {n:,}" for events, n in bins["events", "n"].rows()],
        "hoverinfo": "x+text",
    }
    figure = _figure([bars], 50 + 14 * max(len(bins), 4))
    names = [label(name) for name in bins["bin"]]
    figure["layout"]["yaxis"] |= {"tickvals": places, "ticktext": names, "autorange": "reversed"}
    return figure


def _figure(data: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    usual = {
        "height": height,
        "margin": {"l": 48, "r": 12, "t": 8, "b": 30},
        "font": {"family": "system-ui, sans-serif", "size": 11, "color": "#3a4452"},
        "showlegend": False,
        "xaxis": _axis(),
        "yaxis": _axis(),
    }
    return {"data": data, "layout": usual | layout}


def _axis(**options: Any) -> dict[str, Any]:
    usual = {"gridcolor": PALE, "zeroline": False, "automargin": True, "ticklabelstandoff": 3}
    return usual | options


def _numbers(values: pl.Series) -> list[float | None]:
    """Short numbers for JSON, which has none for NaN or infinity."""
    values = values.cast(pl.Float64)
    return values.set(~values.is_finite(), None).round_sig_figs(5).to_list()


def _trace(rows: pl.DataFrame, column: str, name: str, **style: Any) -> dict[str, Any]:
    x = rows["ts"].dt.strftime(_TIME).to_list()
    return {"x": x, "y": _numbers(rows[column]), "name": name, "mode": "lines", **style}


def _line(
    rows: pl.DataFrame, column: str, name: str, colour: str = BLUE, dash: str = "solid"
) -> dict[str, Any]:
    """A line that breaks where the readings do."""
    step = pl.col("ts").diff()
    holes = rows.filter(step > 3 * step.median()).select(pl.col("ts") - pl.duration(seconds=1))
    broken = pl.concat([rows.select("ts", column), holes], how="diagonal").sort("ts")
    mode = "lines" if len(rows) > 30 or dash != "solid" else "lines+markers"
    line = {"color": colour, "dash": dash, "width": 1.4 if dash == "solid" else 1}
    return _trace(broken, column, name, line=line, mode=mode)


def _rule(*frames: pl.DataFrame) -> dict[str, Any]:
    """The index's limit, across the times of all the frames."""
    times = pl.concat([frame["ts"] for frame in frames]).sort()
    ends = pl.DataFrame({"ts": times.gather([0, -1]), "y": 0.0})
    line = {"color": RED, "dash": "dash", "width": 1}
    return _trace(ends, "y", "limit", line=line, hoverinfo="skip")
