"""Plots of coefficients, predictions and influence."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import special

from glmstab.arrays import Floats, Ints, dense
from glmstab.design import Design
from glmstab.report.plots.canvas import GREY, INK, Draw, label_rows, legend_below, rows_high, short, title
from glmstab.report.plots.validation import by_threshold, distribution
from glmstab.summaries.influence import Influence

_COLUMNS = 30
_CELLS = 15
_ROWS = 1500
_MARKERS = "os^Dv"  # one per curve
_SKEWED = 20  # the greatest prediction over the median, beyond which linear axes would show little else


def coefficients(table: pd.DataFrame, design: Design, terms: Ints, cut: bool) -> Draw:
    """The columns of `terms`. Each coefficient is multiplied by its column's SD, so that they can share an axis."""
    labels, total = design.terms.column_labels, len(table) - design.terms.intercept
    columns = [c for term in terms for c in np.flatnonzero(design.terms.owner == term) if labels[c] in table.index]
    columns = columns[: _COLUMNS if cut else None]
    table, values = table.loc[[labels[column] for column in columns]], dense(design.X[:, columns])
    centred = values - np.average(values, axis=0, weights=design.population)
    spread = np.sqrt(np.average(centred**2, axis=0, weights=design.population))
    scaled = table[["lower", "upper", "median", "selected", "full"]].mul(spread, axis=0).to_numpy().T
    finite = np.append(scaled[np.isfinite(scaled)], 0)
    margin = 0.08 * (np.ptp(finite) or 1)
    left, right = finite.min() - margin, finite.max() + margin
    lower, upper, median, selected, full = np.clip(scaled, left, right)
    rows = np.arange(len(table))

    def paint(ax: Axes) -> None:
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(rows, lower, upper, color=INK)
        ax.plot(median, rows, "o", color=INK, ms=5, label="median and middle 95%")
        ax.plot(selected, rows - 0.25, "v", color=GREY, ms=5, label="selected model")
        if not np.isnan(full).all():
            ax.plot(full, rows + 0.25, "^", color=GREY, mfc="none", ms=5, label="largest model")
        for edge, sign, arrow in ((left, -1, "<"), (right, 1, ">")):
            if (endless := (scaled == sign * np.inf).any(axis=0)).any():
                label = "minus infinity" if sign < 0 else "infinity"
                ax.plot(np.full(endless.sum(), edge), rows[endless], arrow, color=INK, ms=8, label=label)
        label_rows(ax, list(table.index))
        ax.set_xlabel("Coefficient times the SD of its column; 0 when left out")
        title(ax, "Coefficients", len(table), total, "columns")
        legend_below(ax)

    return Draw(paint, rows_high(len(table)))


def calibration(table: pd.DataFrame, rows: Mapping[str, Floats], counts: Floats, horizon: float | None) -> Draw:
    curves = by_threshold(table)

    def paint(ax: Axes) -> None:
        predicted = table.index.get_level_values("predicted")
        ends, marker = [predicted.min(), predicted.max()], "o" if len(table) < 10 * len(curves) else ""
        ax.plot(ends, ends, ":", color=GREY, label="ideal")
        for place, (name, curve) in enumerate(curves.items()):
            x, colour = curve.index.get_level_values("predicted"), f"C{place}" if name else INK
            apparent = "apparent" if place == 0 else None
            ax.plot(x, curve["apparent"], "--", color=GREY, marker=marker, mfc="none", label=apparent)
            label = f"{short(name)} or higher, corrected" if name else "corrected"
            marks: dict[str, Any] = (
                {"marker": _MARKERS[place], "markevery": None if marker else 12} if name else {"marker": marker}
            )
            ax.plot(x, curve["corrected"], color=colour, linewidth=2, label=label, **marks)
        distribution(ax, {name: rows[name] for name in curves}, counts)
        ax.legend(frameon=False, fontsize="small")
        title(ax, "Calibration" if horizon is None else f"Calibration of the risk by time {horizon:g}")

    return Draw(paint)


def instability(table: pd.DataFrame) -> Draw:
    ordered = table.sort_values("prediction")
    shown = ordered.iloc[np.linspace(0, len(table) - 1, min(len(table), _ROWS)).astype(int)]

    def paint(ax: Axes) -> None:
        prediction, opacity = shown["prediction"], float(np.clip(120 / len(shown), 0.2, 0.8))
        ax.vlines(prediction, shown["lower"], shown["upper"], color=INK, alpha=opacity, linewidth=0.8)
        ax.plot(prediction, prediction, ".", color=ax.xaxis.label.get_color(), ms=2)
        if shown["lower"].min() > 0 and shown["upper"].max() > max(_SKEWED * prediction.median(), 1):
            ax.set(xscale="log", yscale="log")
        ax.set(xlabel="Prediction of the original model", ylabel="Middle 95% of the replicates' predictions")
        title(ax, "Prediction instability", len(shown), len(table), "rows")

    return Draw(paint)


def influence(found: Influence) -> Draw:
    """The strongest pairs of a unit and a term, with bars wide enough to allow for having picked the strongest."""
    difference, errors = found.difference.to_numpy(), found.mc_se.to_numpy()
    strength = np.nan_to_num(np.abs(found.z.to_numpy() if (errors > 0).any() else difference), nan=-1).ravel()
    cells = np.argpartition(-strength, min(_CELLS, len(strength) - 1))[:_CELLS]
    cells = cells[np.argsort(-strength[cells], kind="stable")]
    units, terms = np.unravel_index(cells[strength[cells] >= 0], difference.shape)
    reach = -special.ndtri(0.025 / max((errors > 0).sum(), 1))
    index, columns = found.difference.index, found.difference.columns

    def paint(ax: Axes) -> None:
        gap, bar, rows = difference[units, terms], reach * errors[units, terms], np.arange(len(units))
        clear = np.abs(gap) > bar
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(rows, gap - bar, gap + bar, color=INK)
        ax.plot(gap[clear], rows[clear], "o", color=INK, label="beyond Monte Carlo noise")
        ax.plot(gap[~clear], rows[~clear], "o", color=INK, mfc=ax.get_facecolor(), label="within it")
        label_rows(ax, [f"{index[unit]}: {short(columns[term])}" for unit, term in zip(units, terms, strict=True)])
        ax.set(xlabel="Frequency with it less without; joint 95% bars", ylabel=f"{index.name}: term")
        title(ax, f"Most influential {index.name}s")
        legend_below(ax)

    return Draw(paint, rows_high(len(units)))
