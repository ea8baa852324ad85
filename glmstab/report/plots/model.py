"""A model's effects: as curves, in a forest, and over the replicates."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from glmstab.arrays import Floats
from glmstab.document.blocks import format_numbers
from glmstab.report.plots.canvas import (
    GREY,
    INK,
    PLAIN,
    Draw,
    label_rows,
    label_ticks,
    plain_log_axis,
    rows_high,
    short,
    title,
)
from glmstab.summaries.model.covariates import Covariate, Covariates
from glmstab.summaries.model.nomogram import shown

_PANEL = 2.7, 5.2  # inches high and wide
_MOST_LABELS, _MOST_ROWS = 30, 60


def effects(tables: Mapping[str, pd.DataFrame], covariates: Covariates, axis: str, limits: str) -> list[Draw]:
    """The panels share their scale, so that the sizes of the effects can be compared."""
    ends = _ends(
        np.concatenate([table[["estimate", "lower", "upper"]].to_numpy().ravel() for table in tables.values()])
    )

    def paint(name: str, ax: Axes) -> None:
        table, x = tables[name], _places(ax, covariates[name])
        if covariates[name].continuous:
            ax.fill_between(x, table["lower"], table["upper"], color=INK, alpha=0.2, linewidth=0)
            ax.plot(x, table["estimate"], color=INK)
        else:
            ax.vlines(x, table["lower"], table["upper"], color=INK)
            ax.plot(x, table["estimate"], "o", color=INK)
        ax.set(ylim=ends, ylabel=axis)
        if name == next(iter(tables)):
            title(ax, "Effects" + f", with {limits}" * bool(table["se"].notna().any()))

    return [Draw(partial(paint, name), *_PANEL) for name in tables]


def curves(found: Mapping[str, Floats], covariates: Covariates, axis: str) -> list[Draw]:
    def paint(name: str, ax: Axes) -> None:
        (selected, *others), x = found[name], _places(ax, covariates[name])
        smooth = covariates[name].continuous
        if others:
            across = x[:, None] + (not smooth) * np.linspace(-0.15, 0.15, len(others))
            ax.plot(across, np.transpose(others), "-" if smooth else ".", color=GREY, alpha=0.3, linewidth=0.7, ms=4)
            # A few wild replicates must not flatten the rest.
            ax.set_ylim(_ends(np.append(np.quantile(others, [0.02, 0.98], axis=0), selected)))
        ax.plot(x, selected, "-" if smooth else "D", color=INK, linewidth=2.2)
        ax.set_ylabel(f"Change in {axis[0].lower()}{axis[1:]}", fontsize="small")
        if name == next(iter(found)):
            title(ax, f"The selected model, over {len(others)} replicates")

    return [Draw(partial(paint, name), *_PANEL) for name in found]


def _places(ax: Axes, covariate: Covariate) -> Floats:
    ax.set_xlabel(short(covariate.name), **PLAIN)
    if covariate.continuous:
        return np.array(covariate.values)
    labels = list(map(shown, covariate.values))
    crowded = sum(map(len, labels)) > 45
    label_ticks(
        ax.xaxis, labels if len(labels) <= _MOST_LABELS else [], **{"rotation": 40, "ha": "right"} if crowded else {}
    )
    ax.set_xlim(-0.5, len(labels) - 0.5)
    return np.arange(len(labels), dtype=float)


def _ends(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    margin = 0.05 * (np.ptp(finite) or 1)
    return finite.min() - margin, finite.max() + margin


def forest(table: pd.DataFrame, ratio: str | None, axis: str, limits: str) -> Draw:
    first = table.head(_MOST_ROWS)
    labels = [f"{short(row.variable)}: {shown(row.high)} vs {shown(row.low)}" for row in first.itertuples()]

    def paint(ax: Axes) -> None:
        with np.errstate(divide="ignore"):
            intervals(ax, first[["estimate", "lower", "upper"]].to_numpy(float), labels, 1 if ratio else 0, bool(ratio))
        ax.set_xlabel(ratio.capitalize() if ratio else f"Change in {axis[0].lower()}{axis[1:]}")
        title(ax, "Effects" + f", with {limits}" * bool(first["se"].notna().any()), len(first), len(table), "effects")

    return Draw(paint, rows_high(len(first) * 3 // 2), 8)


def intervals(ax: Axes, figures: Floats, labels: list[str], line: float | None, logarithmic: bool = False) -> None:
    """A row for each (estimate, lower, upper), which is also written out on the right."""
    rows, drawn = (
        np.arange(len(figures)),
        np.where(np.isfinite(np.log(figures) if logarithmic else figures), figures, np.nan),
    )
    if line is not None:
        ax.axvline(line, color=GREY, linewidth=0.8)
    ax.hlines(rows, drawn[:, 1], drawn[:, 2], color=INK)
    ax.plot(drawn[:, 0], rows, "s", color=INK, ms=5)
    if logarithmic:
        plain_log_axis(ax)
    label_rows(ax, labels)
    for row, each in enumerate(figures):
        estimate, lower, upper = format_numbers(each)
        text = estimate if np.isnan(each[1:]).all() else f"{estimate} ({lower} to {upper})"
        ax.annotate(text, (1.02, row), xycoords=("axes fraction", "data"), va="center", fontsize="small")
