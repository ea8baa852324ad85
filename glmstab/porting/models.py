"""The calls that make or change a formula, a fit, an analysis or the random numbers."""

import re
from collections.abc import Callable
from dataclasses import replace

from glmstab.design.expr.values import column_names
from glmstab.errors import GlmstabError
from glmstab.language.script import TooLarge
from glmstab.language.syntax import Call, Name
from glmstab.porting import formulas
from glmstab.porting.arguments import Arguments, matched, unknown
from glmstab.porting.fitters import bounds_note
from glmstab.porting.formulas import ALL_COLUMNS
from glmstab.porting.readers import FITTERS, SEARCHES, seeded
from glmstab.porting.state import State
from glmstab.porting.values import NULL, Analysis, Fit, Given, Opaque, RFormula, Value, Vector
from glmstab.r_words import RFunction

_COST_OF_A_CALL = 300  # in nodes, of translating it
_BEFORE_REJECTION = re.compile(r"[12]\.|3\.[0-5]")  # the versions of R that sampled by rounding
_OTHER_GENERATORS = (
    "L'Ecuyer-CMRG",
    "Wichmann-Hill",
    "Marsaglia-Multicarry",
    "Super-Duper",
    "Knuth-TAOCP",
    "Knuth-TAOCP-2002",
)
_CONTRASTS = "The script sets other contrasts. For the same columns, write the factors as in `C(x, sum)`."


def of_the_table(state: State, function: RFunction, call: Call, given: list[Given]) -> Value:
    """Where an `if` leaves an argument one of several values, each makes its own analysis."""
    for place, each in enumerate(given):
        if isinstance(each.value, Opaque) and each.value.alternatives:
            calls = ([*given[:place], each._replace(value=one), *given[place + 1 :]] for one in each.value.alternatives)
            return Opaque(call, alternatives=tuple(of_the_table(state, function, call, own) for own in calls))
    state.spend(_COST_OF_A_CALL + len(given))
    searches = function.reader in SEARCHES
    try:
        arguments = Arguments(function, call, matched(function.defaults, given))
        fit = (SEARCHES | FITTERS)[function.reader](arguments, state)
        fit = replace(fit, notes=(*fit.notes, *arguments.finish(), *[_CONTRASTS] * (state.contrasts and searches)))
        state.spend_on(fit.response, fit.right)
        state.spend(sum(map(len, fit.options)))
        fit = fit.adding(note=bounds_note(state, fit.response, fit.whole_right))
        analysis = Analysis(function, call, seeded(fit, function, state) if searches else fit)
    except TooLarge:
        raise
    except GlmstabError as error:
        analysis = Analysis(function, call, error)
    state.drawn |= function.draws
    (state.analyses if searches else state.fits).append(analysis)
    if searches:
        return analysis
    return analysis.fit if isinstance(analysis.fit, Fit) else Opaque(call, analysis.fit)


def _as_formula(state: State, call: Call, given: list[Given]) -> Value:
    first = given[0]
    if isinstance(first.value, Opaque) and first.value.alternatives:
        ways = first.value.alternatives
        each = (one if isinstance(one, Opaque) else state.formula(first._replace(value=one)) for one in ways)
        return replace(first.value, alternatives=tuple(each))
    return state.formula(first)


def _reformulated(state: State, call: Call, given: list[Given]) -> Value | None:
    parts = matched(("termlabels", "response"), given)
    texts = {name: each.value.texts if isinstance(each.value, Vector) else None for name, each in parts.items()}
    if texts.keys() - {"termlabels", "response"} or None in texts.values() or "termlabels" not in texts:
        return None
    text = "~".join("+".join(texts.get(name) or ()) for name in ("response", "termlabels"))
    return state.formula(Given(None, call, Vector((text,))))


def _updated(state: State, call: Call, given: list[Given]) -> Value:
    parts = matched(("object", "formula.", "..."), given)
    if (old := parts.pop("object", None) or parts.pop("old", None)) is None:
        raise GlmstabError("`update` needs a model.", call.span)
    formula = state.formula(old)
    if change := parts.pop("formula.", None) or parts.pop("new", None):
        new = state.formula(change)
        response = formula.response and new.response and formulas.updated(formula.response, new.response)
        response, right = response or new.response or formula.response, formula.right
        # A fit's `.` was expanded beside its old response.
        gone = column_names(formula.response).keys() - column_names(response).keys()
        right = formulas.substituted(right, ALL_COLUMNS, formulas.plus(ALL_COLUMNS, map(Name, sorted(gone)), "-"))
        frames = (*formula.frames, *new.frames)[-2:]
        formula = RFormula(response, formulas.updated(right, new.right), frames, formula.data)
        state.spend_on(formula.response, formula.right)
    if not isinstance(old.value, Fit) or call.function == "update.formula":
        return formula
    if old.value.function is None:
        raise unknown(old, "a fitted model")
    kept = dict(old.value.given)
    if data := state.at_present(kept.get("data")):
        kept["data"] = data
    arguments = kept | parts | {"formula": Given("formula", call, formula)}
    return of_the_table(state, old.value.function, call, [each._replace(name=name) for name, each in arguments.items()])


def _options(state: State, call: Call, given: list[Given]) -> Value:
    for each in (each for each in given if each.name == "contrasts"):
        state.contrasts = each.value != Vector(("contr.treatment", "contr.poly"))
    return NULL


def _attach(state: State, call: Call, given: list[Given]) -> Value:
    state.attached = given[0].value if isinstance(given[0].value, Opaque) and call.function == "attach" else None
    return NULL


def _seed(state: State, call: Call, given: list[Given]) -> Value:
    first, *_ = constants = [each.value.one if isinstance(each.value, Vector) else None for each in given]
    if call.function == "RNGversion":
        state.rounding = bool(_BEFORE_REJECTION.match(str(first)))
    elif "Rounding" in constants or "Rejection" in constants:
        state.rounding = "Rounding" in constants
    if call.function != "RNGversion" and (kinds := {*constants} & {"default", "Mersenne-Twister", *_OTHER_GENERATORS}):
        state.other_generator = not kinds.isdisjoint(_OTHER_GENERATORS)
    if call.function == "set.seed":
        state.seed, state.drawn = int(first) if isinstance(first, float) and 0 <= first < 2**31 else None, False
    return NULL


# Each has at least one argument, and gives None for what it cannot know.
FUNCTIONS: dict[str, Callable[[State, Call, list[Given]], Value | None]] = {
    **dict.fromkeys(("formula", "as.formula", "terms"), _as_formula),
    "reformulate": _reformulated,
    **dict.fromkeys(("update", "update.formula"), _updated),
    "options": _options,
    **dict.fromkeys(("attach", "detach"), _attach),
    **dict.fromkeys(("set.seed", "RNGkind", "RNGversion"), _seed),
}
