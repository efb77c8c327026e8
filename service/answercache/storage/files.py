"""Files beside the database: the generated secret, and exports."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it. It appears whole and synced or not at all, so a failure never replaces a good one."""
    with TemporaryDirectory(prefix=".answercache-", dir=path.parent) as folder:
        with NamedTemporaryFile(dir=folder, delete=False) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, path)
