"""What `print` and a notebook show of one selected model."""

import numpy as np

from glmstab.design import Design
from glmstab.document import Block, Code, Document, Facts, Footnote, Notes, Table, format_numbers
from glmstab.learners.learner import Fitted
from glmstab.procedure import Procedure
from glmstab.report import facts, notes
from glmstab.report.wording import abridged, counted, listed
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.nomogram import shown

_MOST_COEFFICIENTS = 30


def of_selection(procedure: Procedure, design: Design, fitted: Fitted, origin: str) -> Document:
    fits = fitted.fits
    items = {
        "Model": origin,
        "Data": facts.data(design),
        "Family": facts.family(procedure, design, fitted),
        "Procedure": facts.rule(procedure, design, fitted),
        "Failed": fits.failure[0],
    }
    if fits.usable[0] and fits.selected is not None:
        items["Falls back" if fits.failure[0] else "Selected"] = facts.formula(design, fits.selected[0])
        items["Powers"] = facts.powers(design, fitted)
        items["Fit"] = _fit(design, fitted)
    blocks: list[Block] = [
        Code("Call", abridged(str(procedure) if origin else _without_default_b(procedure))),
        Facts(tuple((name, said) for name, said in items.items() if said)),
    ]
    if not fits.usable[0]:
        return Document(tuple(blocks))
    table = _coefficients(design, fitted)
    blocks += [table] if table else []
    blocks += [_thresholds(design, fitted)] if design.kind.levels else []
    if said := tuple(notes.on_fit(procedure, design, fitted)):
        blocks.append(Notes("Notes", said))
    if table and "p" in table.header and (caveat := _about_errors(procedure, design, fitted)):
        blocks.append(Footnote(caveat))
    return Document(tuple(blocks))


def _about_errors(procedure: Procedure, design: Design, fitted: Fitted) -> str:
    said = []
    if fitted.jackknifed:
        said.append(f"are from the jackknife over {'rows' if design.clusters is None else 'clusters'}")
    if design.datasets > 1:
        said.append(f"are pooled over {design.datasets} imputations")
    if procedure.searching.selects or procedure.screen:
        said.append("ignore the selection, so they flatter")
    return f"Standard errors and p-values {', and '.join(said)}." if said else ""


def held_at(covariates: Covariates) -> str:
    """Where the columns that interact with others are held."""
    values = {name: covariates.typical[name] for group in covariates.groups if len(group) > 1 for name in group}
    said = [f"{name} = {shown(value)}" for name, value in values.items()]
    return f"Columns that interact are held at {listed(said, 8)}." * bool(said)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else "NA" if p != p else f"{p:.3f}"


def _without_default_b(procedure: Procedure) -> str:
    """One selection runs no replicates, so their number is shown only if the user gave it."""
    if procedure.states("B"):
        return str(procedure)
    before, _, after = str(procedure).rpartition(f", B={procedure.B}")
    return before + after


def auxiliary(design: Design, fitted: Fitted) -> dict[str, float]:
    kind = design.kind
    return dict(zip(kind.auxiliary_names, kind.reported_auxiliary(fitted.fits.predictor).tolist(), strict=False))


def _thresholds(design: Design, fitted: Fitted) -> Table:
    rows = tuple((name, *format_numbers([value])) for name, value in auxiliary(design, fitted).items())
    remark = f"... and {len(rows) - _MOST_COEFFICIENTS:,} more; see auxiliary." * (len(rows) > _MOST_COEFFICIENTS)
    return Table("Thresholds", ("", "Estimate"), rows[:_MOST_COEFFICIENTS], remark=remark)


def _fit(design: Design, fitted: Fitted) -> str:
    figures = {
        "deviance": fitted.deviance,
        "rank": fitted.rank,
        "AIC": fitted.aic,
        **({} if design.kind.levels else auxiliary(design, fitted)),
        "lambda": fitted.penalty,
        "shrinkage": fitted.shrinkage,
    }
    return "; ".join(f"{name} {value:.6g}" for name, value in figures.items() if value is not None and value == value)


def _coefficients(design: Design, fitted: Fitted) -> Table | None:
    estimates, errors = fitted.fits.estimates, fitted.standard_errors
    if estimates is None or fitted.columns is None or not fitted.columns.any():
        return None
    columns = np.flatnonzero(fitted.columns)
    first = columns[:_MOST_COEFFICIENTS]
    tested = errors is not None and bool(np.isfinite(errors[columns]).any())
    rows = []
    for column in first:
        label, value, p = (
            design.terms.column_labels[column],
            estimates.coefficients[0, column],
            estimates.p_values[0, column],
        )
        if tested and errors is not None:
            rows.append((label, *format_numbers([value, errors[column]]), p_value(p)))
        else:
            rows.append((label, *format_numbers([value])))
    left = len(columns) - len(first)
    remark = f"... and {counted(left, 'more coefficient')}; see coefficients." * (left > 0)
    return Table("Coefficients", ("", "Estimate", *("SE", "p") * tested), tuple(rows), remark=remark)
