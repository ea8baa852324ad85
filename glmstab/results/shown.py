"""An object that shows its summary, and can be stored."""

import os
from abc import ABC, abstractmethod
from typing import Any

from glmstab.document import Document
from glmstab.errors import GlmstabError
from glmstab.report.saving import save_bytes
from glmstab.storage import archive, pickles
from glmstab.storage.archive import Record


class Shown(ABC):
    @abstractmethod
    def summary(self) -> Document:
        """Return the summary that `print` and a notebook show."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this object to a file that `glmstab.load` opens, also in later versions.

        The file holds the analysed data, if there are any, so share it only as you would share them. It holds no
        pickle unless the run had `learner=`, `loss=`, `prepare=` or `functions=`.

        Parameters
        ----------
        path : str or path
            The file, with any extension. An existing file is replaced.

        Examples
        --------
        A result, a selection, a comparison, an external validation and tabulated selections are all saved alike:

        >>> fit = gs.select("y ~ age + trt + sbp", gs.example("clinics"))
        >>> fit.save("model.glmstab")
        >>> gs.load("model.glmstab").terms
        ('age', 'sbp')
        """
        if not isinstance(path, str | os.PathLike):
            raise GlmstabError(f"`save` takes the name of a file, not {type(path).__name__}.")
        save_bytes(path, self.__getstate__())

    @abstractmethod
    def _record(self) -> Record:
        """All that is stored, with its `kind`."""

    @abstractmethod
    def _restore(self, record: Record) -> None:
        """In place of `__init__`."""

    def _migrate(self, attributes: dict[str, Any]) -> None:
        """The same, from the attributes that version 0.1.0 pickled, if it had this class."""
        raise NotImplementedError

    def __getstate__(self) -> bytes:
        """A pickle holds what `save` writes, and so outlives a version just as well."""
        return archive.to_bytes(self._record())

    def __setstate__(self, state: bytes) -> None:
        if state.startswith(archive.ZIP_MARK):
            self._restore(archive.from_bytes(state))
        else:
            self._migrate(pickles.attributes_of(state))

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html()
