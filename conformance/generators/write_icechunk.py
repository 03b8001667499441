"""Writes the cases of conformance/virtual/icechunk with Icechunk 2, once `write_icechunk1.py` has run."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import icechunk as ic
import numpy as np
from goldens.virtual.case import Case
from goldens.virtual.repository import FIRST, GRID, LAST, TRIAL, commit, create, repository_case, write_history


def upgraded(made: Case) -> None:
    """Written in version 1, upgraded and added to. The old refs/ are left over, and `repo` wins."""
    shutil.copytree("../v1-history/store", "store")
    storage = ic.local_filesystem_storage("store")
    ic.upgrade_icechunk_repository(ic.Repository.open(storage), dry_run=False)
    with commit(ic.Repository.open(storage), "Raise the height") as root:
        root["height"][...] = 10
    shutil.copytree("../v1-history/store/refs", "store/refs", dirs_exist_ok=True)
    made.reads({**LAST, "height": np.array(10.0)})
    made.reads(TRIAL, "--branch", "v1.0")
    made.reads(FIRST, "--tag", "v1.0")


def history(made: Case) -> None:
    """Version 2. A branch and a tag of one name, a deleted tag, and a commit that deletes a chunk and a group."""
    write_history(made)


def expired(made: Case) -> None:
    """Version 2.1. An array is moved, and the commit before has expired though its file is still there."""
    repository = create()
    with commit(repository, "Add the grid") as root:
        root.create_array("c/0", data=GRID, chunks=(3, 3))
    old, cutoff = repository.lookup_branch("main"), datetime.now(UTC)
    session = repository.rearrange_session("main")
    session.move("/c/0", "/c/c")
    session.commit("Move it")
    repository.expire_snapshots(cutoff)
    made.reads({"c/c": GRID})
    made.refuses("c/0", old, "--snapshot", old)


def split(made: Case) -> None:
    """Manifests split along both axes, with a gap; shards; and an array that shrinks and grows again."""
    repository = create({0: 2, 1: 2})
    tiles = np.arange(1, 65, dtype="<u2").reshape(8, 8)
    tiles[2:4, 4:6] = 0
    with commit(repository, "Add the arrays") as root:
        root.create_array("tiles", data=tiles, chunks=(1, 1), compressors=None)
        root.create_array("shards", data=GRID, chunks=(1, 2), shards=(3, 4))
        root.create_array("line", data=GRID[0], chunks=(1,))
        root.create_array("unwritten", shape=(3,), dtype="<f4", fill_value=7)
    for length in (3, 8):
        with commit(repository, f"Resize the line to {length}") as root:
            root["line"].resize(length)
    line = np.where(np.arange(8) < 3, GRID[0], 0)
    made.reads({"tiles": tiles, "shards": GRID, "line": line, "unwritten": np.full(3, 7, "<f4")})


def vast(made: Case) -> None:
    """The array `vast` has 10^18 chunks, of which two are stored."""
    with commit(create(), "Add the arrays") as root:
        root.create_array("grid", data=GRID)
        array = root.create_array("vast", shape=(10**9, 10**9), chunks=(1, 1), dtype="u1")
        array[5, 999_999_999], array[999_999_999, 5] = 1, 2
    made.reads({"grid": GRID}, is_sound=False)


def virtual(made: Case) -> None:
    """Virtual chunks, whose locations are compressed, escaped, or in a named container. Their checksums are stale."""
    config = ic.RepositoryConfig()
    container = ic.VirtualChunkContainer("s3://bucket/files/", ic.s3_store(region="us-east-1"), name="archive")
    config.set_virtual_chunk_container(container)
    repository = create(config=config)
    # Icechunk compresses the locations of a thousand chunks, which are also more than a page of a listing.
    values = (np.arange(1010) % 251).astype("u1")
    Path("files/100% wool.bin").write_bytes(b"head" + values.tobytes())
    whole = "s3://bucket/files/100%25%20wool.bin"
    arrays: dict[str, tuple[int, str, Any]] = {
        "compressed": (1010, whole, None),
        "relative": (2, whole.replace("s3://bucket/files", "vcc://archive"), None),
        "tagged": (2, whole, "stale"),
        "dated": (2, whole, datetime(1999, 1, 1, tzinfo=UTC)),
    }
    with commit(repository, "Refer to the file") as root:
        for path, (count, location, checksum) in arrays.items():
            root.create_array(path, shape=(count,), chunks=(1,), dtype="u1", fill_value=255, compressors=None)
            for index in range(count):
                root.store.set_virtual_ref(f"{path}/c/{index}", location, offset=4 + index, length=1, checksum=checksum)
    made.reads({path: values[:count] for path, (count, *_) in arrays.items()}, "--follow", "s3://bucket/files/=files/")
    made.refuses("relative", "--follow s3://bucket/files/")


def damaged(made: Case) -> None:
    """Four arrays have each lost, or lost the end of, a manifest or a chunk's file. The fifth is sound."""
    repository = create()
    victims: dict[Path, str] = {}
    for path in ("manifests-lost", "manifests-short", "chunks-lost", "chunks-short", "sound"):
        folder = Path("store", path.split("-")[0])
        before = set(folder.glob("*"))
        with commit(repository, f"Add {path}") as root:
            root.create_array(path, data=GRID, compressors=None)
        victims |= dict.fromkeys(set(folder.glob("*")) - before, path)
    for file, path in victims.items():
        if path.endswith("lost"):
            file.unlink()
        else:
            file.write_bytes(file.read_bytes()[:-9])
        made.refuses(path, file.name)
    made.reads({"sound": GRID}, is_sound=False)


if __name__ == "__main__":
    for write in (upgraded, history, expired, split, vast, virtual, damaged):
        with repository_case(f"v2-{write.__name__}", write.__doc__ or "") as made:
            write(made)
