"""What the Icechunk cases share. It works with both Icechunk 1 and 2."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import icechunk as ic
import numpy as np
import zarr

from .case import Arrays, Case, case

PACKAGES = ["icechunk", "zarr"]

GRID = np.arange(100, 148, dtype="<i4").reshape(6, 8)
FIRST: Arrays = {"grid": GRID, "deep/label": np.array(["ebb", "flöd"], "T"), "height": np.array(2.5)}
TRIAL: Arrays = {**FIRST, "grid": np.where(GRID == 100, -7, GRID)}
# One chunk is changed, one is deleted, and one array too.
LAST: Arrays = {"grid": np.block([[GRID[:2]], [GRID[2:4, :4], -GRID[2:4, 4:]], [0 * GRID[4:, :4], GRID[4:, 4:]]])}
LAST = {**LAST, "height": FIRST["height"]}


@contextlib.contextmanager
def repository_case(name: str, about: str) -> Iterator[Case]:
    ic.set_logs_filter("error")
    with case(f"icechunk/{name}", about, PACKAGES) as made:
        yield made
        for unread in ("transactions", "overwritten"):
            shutil.rmtree(Path("store", unread), ignore_errors=True)


def create(splits: dict[int, int] | None = None, config: ic.RepositoryConfig | None = None) -> ic.Repository:
    """A repository in `store`, whose manifests have so many chunks along each axis. Chunks of 32 bytes are native."""
    config = config or ic.RepositoryConfig()
    config.inline_chunk_threshold_bytes = 31
    if splits:
        sizes: Any = {ic.ManifestSplitDimCondition.Axis(axis): size for axis, size in splits.items()}
        splitting = ic.ManifestSplittingConfig.from_dict({ic.ManifestSplitCondition.AnyArray(): sizes})
        config.manifest = ic.ManifestConfig(splitting=splitting)
    return ic.Repository.create(ic.local_filesystem_storage("store"), config)


@contextlib.contextmanager
def commit(repository: ic.Repository, message: str, branch: str = "main", **metadata: Any) -> Iterator[Any]:
    session = repository.writable_session(branch)
    yield zarr.open_group(session.store)
    session.commit(message, metadata)


def write_history(made: Case) -> ic.Repository:
    repository = create({0: 1})
    with commit(
        repository, "Add the grid\n\nWith its labels.", author="Ada", runs=[1, -2.5, None, True, {"a": []}]
    ) as root:
        for path, values in FIRST.items():
            root.create_array(path, data=values, chunks=(2, 4) if path == "grid" else "auto", compressors=None)
    first = repository.lookup_branch("main")
    for tag in ("v1.0", "withdrawn"):
        repository.create_tag(tag, first)
    repository.delete_tag("withdrawn")
    repository.create_branch("v1.0", first)
    with commit(repository, "Try another corner", "v1.0") as root:
        root["grid"][0, 0] = -7
    with commit(repository, "Mend the grid \x1b[31m") as root:
        root["grid"][2:4, 4:] = LAST["grid"][2:4, 4:]
        root["grid"][4:, :4] = 0
        del root["deep"]

    made.reads(LAST)
    made.reads(TRIAL, "--branch", "v1.0")
    made.reads(FIRST, "--tag", "v1.0")
    made.reads(FIRST, "--snapshot", first)
    made.refuses("grid", "withdrawn", "--tag", "withdrawn")
    made.refuses("grid", "absent", "--branch", "absent")
    made.refuses("grid", "0" * 20, "--snapshot", "0" * 20)
    return repository
