"""rms's `fastbw`, `validate` and `calibrate`, and mfp."""

from dataclasses import replace

from glmstab.language.syntax import Call, Name, Node, rewritten
from glmstab.porting import formulas
from glmstab.porting.arguments import Arguments
from glmstab.porting.fitters import column_option, fit, fit_given
from glmstab.porting.state import State
from glmstab.porting.stepwise import keep, penalty
from glmstab.porting.values import Fit

_SMOOTH = "`calibration()` gives its own smooth curve of risk, whatever groups or smoother `calibrate` is given."


def fastbw(arguments: Arguments, state: State) -> Fit:
    """It knows no hierarchy."""
    model, level = fit_given(arguments.need("fit")), arguments.written("sls")
    criterion = penalty(arguments, "k.aic", model) if "k.aic" in arguments.function.defaults else "aic"
    search = "fastbw(type=individual)" if arguments.choice("type") == "individual" else "fastbw"
    if arguments.choice("rule") == "p":
        arguments.take("aics")
        criterion = f"alpha={level}"
    if arguments.take("force"):
        raise arguments.refusal("force", "Remove it, and give the terms' names to the procedure's `keep=`.")
    return model.adding(search, criterion, "hierarchy=none")


def validate(arguments: Arguments, state: State) -> Fit:
    if arguments.flag("bw"):
        model = fastbw(arguments, state)
    else:
        model = fit_given(arguments.need("fit")).adding("fixed")
        arguments.take("rule", "type", "sls", "aics", "force")
    count, method = arguments.written("B"), arguments.choice("method")
    model = model.adding(
        *arguments.function.implies,
        f"B={count}",
        f"resample=cv(folds={count})" if method == "crossvalidation" else None,
        column_option("strata", arguments.take("group")),
        column_option("cluster", arguments.take("cluster")),
        note='Ask the result for `performance(".632")`.' if method == ".632" else None,
    )
    if arguments.function.name == "calibrate":
        model = model.adding(note=_SMOOTH * bool(arguments.take("cmethod", "m", "cuts", "smoother", "pred", "predy")))
    timed = "u" in arguments.function.defaults and arguments.take("u")
    return model.adding(f"horizon={arguments.written('u')}" if timed else None)


def mfp(arguments: Arguments, state: State) -> Fit:
    model, kept = fit(arguments, state), set(arguments.texts("keep"))

    def unscaled(node: Node) -> Node | None:
        """Scaling changes no power."""
        if isinstance(node, Call) and node.function == "fp":
            return replace(node, arguments=tuple(each for each in node.arguments if each.name != "scale"))
        return None

    right = rewritten(model.right, unscaled)
    curves = (term for _, term in formulas.summands(right) if isinstance(term, Call) and term.function == "fp")
    terms: dict[Node, Node] = {each.value: term for term in curves for each in term.arguments[:1]}
    search = f"mfp(select={arguments.written('select')}, alpha={arguments.written('alpha')})"
    keeping = keep(formulas.total(terms.get(Name(name), formulas.term_named(name)) for name in sorted(kept)))
    note = "R's `mfp` tests a factor's columns one by one, and glmstab tests the factor whole."
    return replace(model, right=right).adding(search, keeping, note=note * (arguments.number("select") < 1))
