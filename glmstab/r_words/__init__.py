"""R's words, and what each is here. `from_r` reads scripts by these tables, and errors take their hints from them."""

from glmstab.r_words.functions import FUNCTIONS, RFunction
from glmstab.r_words.words import ARGUMENTS, FAMILIES, OTHER_MODELS, OTHER_SEARCHES, TERMS

__all__ = ["FAMILIES", "FUNCTIONS", "OTHER_MODELS", "OTHER_SEARCHES", "RFunction", "hint_for_option", "hint_for_term"]


def hint_for_option(word: str) -> str | None:
    """What to write for a word of R's that stands as an option, an option's value or its argument."""
    word = word.lower()
    for table in (ARGUMENTS, OTHER_MODELS, OTHER_SEARCHES):
        if said := {name.lower(): said for name, said in table.items()}.get(word):
            return said
    if (family := FAMILIES.get(word, word)) != word:
        return f"Write `{family}`."
    functions = FUNCTIONS.values()
    if function := next((each for each in functions if each.name.lower() == word), None):
        return f"R's `{function.name}` is {function.means}. `gs.from_r` translates whole calls."
    if any(word in each.idle.lower().split() for each in functions):
        return "In R that argument changes no selection. Leave it out."
    if function := next((each for each in functions if word in map(str.lower, each.defaults)), None):
        return f"That argument of R's `{function.name}` is not supported."
    return None


def hint_for_term(function: str) -> str | None:
    """What to write for a function of R's that formulas here lack."""
    return TERMS.get(function)
