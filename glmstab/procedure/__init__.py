"""The formula and the options of a run, read from a string and from keywords."""

from glmstab.procedure.declaration import Form, Word
from glmstab.procedure.explanation import in_words, selection_clauses
from glmstab.procedure.forms import (
    MAX_REPLICATES,
    Abe,
    Auto,
    Block,
    Bootstrap,
    CrossValidation,
    Ebic,
    Fastbw,
    Lasso,
    Parametric,
    Penalty,
    Residual,
    Ridge,
    RRandom,
    Screen,
    Shrink,
    Simulated,
    Subsample,
    Wild,
)
from glmstab.procedure.procedure import OPTIONS, Procedure, parse
from glmstab.procedure.reference import options_help, options_page

__all__ = [
    "MAX_REPLICATES",
    "OPTIONS",
    "Abe",
    "Auto",
    "Block",
    "Bootstrap",
    "CrossValidation",
    "Ebic",
    "Fastbw",
    "Form",
    "Lasso",
    "Parametric",
    "Penalty",
    "Procedure",
    "RRandom",
    "Residual",
    "Ridge",
    "Screen",
    "Shrink",
    "Simulated",
    "Subsample",
    "Wild",
    "Word",
    "in_words",
    "options_help",
    "options_page",
    "parse",
    "selection_clauses",
]
