"""Plots of the selection's frequencies."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullLocator

from glmstab.arrays import Ints
from glmstab.report.plots.canvas import (
    GREY,
    INK,
    PLAIN,
    Draw,
    label_rows,
    label_ticks,
    legend_below,
    rows_high,
    short,
    title,
)
from glmstab.summaries.models import DistinctModels
from glmstab.summaries.pairs import together
from glmstab.summaries.tally import Tally

_MODELS = 15
_GREY_PATHS = 300


def inclusion(table: pd.DataFrame, terms: Ints) -> Draw:
    shown = table.iloc[terms]
    rows = np.arange(len(shown))

    def paint(ax: Axes) -> None:
        frequency, error, original = (shown[name].to_numpy() for name in ("frequency", "mc_se", "original"))
        ax.hlines(rows, np.maximum(frequency - 2 * error, 0), np.minimum(frequency + 2 * error, 1), color=INK)
        if original.any():
            ax.plot(frequency[original], rows[original], "o", color=INK, label="selected on the original data")
        if not original.all():
            label = "not selected" if original.any() else None
            ax.plot(frequency[~original], rows[~original], "o", color=INK, mfc=ax.get_facecolor(), label=label)
        if (shown["upper"] > frequency).any():
            ax.plot(shown["upper"], rows, "|", color=GREY, mew=1.5, label="if every failure selected it")
        if "probe" in shown:
            ax.plot(shown["probe"], rows, "x", color=GREY, label="its permuted copy")
        label_rows(ax, list(shown.index))
        ax.set(xlim=(-0.03, 1.03), xlabel="Frequency ± 2 Monte Carlo errors", axisbelow=True)
        ax.grid(color=GREY, alpha=0.25, linewidth=0.5)
        title(ax, "Inclusion", len(shown), len(table))
        if ax.get_legend_handles_labels()[0]:
            legend_below(ax)

    return Draw(paint, rows_high(len(shown)))


def coselection(tally: Tally, terms: Ints) -> Draw:
    both, labels = together(tally, terms), list(tally.index(terms))

    def paint(ax: Axes) -> None:
        image = ax.imshow(both, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        ax.figure.colorbar(image, ax=ax, label="Frequency of both")
        label_rows(ax, labels)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        label_ticks(ax.xaxis, labels, rotation=50, ha="right", rotation_mode="anchor")
        if len(labels) <= 10:
            for (row, column), value in np.ndenumerate(both):
                colour = "white" if value > 0.6 else "black"
                ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, fontsize="x-small")
        title(ax, "Co-selection", len(labels), len(tally.terms.labels))

    return Draw(paint, max(3.4, rows_high(len(terms))))


def models(distinct: DistinctModels, terms: Ints) -> Draw:
    tally, count = distinct.tally, min(len(distinct), _MODELS)
    shown = np.union1d(np.arange(count), np.flatnonzero(distinct.original))
    grid = tally.selected[distinct.rows[shown]][:, terms].toarray()

    def paint(ax: Axes) -> None:
        for (column, row), inside in np.ndenumerate(grid):
            ax.add_patch(
                Rectangle((column - 0.44, row - 0.42), 0.88, 0.84, fc=INK if inside else (0.5, 0.5, 0.5, 0.12))
            )
        for column in np.flatnonzero(distinct.failed[shown]).tolist():
            ax.text(column, (len(terms) - 1) / 2, "failed", rotation=90, ha="center", va="center", fontsize="small")
        label_rows(ax, list(tally.index(terms)))
        marks = [f"{'* ' * int(distinct.original[model])}{distinct.frequency[model]:.3f}" for model in shown]
        label_ticks(ax.xaxis, marks, rotation=90 * (len(shown) > 8))
        star = " (* selected on the original data)" * int(distinct.original.any())
        ax.set(xlim=(-0.55, max(len(shown), 1) - 0.45), xlabel=f"Frequency{star}")
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0)
        heading = "Models" + f" ({len(shown)} of {len(distinct):,})" * (len(shown) < len(distinct))
        title(ax, f"{heading} and their terms", len(terms), len(tally.terms.labels), "shown")

    return Draw(paint, rows_high(len(terms)))


def sizes(table: pd.DataFrame, original: int | None) -> Draw:
    def paint(ax: Axes) -> None:
        ax.bar(table.index, table["frequency"], color=INK, width=0.8 if len(table) < 50 else 1)
        if original is not None:
            ax.plot(original, 0, "^", ms=9, color=GREY, mec="black", clip_on=False, label="on the original data")
            legend_below(ax)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.set(xlabel="Number of terms", ylabel="Frequency")
        title(ax, "Model size")

    return Draw(paint, 3.4)


def path(table: pd.DataFrame, terms: Ints) -> Draw:
    """`terms` are named in the legend; the others that were ever selected are grey."""
    penalties, values = table.index.to_numpy(), table.to_numpy()
    others = np.setdiff1d(np.flatnonzero(values.max(axis=0) > 0), terms)
    others = others[np.argsort(-values[:, others].sum(axis=0), kind="stable")[:_GREY_PATHS]]

    def paint(ax: Axes) -> None:
        ax.plot(penalties, values[:, others], color=GREY, alpha=0.35, linewidth=0.6)
        styles = zip(terms, cycle("os^Dv<>PX*"), cycle(("-", "--", ":")))
        lines = [ax.plot(penalties, values[:, term], marker=mark, ls=dash, ms=5)[0] for term, mark, dash in styles]
        # Labels are set afterwards, since a legend skips those that begin with an underscore.
        legend = ax.legend(
            lines, ["-"] * len(lines), loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
        )
        for text, term in zip(legend.get_texts(), terms, strict=True):
            text.set(text=short(table.columns[term]), **PLAIN)
        if penalties.min() > 0:
            ax.set_xscale("log")
            ax.xaxis.set_minor_locator(NullLocator())
            ax.set_xticks(penalties[:: -(-len(penalties) // 8)])
            ax.xaxis.set_major_formatter(FormatStrFormatter("%.3g"))
        ax.set(ylim=(-0.03, 1.03), xlabel=str(table.index.name), ylabel="Inclusion frequency")
        title(ax, "Stability path", len(terms), table.shape[1], "terms named")

    return Draw(paint)
