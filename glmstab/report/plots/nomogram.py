"""A nomogram."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from glmstab.arrays import Floats
from glmstab.report.plots.canvas import GREY, PLAIN, Draw, short, title
from glmstab.summaries.model.nomogram import Nomogram, Scale, shown

_CHARACTER = 1.1  # its width, in points of the nomogram
_RISKS = (0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.99)
_RATIOS = np.outer(10.0 ** np.arange(-6, 10), (1, 2, 5)).ravel()
_SKEWED = 30  # a reading's greatest value over its least
_WIDEST_GAP = 15  # points between two marks

Line = tuple[str, tuple[float, float], list[tuple[float, str]]]  # its title, its ends, and its marks


def nomogram(found: Nomogram, offsets: Mapping[str, Any]) -> Draw:
    stretch = 100 / (found.total or 1)
    totals = [each for each in MaxNLocator(12).tick_values(0, found.total) if 0 <= each <= found.total]
    lines: list[Line] = [("Points", (0, 100), [(each, str(each)) for each in range(0, 101, 10)])]
    lines += [line for scale in found.scales for line in _lines(scale)]
    lines.append(("Total points", (0, 100), [(each * stretch, f"{each:g}") for each in totals]))
    for scale in found.readings:
        lines += _lines(scale._replace(points=scale.points * stretch), reading=True)

    def paint(ax: Axes) -> None:
        colour = ax.xaxis.label.get_color()
        ax.vlines(range(0, 101, 10), 0, len(lines) - len(found.readings) - 1.7, color=GREY, linewidth=0.3, alpha=0.5)
        for row, (_, ends, marks) in enumerate(lines):
            ax.plot(ends, (row, row), color=colour, linewidth=0.9)
            for place, text, side in _apart(marks):
                ax.plot((place, place), (row, row + 0.1 * side), color=colour, linewidth=0.9)
                ax.text(
                    place,
                    row + 0.13 * side,
                    text,
                    ha="center",
                    va="top" if side > 0 else "bottom",
                    size="x-small",
                    **PLAIN,
                )
        ax.set_yticks(range(len(lines)), [line[0] for line in lines], fontsize="small", **PLAIN)
        ax.set(xticks=[], xlim=(-5, 105), ylim=(len(lines) - 0.5, -0.7))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        title(ax, "Nomogram" + "".join(f", at {short(name)} = {shown(value)}" for name, value in offsets.items()))

    return Draw(paint, 0.8 + 0.5 * len(lines), 9)


def _lines(scale: Scale, reading: bool = False) -> Iterator[Line]:
    """A curve that turns back gets a line for each stretch."""
    known = np.isfinite(scale.points) & (np.isfinite(scale.values) if scale.continuous else True)
    points, values = scale.points[known], np.array(scale.values, object)[known]
    if not scale.continuous:
        yield (
            scale.title,
            (points.min(), points.max()),
            [(p, short(shown(v))) for p, v in zip(points, values, strict=True)],
        )
        return
    moving = np.flatnonzero(np.abs(rises := np.diff(points)) > 1e-9)
    turns = moving[1:][np.diff(np.sign(rises[moving])) != 0]
    for first, last in pairwise([0, *turns, len(points) - 1]):
        own, at = values[first : last + 1].astype(float), points[first : last + 1]
        order, low, high = np.argsort(own), own.min(), own.max()
        marked = [*_round_values(own[order], at[order], reading), *[low, high] * (not reading)]
        marks = [(float(np.interp(each, own[order], at[order])), _rounded(each)) for each in marked]
        span = f", {_rounded(low)} to {_rounded(high)}" * bool(len(turns))
        yield (
            scale.title + span,
            (at.min(), at.max()),
            list({text: (place, text) for place, text in marks[::-1]}.values())[::-1],
        )


def _round_values(values: Floats, points: Floats, reading: bool) -> list[float]:
    """For rising values. Even steps come first, and so get the room; finer ones follow where the curve is steep."""
    low, high = values[0], values[-1]
    if reading and low >= 0 and high - low > 0.2 and high <= 1:
        return [each for each in _RISKS if low <= each <= high]
    if reading and high > _SKEWED * low > 0:
        return [each for each in _RATIOS if low <= each <= high]
    marked = _steps(low, high, int(np.clip(np.ptp(points) / 6, 2, 10)))
    for ends in pairwise([low, *marked, high]):
        if np.ptp(np.interp(ends, values, points)) > _WIDEST_GAP:
            marked = marked + _steps(*ends, 5)
    return marked


def _steps(low: float, high: float, count: int) -> list[float]:
    return [each for each in MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= each <= high]


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def _apart(marks: list[tuple[float, str]]) -> Iterator[tuple[float, str, int]]:
    """Each above the line, or else below it. One that has no room on either side is left out."""
    taken: dict[int, list[tuple[float, float]]] = {-1: [], 1: []}
    for place, text in marks:
        half = _CHARACTER * (len(text) + 0.6) / 2
        for side, others in taken.items():
            if all(abs(place - at) > half + reach for at, reach in others):
                others.append((place, half))
                yield place, text, side
                break
