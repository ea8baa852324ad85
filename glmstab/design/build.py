"""From a formula and data to a Design."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Ints, Responses
from glmstab.design.checks import refuse_cluster_factor, spelling_notes
from glmstab.design.coding import code_terms
from glmstab.design.columns import design_matrix
from glmstab.design.design import Design
from glmstab.design.expr.calls import without_synonyms
from glmstab.design.expr.evaluate import RESERVED
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source, as_frame
from glmstab.design.expr.values import Value
from glmstab.design.flexible import flexible_terms
from glmstab.design.identifiers import refuse_names
from glmstab.design.inference import ModelOptions, check_horizon, describe_response
from glmstab.design.nesting import nests
from glmstab.design.prepare import Preparation, refuse_leak
from glmstab.design.presence import Presence, levels_drawn
from glmstab.design.reading import Reader, Reading
from glmstab.design.recipe import Recipe, total_offset
from glmstab.design.response import Response
from glmstab.design.rows import Rows, after_dropping, read_groups
from glmstab.design.splitting import split_terms
from glmstab.design.subset import rows_meeting
from glmstab.design.variables import Variable
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Call, Formula, Name, Node, walk
from glmstab.terms import Terms


def build_design(
    formula: Formula,
    data: Any,
    model: ModelOptions | None = None,
    *,
    weights: str | None = None,
    freq: str | None = None,
    cluster: str | None = None,
    strata: str | None = None,
    order: str | None = None,
    subset: Node | None = None,
    impute: bool = False,
    prepare: Any = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    hierarchy: str = "none",
    nested: bool = True,
    split: bool = False,
    only: Ints | None = None,
    ids: tuple[str, ...] | None = None,
    admit: Callable[[Terms, int], None] | None = None,
) -> Design:
    """`only` limits the analysis to those rows' positions.

    Unless `nested` is false, a `hierarchy` makes a line part of its spline.

    `ids` are given for data that have been analysed before: `.` leaves out these, and no column is refused for what it
    looks like. `admit` gets the terms and the number of rows before the matrix is built, and may refuse them.
    """
    model, given = model or ModelOptions(), as_frame(data)
    spans = model.spans
    if not len(given):
        raise GlmstabError("The data have no rows.")
    options = {"weights": weights, "freq": freq, "cluster": cluster, "strata": strata, "order": order}
    named = {option: Name(name, span=spans.get(option)) for option, name in options.items() if name is not None}
    rows = Rows(Source(given.reset_index(drop=True), given.index), np.arange(len(given)))
    for node in named.values():
        rows.source.series(node)
    functions = _checked(functions)
    formula = without_synonyms(formula, functions)
    reader = Reader(formula, rows, named, functions, impute, {})
    reader.ids, reader.wary = reader.find_ids() if ids is None else ids, ids is None
    if subset is not None:  # only now, since row numbers are known by their being consecutive
        rows.keep(np.flatnonzero(rows_meeting(subset, given, functions)))
    eligible = len(rows.positions)

    def read_response(stratum: Call | None = None) -> tuple[Response, Responses, Floats | None]:
        scope, value = reader.response()
        _require_complete(scope, [value])
        response = describe_response(scope, formula.response, value, stratum, model)
        y, trials = response.read(scope, value, reader.weights("weights").data[0])
        return response, y[0].copy(), trials

    gaps, preparation = reader.outcome_gaps(), None
    if prepare is not None:
        preparation = Preparation.of(
            prepare, rows.source, reader.predictor_columns(), reader.fixed_columns(), reader.reserved_columns()
        )
        rows.drop(gaps)
        gaps = {}

    def source() -> Source:
        if preparation is None:
            return rows.source
        response, y, _ = read_response()
        transform = preparation.learn(rows.source.frame, reader.population()[0], response.kind.target(y))
        prepared = transform(rows.source.frame)
        refuse_leak(transform, rows.source.frame, prepared)
        return Source(prepared, rows.source.row_labels)

    reading = reader.settle(source, gaps)
    if only is not None and rows.drop({"incomplete for another procedure": ~np.isin(rows.positions, only)}):
        reader.forget(reading.scope)
        reading = reader.read(source())
    _require_complete(reading.scope, reading.values)
    for value in reading.strata:
        if value.learned:
            raise value.error(
                "is learned from the data, so each resample would have other strata.", "Make it a column."
            )
        assert value.node is not None
        del reader.known[value.node]  # some of its levels may have left with their rows
    lost = partial(after_dropping, eligible - len(rows.positions), len(rows.positions), rows.reasons)
    with lost():
        response, y, trials = read_response(reading.expansion.stratum)
    if (
        model.family is None
        and trials is None
        and response.kind.response in ("numbers", "events")
        and reading.expansion.offsets
    ):
        raise GlmstabError(
            "An offset is on the scale of the link, so the family must be named.",
            next(iter(reading.expansion.offsets.values())).span,
            "Add `poisson` for counts or events over an exposure, or else `binomial`, `gaussian` or another.",
        )
    prior = reader.weights("weights").data[0] * (1 if trials is None else trials)
    if not prior.any():
        raise GlmstabError("Every analysed row has the weight 0.", spans.get("weights") or formula.response.span)
    check_horizon(response, y, prior, spans.get("horizon"))
    clusters, cluster_labels = read_groups(rows.source, named.get("cluster"), "cluster")
    strata_codes, strata_labels = read_groups(rows.source, named.get("strata"), "strata")
    if clusters is not None:
        refuse_cluster_factor(reading.variables, clusters)

    if reader.wary:
        refuse_names({k: value for k, value in reading.variables.items() if k in (reading.expansion.dotted or ())})
    with lost():
        recipe = _recipe(reader, reading, response, hierarchy, nested, split)
        if admit is not None:
            admit(recipe.terms, len(y))
    values = recipe.conformed(reading.scope, recipe.variables, lambda label, _: reading.variables[label])
    varying = {label for label, variable in recipe.variables.items() if variable.learned or preparation is not None}
    offset, dotted = total_offset(reading.offsets), reading.expansion.dotted
    return Design(
        frame=rows.source.frame,
        index=rows.source.row_labels,
        positions=rows.positions,
        terms=recipe.terms,
        X=design_matrix(recipe.terms, values, rows.source, learns=bool(varying)),
        y=y,
        offset=None if offset is None else offset[0],
        weights=prior,
        trials=trials,
        population=reader.population()[0],
        family_inferred=model.family is None,
        clusters=clusters,
        cluster_labels=cluster_labels,
        strata=strata_codes,
        strata_labels=strata_labels,
        order=read_groups(rows.source, named.get("order"), "order")[0],
        outside=len(given) - eligible,
        dropped=eligible - len(y),
        dropped_by=dict(rows.reasons.most_common()),
        imputed=reading.scope.imputed,
        notes=(
            *rows.notes,
            *spelling_notes(reading.variables),
        ),
        ids=reader.ids,
        recipe=recipe,
        preparation=preparation,
        dot_columns=None if dotted is None else tuple(reading.expansion.columns),
        presence=Presence.of(recipe.terms, {k: value for k, value in values.items() if k not in varying}, prior),
        learned_levels={k: levels_drawn(values[k], prior[None] > 0)[0] for k in varying if values[k].labelled},
    )


def _checked(functions: Any) -> Mapping[str, Callable[..., Any]]:
    if functions is None:
        return {}
    if not isinstance(functions, Mapping) or not all(isinstance(k, str) and callable(f) for k, f in functions.items()):
        raise GlmstabError(
            "`functions=` must map names to functions.", fix='For example `functions={"tanh": np.tanh}`.'
        )
    if taken := functions.keys() & RESERVED:
        raise GlmstabError(f"`functions=` cannot replace `{min(taken)}`, which has R's meaning.", fix="Rename yours.")
    return dict(functions)


def _require_complete(scope: Scope, values: list[Value]) -> None:
    for value in values:
        if not np.isfinite(value.data).all():
            scope.refuse_infinite(value)
            cuts = value.node and any(isinstance(part, Call) and part.function == "cut" for part in walk(value.node))
            where = scope.source.first_row(value.missing()[0])
            raise value.error(
                f"has no value in {where} once it is learned from the analysed rows.",
                "Add `include.lowest=TRUE`." if cuts else None,
            )


def _recipe(reader: Reader, reading: Reading, response: Response, hierarchy: str, nested: bool, split: bool) -> Recipe:
    expansion, source = reading.expansion, reader.rows.source
    variables = {label: Variable.of(expansion.variables[label], value) for label, value in reading.variables.items()}
    intercept, absorbed = expansion.intercept, response.kind.absorbs_intercept
    lines = nests(reading.terms, variables, hierarchy, reader.functions) if nested and (intercept or absorbed) else {}
    terms = code_terms(reading.terms, variables, intercept, absorbed, hierarchy == "strong", len(source), lines)
    terms = replace(terms, flexible=tuple(flexible_terms(reading.scope, reading.terms, variables)))
    if split:
        terms, variables = split_terms(terms, variables)
    return Recipe(
        terms,
        variables,
        response,
        tuple(expansion.offsets.values()),
        any(value.learned for value in reading.offsets),
        reader.named.get("weights"),
        reader.named.get("freq"),
        reader.impute,
        reader.functions,
        source.described() | reading.scope.source.described(),
        reader.known,
    )
