import pytest

from glmstab.procedure import parse
from glmstab.readers.files import read_data
from glmstab.readers.request import Request


@pytest.fixture
def read(tmp_path):
    """Reads, as the command does, a file of this text, of these bytes, or that this function writes."""

    def read(content, name="data.csv", procedure="y ~ .", **flags):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, Request((parse(procedure),), **flags, has_flags=True))

    return read
