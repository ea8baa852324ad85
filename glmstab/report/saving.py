"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import tempfile
from pathlib import Path

from glmstab.errors import GlmstabError

# A file under one of these names was opened by the shell, which has already emptied it unless told to append.
_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*")
NOT_TEXT = (".xlsx", ".xls", ".pdf", ".docx", ".doc", ".png", ".parquet", ".rds")


def save_text(path: str | os.PathLike[str], text: str) -> None:
    save_bytes(path, text.encode("utf-8", "backslashreplace"))


def save_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Write beside the file, and then move into place. A stream, pipe or device is added to, not replaced."""
    target = Path(path).expanduser()
    try:
        if any(map(Path(os.path.abspath(target)).match, _OPEN_STREAMS)) or (target.exists() and not target.is_file()):
            with target.open("ab") as stream:
                stream.write(data)
            return
        target = Path(os.path.realpath(target))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".glmstab-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GlmstabError(f"Cannot write {path}: {error.strerror}.") from None
