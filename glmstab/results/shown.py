"""An object that shows its summary, and can be stored."""

import pickle
from abc import ABC, abstractmethod

from glmstab.document import Document


class Shown(ABC):
    @abstractmethod
    def summary(self) -> Document:
        """What `print` and a notebook show. It also has `to_html()`, `to_markdown()` and `to_latex()`."""

    def __getstate__(self) -> bytes:
        """By cloudpickle, since a user's learner, loss or step is often a lambda or a closure."""
        import cloudpickle

        # A cached `selection` would store the data a second time.
        return cloudpickle.dumps({name: value for name, value in vars(self).items() if name != "selection"})

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html()
