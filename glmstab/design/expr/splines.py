"""R's `bs` and `ns`, with other knots in each resample.

A basis is learned as one polynomial for each piece of the line, so that evaluating it takes a few passes over the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.sample import spaced
from glmstab.design.expr.scope import Site
from glmstab.design.expr.values import Value, columns_value

MAX_DF = 100
MAX_SPLINE_DEGREE = 10


@dataclass(frozen=True, eq=False)
class _Pieces:
    """Piece j starts at break j - 1. The first and last pieces reach beyond the boundary knots."""

    breaks: Floats  # (B, pieces - 1)
    origins: Floats  # (B, pieces)
    polynomials: Floats  # (powers, B, pieces, columns), in powers of the distance from the origin

    def at(self, x: Floats) -> Floats:
        """(B, columns, n)"""
        batch, pieces = self.origins.shape
        piece = np.zeros((max(batch, len(x)), x.shape[1]), np.uint8)
        for edge in self.breaks.T:
            piece += x >= edge[:, None]
        place = piece + pieces * np.arange(batch)[:, None]
        distance = x - self.origins.take(place)
        basis = np.empty((self.polynomials.shape[-1], *place.shape))
        for column, polynomial in zip(basis, np.moveaxis(self.polynomials, -1, 0), strict=True):
            polynomial[-1].take(place, out=column, mode="clip")
            for coefficients in polynomial[-2::-1]:
                column *= distance
                column += coefficients.take(place, mode="clip")
        return basis.swapaxes(0, 1)


def _b_splines(breaks: Floats, degree: int) -> _Pieces:
    """The Cox-de Boor recursion, run on each piece's polynomial coefficients."""
    batch, intervals = len(breaks), breaks.shape[1] - 1
    knots = np.pad(breaks, ((0, 0), (degree, degree)), mode="edge")[:, None]
    origins = np.hstack([breaks[:, :1], breaks])
    first_filled = (breaks[:, 1:-1] == breaks[:, :1]).sum(axis=1)
    last_filled = (breaks[:, 1:-1] < breaks[:, -1:]).sum(axis=1)
    interval = np.column_stack([first_filled, np.tile(np.arange(intervals), (batch, 1)), last_filled])
    polynomials = np.zeros((degree + 1, batch, intervals + 2, knots.shape[-1] - 1))
    polynomials[0] = np.arange(knots.shape[-1] - 1) == (interval + degree)[..., None]
    polynomials[0] *= np.diff(knots) > 0
    for order in range(1, degree + 1):
        width = knots[..., order:] - knots[..., :-order]
        scaled = polynomials / np.where(width > 0, width, 1)
        rising, falling = scaled[..., :-1], scaled[..., 1:]
        polynomials = rising * (origins[..., None] - knots[..., : -order - 1])
        polynomials += falling * (knots[..., order + 1 :] - origins[..., None])
        polynomials[1:] += (rising - falling)[:-1]
    return _Pieces(breaks, origins, polynomials)


def _breaks(site: Site, x: Value, count: int, knots: Value | None, boundary: Value | None) -> Floats:
    """(B, count + 2) the boundary knots around the given knots, or around `count` at quantiles."""
    ends = None if boundary is None else np.sort(site.vector(boundary, "Boundary.knots"), axis=1)
    if ends is not None and ends.shape[1] != 2:
        raise site.error("needs two `Boundary.knots`.")
    inner = np.empty((1, 0)) if knots is None else np.sort(site.vector(knots, "knots"), axis=1)
    if inner.shape[1] > MAX_DF:
        raise site.error(f"has more than {MAX_DF} knots.")

    def from_data() -> tuple[Floats, Floats]:
        sample = site.scope.sample(x)
        if ends is not None:
            sample = replace(sample, counts=sample.counts * (sample.values >= ends[:, :1]))
            sample = replace(sample, counts=sample.counts * (sample.values <= ends[:, 1:]))
            site.lose_columns(sample.size[:, 0] == 0, "no value lies between its boundary knots")
        quantiles = sample.quantiles(spaced(0, 1, count + 2))
        return quantiles[:, [0, -1]] if ends is None else ends, quantiles[:, 1:-1] if knots is None else inner

    outer, middle = site.learn(from_data) if ends is None or (knots is None and count) else (ends, inner)
    breaks = np.empty((max(len(outer), len(middle)), middle.shape[1] + 2))
    breaks[:, [0, -1]], breaks[:, 1:-1] = outer, middle
    site.lose_columns(~(breaks[:, 0] < breaks[:, -1]), f"`{x.label}` is constant")
    outside = ((middle < outer[:, :1]) | (middle > outer[:, 1:])).any(axis=1)
    site.lose_columns(outside, "a knot lies outside the boundary knots", "Move the knot, or give `Boundary.knots`.")
    return breaks


