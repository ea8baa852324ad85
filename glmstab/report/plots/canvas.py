"""Axes to draw on, and labels that stay text."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter
from matplotlib.transforms import offset_copy

from glmstab.document.blocks import one_line
from glmstab.errors import GlmstabError

# Nothing is told by colour alone, so that a figure survives greyscale.
INK, GREY = "C0", "0.55"
# A label may hold `$`, `_` or `\`, which must reach neither mathtext nor TeX.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_LONGEST_LABEL = 30
_WIDTH = 6.4


class Draw(NamedTuple):
    """A plot whose table is ready, and the height in inches that it needs."""

    paint: Callable[[Axes], None]
    height: float = 4.2
    width: float = _WIDTH


def rows_high(rows: int) -> float:
    return max(2.6, 1.6 + 0.2 * rows)


def draw_on(ax: Any, plots: Sequence[Draw]) -> Any:
    """One plot's axes, or an array of them for several. Several plots share out one given `ax` among them."""
    if ax is None:
        from matplotlib import pyplot

        axes = _panels(pyplot.figure(layout="constrained"), plots)
    elif isinstance(ax, Axes):
        axes = [ax] if len(plots) == 1 else _divided(ax, len(plots))
    else:
        axes = list(np.ravel(np.array(ax, object)))
    if len(axes) != len(plots) or not all(isinstance(each, Axes) for each in axes):
        several = f", or {len(plots)} of them" if len(plots) > 1 else ""
        raise GlmstabError(f"`ax` must be one matplotlib Axes{several}.", fix="Make it with `pyplot.subplots()`.")
    for plot, each in zip(plots, axes, strict=True):
        each.spines[["top", "right"]].set_visible(False)
        plot.paint(each)
    return axes[0] if len(plots) == 1 else np.array(axes)


def png(plots: Sequence[Draw]) -> bytes:
    """The plots as one picture, made without pyplot so that no window or notebook shows it."""
    figure, picture = Figure(layout="constrained"), io.BytesIO()
    draw_on(_panels(figure, plots), plots)
    figure.savefig(picture, format="png", dpi=160, metadata={"Software": None})
    return picture.getvalue()


def _panels(figure: Figure, plots: Sequence[Draw]) -> list[Axes]:
    columns = min(len(plots), 2)
    heights = [max(plot.height for plot in plots[start : start + 2]) for start in range(0, len(plots), 2)]
    figure.set_size_inches(max(plot.width for plot in plots) * (1 if columns == 1 else 1.85), sum(heights))
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    return [figure.add_subplot(grid[place]) for place in range(len(plots))]


def _divided(ax: Axes, count: int) -> list[Axes]:
    place, figure = ax.get_subplotspec(), ax.figure
    if place is None:
        return [ax]
    ax.remove()
    grid = place.subgridspec(-(-count // 2), 2)
    return [figure.add_subplot(grid[each]) for each in range(count)]


def short(label: object) -> str:
    """A label cut in the middle, since the terms of one formula tend to differ at their ends."""
    text, half = one_line(str(label)), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def label_ticks(axis: Axis, labels: Iterable[object], **style: Any) -> None:
    texts = [short(label) for label in labels]
    axis.set_ticks(range(len(texts)), texts, fontsize="small", **PLAIN, **style)


def label_rows(ax: Axes, labels: Sequence[object]) -> None:
    label_ticks(ax.yaxis, labels)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def title(ax: Axes, text: str, shown: int = 0, total: int = 0, noun: str = "terms") -> None:
    cut = f" ({shown} of {total:,} {noun})" if shown < total else ""
    ax.set_title(text + cut, loc="left", fontsize="medium", **PLAIN)


def plain_log_axis(ax: Axes) -> None:
    """With ticks such as 0.5, 1 and 2."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    steps = (1, 1.5, 2, 3, 5, 7) if high < 15 * low else (1, 2, 5) if high < 300 * low else (1,)
    within = MaxNLocator(5) if high < 3 * low else LogLocator(subs=steps)
    ax.xaxis.set(major_locator=within, major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())


def legend_below(ax: Axes) -> None:
    """Under the axis label, a fixed distance down whatever the height of the axes."""
    below = offset_copy(ax.transAxes, ax.figure, y=-32, units="points")  # type: ignore[arg-type]
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=2, frameon=False, fontsize="small"
    )
