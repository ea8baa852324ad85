"""Store every case with the glmstab that is installed, for all later versions to open.

    python -m tests.storage.record tests/storage/stored/VERSION.zip

Run it once per release, with the lowest dependencies. Version 0.1.0 could only pickle.
"""

import json
import pickle
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.storage import cases


def stored(result):
    if not hasattr(result, "save"):
        return pickle.dumps(result)
    with tempfile.TemporaryDirectory() as folder:
        result.save(Path(folder, "result"))
        return Path(folder, "result").read_bytes()


def main(path):
    makers = cases.PLAIN | cases.WITH_USERS_OBJECTS
    if hasattr(cases.gs, "load"):
        makers |= cases.SINCE_0_2
    else:
        makers["now refused"] = cases.with_what_is_now_refused
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        for name, make in makers.items():
            archive.writestr(name, stored(result := make()))
            archive.writestr(f"{name}.json", json.dumps(cases.figures(result)))


if __name__ == "__main__":
    main(sys.argv[1])
