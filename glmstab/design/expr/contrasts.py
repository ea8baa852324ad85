"""R's contrasts by their names."""

from collections.abc import Sequence

import pandas as pd
from formulaic.transforms import contrasts as codings

CONTRASTS = {
    "contr.treatment": codings.TreatmentContrasts(),
    "contr.SAS": codings.SASContrasts(),
    "contr.sum": codings.SumContrasts(),
    "contr.helmert": codings.HelmertContrasts(),
    "contr.poly": codings.PolyContrasts(),
}
_NUMBERED = ("contr.sum", "contr.helmert")


def contrasts_named(word: str) -> str | None:
    """The full name, of which `contr.` may be left out."""
    return name if (name := "contr." + word.removeprefix("contr.")) in CONTRASTS else None


def contrast_table(name: str, levels: Sequence[str]) -> pd.DataFrame:
    """A row per level, and a column per contrast under R's label for it."""
    table = CONTRASTS[name].get_coding_matrix(list(levels))
    labels = map(str, range(1, len(levels)) if name in _NUMBERED else table.columns)
    return pd.DataFrame(table.to_numpy(float), list(levels), list(labels))