def _basis(breaks: Floats, usable: Bools, x: Floats, pieces_of: Callable[[Floats], _Pieces]) -> Value:
    """The columns at `x`. Each inner knot that is not `usable` costs the last column, and a constant costs them all."""
    varies = breaks[:, 0] < breaks[:, -1]
    if usable.all() and varies.all():
        return columns_value(pieces_of(breaks).at(x))
    width = pieces_of(np.arange(breaks.shape[1], dtype=float)[None]).polynomials.shape[-1]
    x = np.broadcast_to(x, (max(len(breaks), len(x)), x.shape[1]))
    columns, left = np.zeros((len(x), width, x.shape[1])), usable.sum(axis=1)
    inner = np.sort(np.where(usable, breaks[:, 1:-1], np.inf), axis=1)
    for count in np.unique(left[varies]):
        alike = np.flatnonzero(varies & (left == count))
        rows = alike if len(breaks) == len(x) else slice(None)
        fewer = pieces_of(np.hstack([breaks[alike, :1], inner[alike, :count], breaks[alike, -1:]])).at(x[rows])
        columns[rows, : fewer.shape[1]] = fewer
    return columns_value(columns)


def bs(
    site: Site,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> Value:
    data, whole = site.rows(x), site.flag(intercept, "intercept")
    power = site.whole(degree, "degree", 3, 1, MAX_SPLINE_DEGREE)
    count = max(0, site.whole(df, "df", 1, 1, MAX_DF) - power - whole)
    breaks = _breaks(site, x, count, knots, Boundary_knots)
    site.in_pieces(breaks, power)

    def pieces_of(breaks: Floats) -> _Pieces:
        pieces = _b_splines(breaks, power)
        return replace(pieces, polynomials=pieces.polynomials[..., 1 - whole :])

    return _basis(breaks, (breaks[:, 1:-1] >= breaks[:, :1]) & (breaks[:, 1:-1] <= breaks[:, -1:]), data, pieces_of)


def ns(
    site: Site,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> Value:
    data, whole = site.rows(x), site.flag(intercept, "intercept")
    breaks = _breaks(site, x, max(0, site.whole(df, "df", 1, 1, MAX_DF) - 1 - whole), knots, Boundary_knots)
    site.in_pieces(breaks, 3)
    inner = breaks[:, 1:-1]
    at_end = (inner == breaks[:, -1:]).any(axis=1)
    site.lose_columns(at_end, "a knot equals the largest value", "Lower `df`, or give `knots`.")

    def pieces_of(breaks: Floats) -> _Pieces:
        pieces = _b_splines(breaks, 3)
        polynomials = pieces.polynomials[..., 1 - whole :]
        # R's basis for the splines without curvature at either end: the rest of Q in a Householder QR.
        curvature = np.nan_to_num(polynomials[2][:, [0, -1]].swapaxes(1, 2)) + 0.0
        natural = polynomials @ np.linalg.qr(curvature, mode="complete").Q[..., 2:]
        natural[2:, :, [0, -1]] = 0
        return replace(pieces, polynomials=natural)

    return _basis(breaks, (inner >= breaks[:, :1]) & (inner < breaks[:, -1:]), data, pieces_of)
