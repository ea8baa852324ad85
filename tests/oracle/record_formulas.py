"""Record R's fits of many formulas, its coding of sub-models, its learned transforms and its order of levels."""

import pandas as pd

from tests.design import cases
from tests.oracle.rscript import ask_r, record


def described(frame):
    def column(cells):
        values = cells.astype(object).where(cells.notna(), None).tolist()
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return {"values": values, "levels": cells.cat.categories.tolist(), "ordered": bool(cells.cat.ordered)}
        return {"values": values}

    return {name: column(cells) for name, cells in frame.items()}


def main():
    frames = {name: load() for name, load in cases.DATA.items()}
    answers = ask_r(
        "formulas.R",
        {
            "whole": {name: described(frame) for name, frame in frames.items()},
            "train": {name: described(cases.split(frame)[0]) for name, frame in frames.items()},
            "new": {name: described(cases.split(frame)[1]) for name, frame in frames.items()},
            "resamples": {name: (cases.resamples_of(frames[name]) + 1).tolist() for name in ("tied", "short")},
            "formulas": cases.FORMULAS,
            "recoded": cases.RECODED,
            "transforms": {f"{data}: {transform}": [data, transform] for data, transform in cases.TRANSFORMS},
            "labels": cases.LABELS,
        },
    )
    for topic, answer in answers.items():
        record(topic, answer)


if __name__ == "__main__":
    main()
