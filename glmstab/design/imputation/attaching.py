"""Giving a design its imputation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from glmstab.design.design import Design
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import column_names
from glmstab.design.imputation.columns import MOST_COLUMNS, Column, bounds_of, columns_of
from glmstab.design.imputation.copies import Copies
from glmstab.design.imputation.plan import ByChainedEquations, Elsewhere, Imputation
from glmstab.errors import GlmstabError


def by_chained_equations(design: Design, m: int, sweeps: int) -> Design:
    """From one that was built with the median in its gaps."""
    columns, stratum = _predictors(design), design.recipe.response.stratum
    strata = columns_of(design.source, filter(None, [stratum]), design.recipe.functions)
    fixed = tuple(each for each in strata if each.name not in {column.name for column in columns})
    gaps = _gaps(design, columns)
    return _with(design, ByChainedEquations(columns, m if gaps else 1, sweeps, fixed), gaps)


def from_copies(
    copies: Copies, first: Design, named: tuple[str, ...], build: Callable[[pd.DataFrame], Design]
) -> Design:
    """From the design of the `first` copy, and a function that builds one with gaps. Options have `named` columns."""
    copies, recipe = copies.only(first.positions), first.recipe
    in_every_model = (name for node in recipe.in_every_model for name in column_names(node))
    copies.refuse_gaps([*named, *in_every_model], "only the predictors and the outcome may")
    frame, outcome = copies.frame(0), [name for name in column_names(recipe.response.node) if name in first.frame]
    gaps = {name: copies.gaps(name) for name in (*(each.name for each in _predictors(first)), *outcome)}
    for name in (name for name, own in gaps.items() if own.all()):
        raise GlmstabError(
            f"`{name}` differs between the imputed copies in every row.", fix="Are their rows in one order?"
        )
    blank = {name: frame[name].where(~own).array for name, own in gaps.items() if own.any() and name not in outcome}
    design = build(frame.assign(**blank))
    kept = {name: getattr(first, name) for name in ("positions", "outside", "dropped", "dropped_by", "notes")}
    design, whole = replace(design, **kept), Source(copies.whole, copies.whole.index, design.recipe.schema)
    columns, y, unscored = _predictors(design), None, np.any([gaps[name] for name in outcome], axis=0)
    cells = {column: column.read(whole)[copies.rows] for column in columns if column.name in blank}
    for column in (column for column, own in cells.items() if np.isnan(own).any()):
        raise GlmstabError(
            f"`{column.name}` has an imputed value that is infinite, or a level that no row was seen with."
        )
    if unscored.any():
        if design.kind.response == "times" or design.trials is not None or recipe.response.learned:
            copies.refuse_gaps(outcome, "an outcome of this kind cannot be imputed")
        read = (
            first.learn(first.population[None]).apply(copies.frame(each), response=True)
            for each in range(len(copies.rows))
        )
        y = np.array([each.y for each in read])
    counts = {name: int(own.sum()) for name, own in gaps.items() if own.any()}
    values = {column.name: column.fill(own) for column, own in cells.items()}
    imputation = Elsewhere(columns, len(copies.rows) if counts else 1, values, y, design.weights, copies)
    return _with(replace(design, weights=design.weights * ~unscored), imputation, counts)


def _predictors(design: Design) -> tuple[Column, ...]:
    if design.preparation is not None:
        fix = "Compute its columns beforehand, or impute inside the step."
        raise GlmstabError("`prepare=` gives one data set, and multiple imputation needs several.", fix=fix)
    nodes = (variable.node for variable in design.recipe.variables.values())
    columns = columns_of(design.source, nodes, design.recipe.functions)
    if (width := bounds_of(columns)[-1]) > MOST_COLUMNS:
        message = f"Imputation takes {MOST_COLUMNS} predictors, with each level counted, and the formula has {width:,}."
        raise GlmstabError(message, fix="Use fewer, or `impute=median`.")
    return columns


def _gaps(design: Design, columns: tuple[Column, ...]) -> dict[str, int]:
    counts = {column.name: int(np.isnan(column.read(design.source)).sum()) for column in columns}
    return {name: count for name, count in counts.items() if count}


def _with(design: Design, imputation: Imputation, gaps: dict[str, int]) -> Design:
    design = replace(design, recipe=replace(design.recipe, imputation=imputation), imputed=gaps)
    if not design.learns:
        return design
    learned = design.learn(design.population[None])
    if learned.failure[0]:
        raise GlmstabError(f"With its gaps filled in, {learned.failure[0]}.")
    return replace(design, X=learned.X[0])
