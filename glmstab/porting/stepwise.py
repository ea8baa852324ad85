"""R's `step`, and the searches of bootStepAIC, abe and olsrr."""

from dataclasses import replace

from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Chain, Group, Node, functions_in
from glmstab.porting import formulas
from glmstab.porting.arguments import Arguments
from glmstab.porting.fitters import dot_note, fit_given
from glmstab.porting.formulas import ONE
from glmstab.porting.state import State
from glmstab.porting.values import Fit, Given, Listed, Opaque, Size, latest

_ABE_FAMILIES = ("gaussian", "binomial", "cox", "weibull", "exponential", "lognormal", "loglogistic")


def step(arguments: Arguments, state: State) -> Fit:
    model, scope = fit_given(arguments.need("object")), arguments.take("scope")
    direction, criterion, start = arguments.choice("direction"), penalty(arguments, "k", model), model.right
    if scope is None and "direction" not in arguments.given:
        direction = "backward"
    if arguments.number("steps") < float(arguments.function.defaults["steps"][0]):
        raise arguments.refusal("steps")
    model, lower, upper = _bounds(scope, _refitted(model, state), state)
    terms, largest = formulas.terms_alone(start), formulas.terms_alone(upper or start)
    adds = direction != "backward" and upper is not None and (largest != terms or direction == "both")
    if not adds and (direction == "forward" or terms == ONE):
        note = (
            f"R's `{arguments.function.name}` can make no move here, and returns the model as it is. "
            "To search, give it `scope = list(upper = <the largest formula>)`."
        )
        return model.adding("fixed", note=note)
    if adds and largest != terms:
        others = [part for part in formulas.summands(start) if not formulas.is_term(part[1]) and part != ("+", ONE)]
        model = replace(model, right=formulas.summed([*formulas.summands(largest), *others]))
        if direction == "both" or terms != formulas.terms_alone(lower or ONE):
            model = model.adding(f"start={deparse(terms, exact=True)}")
    return model.adding(direction if adds else "backward", criterion, keep(lower))


def _refitted(model: Fit, state: State) -> Fit:
    """`step` refits on the data as they are by now."""
    now = state.at_present(model.given.get("data"))
    if not (now and model.data and isinstance(now.value, Opaque)):
        return model
    prepared = latest(model.data.prepared, now.value.prepared)
    return replace(model, data=replace(model.data, prepared=prepared, heading=now.value.heading))


def _bounds(scope: Given | None, model: Fit, state: State) -> tuple[Fit, Node | None, Node | None]:
    """With the smallest and the largest model. R takes a fit for a list, which has neither."""
    if scope is None:
        return model, None, model.right
    if isinstance(scope.value, Listed | Fit):
        items = scope.value.items if isinstance(scope.value, Listed) else {}
        bounds = [Given(name, scope.node, items[name]) if name in items else None for name in ("lower", "upper")]
    else:
        bounds = [None, scope]
    stated = [state.formula(each) if each else None for each in bounds]
    lower, upper = (
        state.on_frame(formulas.updated(model.right, each.right), model.data) if each else None for each in stated
    )
    return model.adding(note=dot_note(stated[1], model.data) if stated[1] and model.data else None), lower, upper


def keep(terms: Node | None) -> str | None:
    terms = formulas.terms_alone(terms or ONE)
    return None if terms == ONE else f"keep={deparse(terms, exact=True)}"


def keep_named(labels: tuple[str, ...]) -> str | None:
    return keep(formulas.total(map(formulas.term_named, labels)))


def penalty(arguments: Arguments, name: str, model: Fit) -> str:
    given = arguments.take(name)
    if given is None or not isinstance(given.value, Size) or not given.value.logarithm:
        return "aic" if arguments.number(name) == 2 else f"k={arguments.written(name)}"
    counted = given.value.rows
    if isinstance(counted, Fit):
        if counted.family == model.family and counted.data and model.data and counted.data.rows == model.data.rows:
            return "bic"
    elif model.family != "cox" and model.data and counted == model.data.rows and "subset" not in model.given:
        return "bic"
    what = "events" if model.family == "cox" else "rows"
    message = f"This may not be the logarithm of the number of {what} that the model is fitted to, which `bic` takes."
    raise GlmstabError(message, given.node.span, "Write the number, as in `log(150)`, or else `log(nobs(fit))`.")


