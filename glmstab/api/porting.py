"""`from_r`."""

import warnings

from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.procedure import Procedure


def from_r(code: str, analysis: int | str | None = None) -> Procedure:
    """The procedure that does what an R script does.

    It follows the script's assignments to the calls that fit, select and validate a model, and keeps R's own defaults.
    Nothing is run, and the data are not prepared: pass the frame as it stands in R when the model is fitted. A warning
    names the lines that prepare it. An argument that changes the answer and has no counterpart is an error.

    Parameters
    ----------
    code
        The text of a script, of an R Markdown document, or of a session at the console.
    analysis
        For a script with several analyses, the number that the error lists for the one that you want, or the name
        that the script assigns it to.

    Returns
    -------
    Procedure
        For `bootstrap` or `select`. Its `str` is the procedure string.

    Examples
    --------
    >>> script = '''
    ... fit <- glm(y ~ age * trt + bmi, family = binomial, data = clinics)
    ... set.seed(1)
    ... step(fit, k = log(nrow(clinics)), trace = 0)
    ... '''
    >>> print(gs.from_r(script))
    y ~ age * trt + bmi | binomial, backward, bic, hierarchy, B=1000, rng=R, seed=1
    """
    from glmstab.porting import chosen, translations

    if not isinstance(code, str):
        fix = "For a file, pass `Path(name).read_text()`."
        raise GlmstabError(f"The script must be a string, not {type(code).__name__}.", fix=fix)
    if isinstance(analysis, bool) or not isinstance(analysis, int | str | None):
        raise GlmstabError(f"`analysis` must be a whole number or a name, not {analysis!r}.")
    translation = chosen(translations(code), analysis)
    if isinstance(translation.outcome, GlmstabError):
        raise translation.outcome
    for note in translation.notes:
        warnings.warn(note, GlmstabWarning, stacklevel=2)
    return translation.outcome
