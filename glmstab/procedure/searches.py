"""What each search is like. `learners/rules.py` runs them."""

from dataclasses import dataclass

from glmstab.procedure import forms
from glmstab.procedure.declaration import Form

_BY_PENALTY = ("aic", "bic", "aicc", "qaic", "adjr2", "ebic", "cv", "k")
_SINGLE_TERMS = ("aic", "bic", "k", "alpha")
_TESTS = ("lr", "wald", "f", "robust")


@dataclass(frozen=True)
class Search:
    name: str
    form: type[Form] | None = None  # if it takes arguments
    criteria: tuple[str, ...] = (*_BY_PENALTY, "alpha")  # by which it can compare models; none if it compares none
    tests: tuple[str, ...] = _TESTS  # the first is the default
    drops: bool = False  # whether it is a stepwise search that drops terms,
    adds: bool = False  # or that adds them
    from_largest: bool = True  # whether it fits the largest model, unless it is given another start
    listed: bool = False  # whether the user lists its models
    enumerates: bool = False  # whether it covers all the allowed models
    penalised: bool = False
    selects: bool = True
    tie_goes_to: tuple[str, str] = ("keeps the current model", "goes to the last move")  # under `first` and `last`

    @property
    def stepwise(self) -> bool:
        return self.drops or self.adds


SEARCHES = {
    search.name: search
    for search in (
        Search("backward", drops=True),
        Search("forward", adds=True, from_largest=False),
        Search("both", drops=True, adds=True),
        Search(
            "exhaustive",
            None,
            _BY_PENALTY,
            enumerates=True,
            tie_goes_to=("goes to the smaller model", "goes to the larger model"),
        ),
        Search("lasso", forms.Lasso, (), from_largest=False, penalised=True),
        Search("ridge", forms.Ridge, (), from_largest=False, penalised=True, selects=False),
        Search("abe", forms.Abe, _SINGLE_TERMS),
        Search("fastbw", forms.Fastbw, _SINGLE_TERMS, ("wald",)),
        Search("mfp", forms.Mfp, ()),
        Search("fixed", None, (), selects=False),
        Search(
            "candidates",
            None,
            _BY_PENALTY,
            from_largest=False,
            listed=True,
            tie_goes_to=("goes to the earlier model", "goes to the later model"),
        ),
    )
}
