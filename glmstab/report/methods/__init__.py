"""A run in one paragraph, for the methods section of a paper."""

from importlib.metadata import PackageNotFoundError, version

from glmstab.engine import Run
from glmstab.report.methods import modelling, resampling, selecting


def methods(run: Run) -> str:
    sentences = [
        *modelling.sentences(run),
        *selecting.sentences(run),
        *resampling.sentences(run),
        f"All analyses used {_software()} for Python.",
    ]
    return " ".join(filter(None, sentences)).replace("`", "")  # which quote a name only for R


def _software() -> str:
    try:
        return f"glmstab {version('glmstab')}"
    except PackageNotFoundError:
        return "glmstab (from source)"
