"""Decision curves, calibration on new data, and performance by group."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from glmstab.arrays import Floats
from glmstab.report.plots.canvas import GREY, INK, PLAIN, Draw, rows_high, short, title
from glmstab.report.plots.model import intervals
from glmstab.summaries.performance.groups import POOLED

_CURVES, _MOST_GROUPS = 4, 60
_STYLES = ("-", "--", "-.", ":")
_BINS, _HISTOGRAM = 50, 0.12  # and the share of the height that it takes
_IDEAL = {"slope": 1, "oe": 1, "citl": 0}


def by_threshold(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """An ordinal model has a curve per threshold, of which a few, evenly spaced, are drawn."""
    names = list(table.index.unique("at_least")) if table.index.nlevels > 1 else []
    places = np.unique(np.linspace(0, len(names) - 1, min(len(names), _CURVES)).round().astype(int))
    return {names[place]: table.loc[[names[place]]].droplevel("at_least") for place in places} or {"": table}


def decision(table: pd.DataFrame, horizon: float | None) -> Draw:
    curves, main = by_threshold(table), "corrected" if "corrected" in table else "model"

    def paint(ax: Axes) -> None:
        for place, (name, curve) in enumerate(curves.items()):
            first, x = place == 0, curve.index.to_numpy()
            ax.plot(x, curve["all"], color=GREY, linewidth=1, label="treat all" if first else None)
            if "apparent" in curve and not name:
                ax.plot(x, curve["apparent"], "--", color=GREY, linewidth=1, label="model, apparent")
            label = f"{short(name)} or higher" if name else "model"
            ax.plot(
                x,
                curve[main],
                _STYLES[place],
                color=f"C{place}",
                linewidth=2,
                label=label + ", corrected" * (main != "model"),
            )
        ax.axhline(0, color=GREY, linestyle=":", label="treat none")
        top = float(np.nanmax(table[[main, "all"]].to_numpy(), initial=0)) or 1
        # Past the greatest predicted risk no one is treated.
        treats = table.index.get_level_values("threshold")[table.get("apparent", table[main]) != 0]
        right = min(1, 1.1 * treats.max()) if len(treats) else 1
        ax.set(xlim=(0, right), ylim=(-0.15 * top, 1.1 * top), xlabel="Threshold of risk", ylabel="Net benefit")
        _legend(ax)
        title(ax, "Decision curve" + ("" if horizon is None else f", for the risk by time {horizon:g}"))

    return Draw(paint)


def banded_calibration(
    table: pd.DataFrame, predicted: Mapping[str, Floats], counts: Floats, horizon: float | None
) -> Draw:
    curves = by_threshold(table)

    def paint(ax: Axes) -> None:
        every = table.index.get_level_values("predicted")
        ends = every.min(), every.max()
        ax.plot(ends, ends, ":", color=GREY, label="ideal")
        for place, (name, curve) in enumerate(curves.items()):
            x, colour, label = curve.index.to_numpy(), f"C{place}", f"{short(name)} or higher" if name else "observed"
            ax.fill_between(x, curve["lower"], curve["upper"], color=colour, alpha=0.2, linewidth=0)
            ax.plot(
                x, curve["observed"], _STYLES[place], marker="o" * (len(x) == 1), color=colour, linewidth=2, label=label
            )
        distribution(ax, {name: predicted[name] for name in curves}, counts)
        _legend(ax)
        title(ax, f"Calibration{'' if horizon is None else f' of the risk by time {horizon:g}'}, with 95% limits")

    return Draw(paint, 4.8)


def distribution(ax: Axes, predicted: Mapping[str, Floats], counts: Floats) -> None:
    """A histogram of the predictions below the calibration curves, which shows where these rest on few rows."""
    bars, limits = ax.inset_axes((0, 0, 1, _HISTOGRAM), sharex=ax), ax.get_xlim()
    for place, (name, values) in enumerate(predicted.items()):
        bars.hist(values, _BINS, range=limits, weights=counts, color=f"C{place}" if name else GREY, alpha=0.6)
    bars.set_axis_off()
    low, high = ax.get_ylim()
    ax.set(xlim=limits, ylim=(low - 1.1 * _HISTOGRAM * (high - low), high))
    ax.set(xlabel="Predicted, with its distribution", ylabel="Observed")
    ax.set_yticks([each for each in ax.get_yticks() if low <= each <= high])


def _legend(ax: Axes) -> None:
    for text in ax.legend(frameon=False, fontsize="small").get_texts():
        text.set(**PLAIN)


def groups(table: pd.DataFrame) -> list[Draw]:
    """A forest for each metric. Under the pooled score lies the interval for a new centre."""

    def paint(metric: str, ax: Axes) -> None:
        own = table[table.index.get_level_values("metric") == metric].droplevel("metric")
        pooled, every = own[own.index == POOLED], own[own.index != POOLED]
        shown = pd.concat([every.head(_MOST_GROUPS), pooled])
        figures = shown[["corrected", "lower", "upper"]].to_numpy(float)
        labels = [f"{short(name)} ({rows:,})" for name, rows in every.head(_MOST_GROUPS)["rows"].items()]
        if len(pooled):
            figures = np.vstack(
                [figures, pooled.reindex(columns=["corrected", "prediction_lower", "prediction_upper"])]
            )
            labels += ["Random effects", "A new centre"]
            ax.axhline(len(labels) - 2.5, color=GREY, linewidth=0.6)
            ax.plot(figures[-2, 0], len(labels) - 2, "D", color=INK, ms=8)
        intervals(ax, figures, labels, _IDEAL.get(metric))
        ax.set_xlabel(short(metric), **PLAIN)
        title(ax, f"By {short(own.index.name)} (rows), with 95% limits", len(shown), len(own), "groups")

    height = rows_high(min(len(table.index.unique(0)), _MOST_GROUPS) + 1)
    return [Draw(partial(paint, metric), height) for metric in table.index.unique("metric")]
