"""R scripts to procedures. Nothing is run: a script is followed as far as its text tells."""

from glmstab.porting.translations import Translation, chosen, translations

__all__ = ["Translation", "chosen", "translations"]
