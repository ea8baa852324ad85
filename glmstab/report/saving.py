"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import tempfile
from pathlib import Path

from glmstab.errors import GlmstabError


def save_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text beside the file, and then move it into place."""
    target = Path(path).expanduser()
    data = text.encode("utf-8", "backslashreplace")
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            target.write_bytes(data)
            return
        target = Path(os.path.realpath(target))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".glmstab-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise GlmstabError(f"Cannot write {path}: {error.strerror}.") from None
