"""A case of conformance/virtual, whose README describes it."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

ROOT = Path(__file__).resolve().parents[3] / "virtual"

type Arrays = Mapping[str, npt.NDArray[Any]]


@dataclass
class Case:
    views: list[dict[str, Any]] = field(default_factory=list)

    def reads(self, arrays: Arrays, *options: str, is_sound: bool = True) -> None:
        """With these options, the store holds these arrays. Unless `is_sound`, it has more, or a fault."""
        expected = {path: {"shape": it.shape, "sha256": _sha256(it)} for path, it in arrays.items()}
        self.views.append({"options": options, "arrays": expected, "is_sound": is_sound})

    def refuses(self, node: str, message: str, *options: str) -> None:
        self.views.append({"options": options, "node": node, "refuse": message})


def clear(format_name: str) -> None:
    if (ROOT / format_name).exists():
        shutil.rmtree(ROOT / format_name)


@contextlib.contextmanager
def case(name: str, about: str, packages: Sequence[str]) -> Iterator[Case]:
    """Makes the case `<format>/<name>`, whose folder is the working directory meanwhile."""
    (ROOT / name / "files").mkdir(parents=True)
    with contextlib.chdir(ROOT / name):
        yield (made := Case())
        writer = ", ".join(f"{package} {version(package)}" for package in packages) or "from the specification"
        document = {"about": about, "writer": writer, "views": made.views}
        Path("case.json").write_text(json.dumps(document, indent=1) + "\n")
        with contextlib.suppress(OSError):
            Path("files").rmdir()


def _sha256(array: npt.NDArray[Any]) -> str:
    if array.dtype.kind in "OT":
        texts = [text.encode() for text in array.ravel().tolist()]
        return hashlib.sha256(b"".join(len(text).to_bytes(4, "little") + text for text in texts)).hexdigest()
    return hashlib.sha256(np.asarray(array, array.dtype.newbyteorder("<")).tobytes()).hexdigest()