def bootstrapped_step(arguments: Arguments, state: State) -> Fit:
    """It sets its own seed, and leaves out the resamples that fail."""
    model, data = step(arguments, state), arguments.take("data")
    if data and model.data and (prepared := getattr(data.value, "prepared", ())):
        model = replace(model, data=replace(model.data, prepared=prepared))
    return model.adding(
        f"B={arguments.written('B')}", "failures=drop", state.rng_option, f"seed={arguments.written('seed')}"
    )


def abe(arguments: Arguments, state: State) -> Fit:
    model = fit_given(arguments.need("fit"))
    if model.family not in _ABE_FAMILIES or any("link=" in option for option in model.options if "gaussian" in option):
        message = f"For this {model.family or 'kind of'} model, `abe` scales its threshold as glmstab does not."
        raise GlmstabError(message, arguments.need("fit").node.span, "Write `abe` in a procedure string yourself.")
    if arguments.take("exp.beta") and arguments.flag("exp.beta") == (model.family == "gaussian"):
        raise arguments.refusal("exp.beta", "Ratios are watched for every model but a linear one.")
    stratified = "strata" in functions_in(model.right)
    exact, criterion = arguments.flag("exact") or stratified, arguments.choice("criterion").lower()
    level, test = arguments.written("alpha"), arguments.choice("type.test")
    by = (f"alpha={level}", "test=f" if test == "F" else None) if criterion == "alpha" else (criterion,)
    search = f"abe(tau={arguments.written('tau')}, exact={str(exact).lower()})"
    columns = "split" if arguments.choice("type.factor") == "individual" else "hierarchy=none"
    return model.adding(search, *by, columns, keep_named(arguments.texts("include")))


def resampled_abe(arguments: Arguments, state: State) -> Fit:
    count, kind = (
        ("num.boot", "type.boot") if "num.boot" in arguments.function.defaults else ("num.resamples", "type.resampling")
    )
    model, scheme = abe(arguments, state).adding(f"B={arguments.written(count)}"), arguments.choice(kind)
    size = arguments.written("prop.sampling")
    if arguments.take("seed"):
        state.seed, state.drawn = int(arguments.number("seed")), False
    if scheme == "Wallisch2021":
        state.drawn = True
        note = (
            "R takes frequencies from these subsamples, and coefficients from a second run with `resample=bootstrap`."
        )
        return model.adding("resample=subsample(size=0.5)", note=note)
    return model.adding(
        {"mn.bootstrap": f"resample=bootstrap({size})", "subsampling": f"resample=subsample({size})"}.get(scheme)
    )


def _refuse_for_olsrr(model: Fit, arguments: Arguments) -> None:
    parts = [term for _, term in formulas.summands(model.right)]
    lost = {
        "family": model.family != "gaussian",
        "weights": "weights" in model.given,
        "offset": model.whole_right != formulas.without_offsets(model.right),
        "lack of an intercept": formulas.lacks_intercept(model.right),
    }
    span, fix = arguments.need("model").node.span, "Use `step`, or write the procedure string yourself."
    for what in filter(lost.get, lost):
        raise GlmstabError(f"olsrr refits a plain `lm`, and so loses this model's {what}.", span, fix)
    if "test=f" in arguments.function.implies and any(isinstance(part, Chain | Group) for part in parts):
        raise GlmstabError("olsrr tests interactions by rules that have no counterpart here.", span, fix)


def olsrr(arguments: Arguments, state: State) -> Fit:
    model, has = fit_given(arguments.need("model")), arguments.function.defaults
    _refuse_for_olsrr(model, arguments)
    model = model.adding(*arguments.function.implies)
    if "p_val" in has:
        model = model.adding(
            f"alpha={arguments.written(*(name for name in ('prem', 'penter') if name in has), 'p_val')}"
        )
    if "p_enter" in has:
        model = model.adding(
            f"enter={arguments.written('pent', 'p_enter')}", f"stay={arguments.written('prem', 'p_remove')}"
        )
    if "test=f" in arguments.function.implies:
        note = "olsrr ranks terms by F, and glmstab by p-value. They can differ if a factor has three or more levels."
        model = model.adding(note=note)
    included = arguments.texts("include") if "include" in has else ()
    if "max_order" in has:
        metric = arguments.choice("metric") if "metric" in has else ""
        criterion = arguments.function.readings.get(metric, "{reading}")
        limit = arguments.take("max_order") and arguments.number("max_order") + len(included)
        model = model.adding(criterion, f"max_terms={limit:.0f}" if limit else None)
    excluded = map(formulas.term_named, arguments.texts("exclude") if "exclude" in has else ())
    return replace(model, right=formulas.plus(model.right, excluded, "-")).adding(keep_named(included))
