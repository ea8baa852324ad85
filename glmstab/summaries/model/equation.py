"""A selected model as an equation that needs nothing else."""

from collections.abc import Iterator

import numpy as np

from glmstab.arrays import Floats
from glmstab.design import Design
from glmstab.design.expr.evaluate import evaluate_rows
from glmstab.design.expr.symbolic import Basis, Writer
from glmstab.design.imputation.written import ExpectingWriter
from glmstab.design.variables import Variable
from glmstab.errors import GlmstabError
from glmstab.learners.selected import SelectedModel
from glmstab.models import Predictor
from glmstab.notation import Answer, Equation, Expression, Sum, Symbol, product
from glmstab.terms import Coding


def equation(model: SelectedModel, predictor: Predictor) -> Equation:
    design, coefficients = model.batch.design, model.estimates.scoring[0]
    if design.preparation is not None:
        raise GlmstabError("What `prepare=` does is hidden in its code, so the model cannot be written out.")
    terms, chosen = design.terms, np.flatnonzero(model.selected)
    scope, imputation = model.batch.learned.taught(design.source, chosen), design.recipe.imputation
    writer = (
        ExpectingWriter(scope, imputation.expected(scope))
        if imputation and len(chosen)
        else Writer(scope, design.recipe.impute)
    )
    parts: list[Expression] = [float(coefficients[: terms.intercept].sum() - predictor.reference)]
    with np.errstate(all="ignore"):
        for term in chosen:
            parts += _term(writer, design, terms.codings[term], coefficients[terms.owner == term])
        writer.imputing = False
        parts += map(writer.number, design.recipe.offsets)
        eta = Sum(
            Symbol("eta"), tuple(part for part in parts if part != 0) or (0.0,), tuple(dict.fromkeys(writer.needs))
        )
        before, writer.statements = writer.statements, []
        after, answers = predictor.written(eta.symbol, _strata(writer, design))
    answers = {"link": Answer(design.kind.linear_predictor_is, eta.symbol), **answers}
    return Equation((*before, eta, *writer.statements, *after), answers, design.kind.horizon)


def _term(writer: Writer, design: Design, codings: tuple[Coding, ...], coefficients: Floats) -> Iterator[Expression]:
    """A factor's contrasts become an effect per level, and the first spline's columns become one curve."""
    table = coefficients.reshape([coding.width for coding in codings], order="F")
    columns: list[list[Expression]] = []
    curve: tuple[int, Basis] | None = None
    for axis, coding in enumerate(codings):
        variable = design.recipe.variables[coding.variable]
        matrix = coding.matrix() if variable.part is None else variable.part.weights[:, None]
        table = np.moveaxis(np.tensordot(matrix, table, (1, axis)), 0, axis)
        if variable.levels:
            columns.append(_indicators(writer, variable))
        elif not isinstance(found := writer.write(variable.node), Basis):
            columns.append(found if isinstance(found, list) else [writer.as_number(found)])
        elif curve is None:
            curve = axis, found
        else:
            columns.append([writer.curve(coding.variable, found, unit) for unit in np.eye(table.shape[axis])])
    table = table if curve is None else np.moveaxis(table, curve[0], -1)
    for cell in np.ndindex(*map(len, columns)):
        if table[cell].any():
            first = (
                float(table[cell]) if curve is None else writer.curve(codings[curve[0]].variable, curve[1], table[cell])
            )
            yield product(first, *(own[place] for own, place in zip(columns, cell, strict=True)))


def _indicators(writer: Writer, variable: Variable) -> list[Expression]:
    found = writer.levels(variable.node)
    conditions = dict(zip(found.value.levels, found.conditions, strict=True))
    return [conditions.get(level, 0.0) for level in variable.levels]


def _strata(writer: Writer, design: Design) -> dict[str, Expression]:
    """The condition for each stratum, from a row that is in it."""
    if (call := design.recipe.response.stratum) is None:
        return {}
    scope, conditions = writer.scope, []
    rows = np.unique(design.y["stratum"], return_index=True)[1]
    for argument in call.arguments:  # type: ignore[attr-defined]
        levels, value = writer.levels(argument.value), evaluate_rows(scope, argument.value).with_labels()
        by_label = dict(zip(levels.value.levels, levels.conditions, strict=True))
        conditions.append([by_label[value.levels[int(code)]] for code in value.data[0, rows]])
    labels = evaluate_rows(scope, call).levels
    return {label: product(*own) for label, *own in zip(labels, *conditions, strict=True)}
