"""A file to a data frame. Each format has one reader, whose library is imported when it is needed."""

import gzip
import sys
from pathlib import Path

import pandas as pd

from glmstab.errors import GlmstabError, did_you_mean
from glmstab.readers import grids, r_data, stored
from glmstab.readers.request import Request


def read_data(path: Path | None, request: Request) -> pd.DataFrame:
    """None is standard input. A file with no extension of another format is delimited text."""
    source, extension = (path, path.suffix.lower()) if path else ("standard input", "")
    try:
        content = path.expanduser().read_bytes() if path else sys.stdin.buffer.read()
    except OSError as error:
        others = (each.name for each in path.parent.glob("*") if each != path) if path else ()
        near = did_you_mean(Path(source).name, others)
        raise GlmstabError(f"Cannot read {source}: {error.strerror}.", fix=near) from None
    if not content:
        raise GlmstabError(f"There is nothing in {source}.", fix="Name a file of data.")
    try:
        return _frame(content, extension, request)
    except (GlmstabError, MemoryError):
        raise
    except ImportError as error:
        fix = 'Install the readers with `pip install "glmstab[files]"`.'
        raise GlmstabError(f"A {extension} file needs the package {error.name}.", fix=fix) from None
    except Exception as error:  # each library has its own exceptions for a damaged file
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        fix = "Is the file whole, and what its extension says?"
        if isinstance(error, UnicodeError) or "encoding" in reason:
            fix = request.advice("Name its encoding with --encoding.")
        raise GlmstabError(f"Cannot read {source}: {reason}", fix=fix) from None


def _frame(content: bytes, extension: str, request: Request) -> pd.DataFrame:
    kind = f"a {extension} file"
    if extension in stored.LABELLED:
        request.refuse_flags(kind, "encoding")
        return stored.read_labelled(content, extension, request)
    if extension in (".rds", ".rda", ".rdata"):
        request.refuse_flags(kind, "encoding", *(() if extension == ".rds" else ("sheet",)))
        return r_data.read_r(content, request)
    if extension in (".parquet", ".pq"):
        request.refuse_flags(kind)
        return stored.read_parquet(content, request)
    if extension in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        request.refuse_flags(kind, "sheet", "missing", "decimal")
        return grids.read_workbook(content, request)
    request.refuse_flags("text", "missing", "decimal", "encoding")
    return grids.read_text(gzip.decompress(content) if extension == ".gz" else content, request)
