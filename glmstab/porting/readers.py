"""The function that reads each kind of R call, by the name that `r_words` gives it."""

from collections.abc import Callable

from glmstab.porting import fitters, matrices, rms, stepwise, subsets
from glmstab.porting.arguments import Arguments
from glmstab.porting.state import State
from glmstab.porting.values import Fit
from glmstab.r_words import RFunction

Reader = Callable[[Arguments, State], Fit]

FITTERS: dict[str, Reader] = {"fit": fitters.fit, "logistic fit": fitters.logistic_fit}
SEARCHES: dict[str, Reader] = {
    "step": stepwise.step,
    "bootstrapped step": stepwise.bootstrapped_step,
    "abe": stepwise.abe,
    "resampled abe": stepwise.resampled_abe,
    "olsrr": stepwise.olsrr,
    "fastbw": rms.fastbw,
    "validate": rms.validate,
    "mfp": rms.mfp,
    "regsubsets": subsets.regsubsets,
    "bestglm": subsets.bestglm,
    "dredge": subsets.dredge,
    "model.avg": subsets.averaged,
    "glmulti": subsets.glmulti,
    "cv.glmnet": matrices.cv_glmnet,
    "stabsel": matrices.stabsel,
}

_OWN_DRAWS = ("resample=cv", "resample=pairs", "lasso", "ridge")  # which R's generator cannot make here


def seeded(fit: Fit, function: RFunction, state: State) -> Fit:
    """With the script's seed, unless the call has its own."""
    if state.seed is None or any(option.startswith("seed=") for option in fit.options):
        return fit
    own = state.other_generator or any(option.startswith(_OWN_DRAWS) for option in fit.options)
    drawing = None if own else state.rng_option
    why = "it draws them in another way" if own else "it draws other random numbers after `set.seed`"
    note = f"The resamples are not the script's, as {why}, so figures agree only within Monte Carlo error."
    differs = own or state.drawn or state.loops > 0
    return fit.adding(drawing, f"seed={state.seed}", note=note * (function.draws and differs))
