"""An object that shows its summary."""

from abc import ABC, abstractmethod

from glmstab.document import Document


class Shown(ABC):
    @abstractmethod
    def summary(self) -> Document:
        """What `print` and a notebook show. It also has `to_html()`, `to_markdown()` and `to_latex()`."""

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html()
