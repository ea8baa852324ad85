"""The form in which each variable entered: not at all, as a line, or as one curve or another."""

from collections import defaultdict

import numpy as np
import pandas as pd

from glmstab import powers
from glmstab.arrays import Bools, Floats, Ints
from glmstab.design import Design
from glmstab.design.expr.values import column_names
from glmstab.design.flexible import fp_calls
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Name
from glmstab.learners.learner import FORM, Fits
from glmstab.summaries.tally import Tally


def powers_of(design: Design, fits: Fits) -> dict[str, tuple[float, ...]]:
    assert fits.selected is not None
    names = list(design.terms.labels)
    forms = fits.by_term.get(FORM, np.full(fits.selected.shape, powers.LINEAR))[0]
    for term in (own.term for own in design.terms.flexible):
        call = fp_calls(design.recipe.variables[names[term]].node)[0]
        variable = deparse(next(each.value for each in call.arguments if each.name in (None, "x")))
        names[term] = names[term] if variable in names else variable
    return {
        name: powers.FORMS[int(form)] if chosen else ()
        for name, form, chosen in zip(names, forms, fits.selected[0], strict=True)
    }


def forms_table(run: Run, tally: Tally) -> pd.DataFrame:
    """A variable's form is made of the main effects that use it alone."""
    design, fits, tables = run.design, run.original.fits, {}
    stored, original = run.replicates.by_term.get(FORM), fits.by_term.get(FORM)
    for variable, terms in _main_effects(design).items():
        states = _states(tally.columns(terms), None if stored is None else stored[:, terms].toarray())
        assert tally.original is not None
        own = _states(tally.original[None, terms], None if original is None else original[:, terms])
        # No term and the line are always listed, although no replicate may have chosen them.
        usual = np.vstack([0 * own, (1 + powers.LINEAR) * np.eye(len(terms), dtype=np.intp)])
        distinct, codes = np.unique(np.vstack([usual, own, states]), axis=0, return_inverse=True)
        labels = [_label(design, terms, each) for each in distinct]
        codes, names = pd.factorize(np.array(labels, object)[codes.ravel()])
        chosen = np.where(tally.failed, -1, codes[len(usual) + 1 :])
        frequency, error = tally.share_of_codes(chosen, len(names))
        count = np.bincount(chosen + 1, tally.counted, len(names) + 1)[1:].astype(int)
        columns = {
            "count": count,
            "frequency": frequency,
            "mc_se": error,
            "original": names == names[codes[len(usual)]],
        }
        order = np.lexsort((-frequency, ~np.isin(names, ["out", "linear"]), names != "out"))
        tables[variable] = pd.DataFrame(columns, pd.Index(names, name="form")).iloc[order]
    if not tables:
        raise GlmstabError("No term is a function of one variable, so there are no forms to count.")
    return pd.concat(tables, names=["variable"])


def _main_effects(design: Design) -> dict[str, Ints]:
    found = defaultdict(list)
    for term, (label, *others) in enumerate(design.terms.variables):
        names = [name for name in column_names(design.recipe.variables[label].node) if name in design.recipe.schema]
        if not others and len(names) == 1:
            found[names[0]].append(term)
    return {name: np.array(terms) for name, terms in found.items()}


def _states(selected: Bools, forms: Floats | None) -> Ints:
    """0 for a term that is out, and otherwise 1 more than the place of its form."""
    return selected * (1 + (powers.LINEAR if forms is None else forms.astype(np.intp)))


def _label(design: Design, terms: Ints, states: Ints) -> str:
    within = {line for curve, line in design.terms.lines if curve in terms[states > 0]}
    flexible, labels = {own.term for own in design.terms.flexible}, []
    for term, state in zip(terms, states, strict=True):
        if state and term not in within:
            variable = design.recipe.variables[design.terms.codings[term][0].variable]
            plain = isinstance(variable.node, Name) and variable.part is None
            if term in flexible or (plain and not variable.levels):
                labels.append(powers.label(powers.FORMS[state - 1]))
            else:
                labels.append("in" if plain else design.terms.labels[term])
    return " + ".join(labels) or "out"
