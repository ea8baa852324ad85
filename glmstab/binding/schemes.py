"""From a procedure's options to a scheme, refusing what these data cannot support."""

import math

import numpy as np

from glmstab import procedure as forms
from glmstab import resample
from glmstab.arrays import SHARE_ROUNDING, Ints
from glmstab.binding.simulating import simulated_scheme
from glmstab.design import Design
from glmstab.errors import GlmstabError
from glmstab.learners.learner import Fitted
from glmstab.procedure import MAX_REPLICATES, Procedure
from glmstab.resample import Scheme, Units


def units_of(design: Design) -> Units:
    return Units(design.population, design.clusters, design.strata)


def build_scheme(procedure: Procedure, design: Design, seed: int, original: Fitted | None = None) -> Scheme:
    """`original` is needed only to simulate responses from the selected model."""
    units, form = units_of(design), procedure.resample
    _check_units(procedure, design, units)
    if isinstance(form, forms.Simulated):
        return simulated_scheme(procedure, form, design, units, seed, original)
    if isinstance(form, forms.Block):
        return _blocks(procedure, form, design, units, seed)
    if units.sizes.max() < 2:
        raise GlmstabError(
            f"Every stratum holds just one of the {units.noun}, so there is nothing to resample within it.",
            procedure.span_of("strata"),
            "Use broader strata, or none.",
        )
    if isinstance(form, forms.Bootstrap):
        draws = None if form.size == 1 else _draws(form.size, units)
        if procedure.B == "exact":
            return _exact(procedure, resample.Exact(units, seed, draws))
        if procedure.rng:
            return resample.RBootstrap(units, seed, draws, replay=_replay(procedure, procedure.rng, units, seed))
        return resample.Bootstrap(units, seed, draws)
    return _split(procedure, design, units, seed)


def _check_units(procedure: Procedure, design: Design, units: Units) -> None:
    if units.total < 2:
        raise GlmstabError(
            f"Resampling needs at least two {units.noun}, and the analysed rows have {units.total}.",
            procedure.span_of("cluster"),
            None if design.clusters is None else "Remove `cluster` to resample rows.",
        )
    if design.strata is not None and (row := _first_split_row(units, design.strata)) is not None:
        raise GlmstabError(
            f"Whole clusters are drawn within strata, but {_cluster_of(procedure, design, row)} has rows in more than "
            f"one level of `{procedure.strata}`.",
            procedure.span_of("strata"),
            "Stratify by something that is constant within a cluster, or remove `strata`.",
        )


def _first_split_row(units: Units, codes: Ints) -> int | None:
    """A row whose cluster has more than one of the codes, if there is any."""
    one = np.zeros(len(units.stock), codes.dtype)
    one[units.cell_of_row] = codes
    split = np.flatnonzero(one[units.cell_of_row] != codes)
    return int(split[0]) if len(split) else None


def _cluster_of(procedure: Procedure, design: Design, row: int) -> str:
    assert design.clusters is not None and design.cluster_labels is not None
    return f"`{procedure.cluster}` {design.cluster_labels[design.clusters[row]]}"


def _draws(share: float, units: Units) -> Ints:
    """The share of each stratum, rounded down but not to nothing."""
    whole = np.floor(share * units.sizes * (1 + SHARE_ROUNDING)).astype(np.int64)  # 0.29 * 100 is just below 29
    return np.clip(whole, 1, None).clip(max=units.sizes)


def _exact(procedure: Procedure, scheme: resample.Exact) -> Scheme:
    digits = scheme.log10_limit
    if digits < 15 and scheme.limit <= MAX_REPLICATES:
        return scheme
    count = f"{scheme.limit:,}" if digits < 15 else f"about {10 ** (digits % 1):.1f}e{math.floor(digits)}"
    raise GlmstabError(
        f"{scheme.units.total:,} {scheme.units.noun} have {count} distinct resamples, and `B=exact` stops at "
        f"{MAX_REPLICATES:,}.",
        procedure.span_of("B"),
        "Give a number of replicates, such as `B=2000`.",
    )


def _replay(procedure: Procedure, rng: forms.RRandom, units: Units, seed: int) -> resample.Replay:
    if units.total > resample.MAX_R_UNITS:
        raise GlmstabError(
            f"`rng=R` draws from at most {resample.MAX_R_UNITS:,} {units.noun}, and there are {units.total:,}.",
            procedure.span_of("rng"),
            "Remove `rng`.",
        )
    return resample.Replay(seed, rng.sample == "rounding")


def _split(procedure: Procedure, design: Design, units: Units, seed: int) -> Scheme:
    form, span = procedure.resample, procedure.span_of("resample")
    if isinstance(form, forms.Subsample):
        draws = _draws(form.size, units)
        if procedure.rng:
            return resample.RSubsample(units, seed, draws, replay=_replay(procedure, procedure.rng, units, seed))
        return resample.Subsample(units, seed, draws)
    if isinstance(form, forms.CrossValidation):
        if form.folds > units.total:
            raise GlmstabError(
                f"{units.total:,} {units.noun} cannot fill {form.folds:,} folds.",
                span,
                f"`cv(folds={units.total})` leaves out one at a time.",
            )
        return resample.Folds(units, seed, form.folds)
    if (units.sizes == 1).any():
        assert design.strata_labels is not None
        raise GlmstabError(
            f"`{procedure.strata}` {design.strata_labels[int(np.argmax(units.sizes == 1))]} holds just one of the "
            f"{units.noun}, so it cannot be halved.",
            procedure.span_of("strata"),
            "Merge that stratum with another, or use `resample=subsample`.",
        )
    return resample.Pairs(units, seed)


def _blocks(procedure: Procedure, form: forms.Block, design: Design, units: Units, seed: int) -> Scheme:
    order: Ints
    if design.order is None:  # as the rows stand; a cluster stands where its first row does
        order = np.unique(units.cell_of_row, return_index=True)[1][units.cell_of_row]
    elif (row := _first_split_row(units, design.order)) is None:
        order = design.order
    else:
        raise GlmstabError(
            f"Blocks are runs of whole clusters, but {_cluster_of(procedure, design, row)} has more than one value of "
            f"`{form.order}`.",
            procedure.span_of("cluster"),
            f"If each `{procedure.cluster}` is a series of its own, write `strata={procedure.cluster}`. To move all "
            "the rows of a period together, remove `cluster`.",
        )
    stratum = units.stratum_of_cell[units.cell_of_row]
    periods = Units(
        design.population, np.unique(stratum * (order.max() + 1) + order, return_inverse=True)[1], design.strata
    )
    shortest = int(periods.sizes[periods.sizes > 0].min())
    if form.length > shortest or form.length >= periods.sizes.max():
        series = "the series" if design.strata is None else "the shortest stratum"
        raise GlmstabError(
            f"A block of {form.length:,} cannot move within {series}, whose length is {shortest:,}.",
            procedure.span_of("length"),
            "Use shorter blocks. Rows that share a value of `order` count as one.",
        )
    return resample.Blocks(units, seed, periods, form.length)
