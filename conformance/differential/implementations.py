"""zarrkit, zarr-python and tensorstore behind one interface. Each has one array open at a time."""

import json
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import tensorstore
import zarr
import zarr.buffer.cpu
from goldens.elements import Json, Values, canonical
from layouts import Layout
from numpy_adapter import values
from scenarios import Axis, Selection, filled


class Implementation(ABC):
    name: str

    @abstractmethod
    def create(self, store: Path, layout: Layout) -> None: ...
    @abstractmethod
    def open(self, store: Path, layout: Layout) -> None: ...
    @abstractmethod
    def write(self, selection: Selection, elements: Values) -> None: ...
    @abstractmethod
    def resize(self, shape: tuple[int, ...]) -> None: ...
    @abstractmethod
    def read(self, selection: Selection | None) -> tuple[tuple[int, ...], str]:
        """The shape, and the canonical bytes in hexadecimal."""

    def close(self, store: Path) -> None:  # noqa: B027
        """Puts the array that was created in its folder, if it is not there already."""


def version(store: Path) -> int:
    return 3 if (store / "zarr.json").exists() else 2


class Zarrkit(Implementation):
    name = "zarrkit"

    def __init__(self, program: str) -> None:
        self.program = program
        self.process = self.start()

    def start(self) -> subprocess.Popen[str]:
        return subprocess.Popen([self.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, op: str, **request: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"op": op, **request}), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            status, self.process = self.process.wait(), self.start()
            raise RuntimeError(f"zarrkit crashed with status {status}")
        if "error" in (reply := json.loads(line)):
            raise RuntimeError(reply["error"])
        return reply

    @staticmethod
    def spell(selection: Selection) -> Json:
        def text(axis: Axis) -> str:
            if isinstance(axis, range) and axis:
                stop = axis[-1] + (1 if axis.step > 0 else -1)
                return f"{axis.start}:{stop if stop >= 0 else ''}:{axis.step}"
            return "0:0" if isinstance(axis, range) else str(axis)

        return selection.points or ",".join(map(text, selection.axes))

    def create(self, store: Path, layout: Layout) -> None:
        """zarrkit writes metadata of its own, for an array like the one that this document describes."""
        like = store.with_name("like")
        like.mkdir()
        (like / ("zarr.json" if layout.metadata["zarr_format"] == 3 else ".zarray")).write_text(
            json.dumps(layout.metadata)
        )
        self.ask("create", store=str(store), like=str(like))

    def open(self, store: Path, layout: Layout) -> None:
        self.ask("open", store=str(store))

    def write(self, selection: Selection, elements: Values) -> None:
        self.ask("write", selection=self.spell(selection), shape=elements.shape, hex=canonical(elements).hex())

    def resize(self, shape: tuple[int, ...]) -> None:
        self.ask("resize", shape=shape)

    def read(self, selection: Selection | None) -> tuple[tuple[int, ...], str]:
        reply = self.ask("read", selection=self.spell(selection or Selection()))
        return tuple(reply["shape"]), reply["hex"]


class Peer(Implementation):
    """What the two have in common: an array with NumPy's `oindex` and `vindex`."""

    array: Any
    layout: Layout

    def view(self, selection: Selection | None) -> tuple[Any, Any]:
        """Something to index, and the index."""
        if selection and selection.points:
            return self.array.vindex, selection.numpy()
        if not selection or not selection.axes:
            return self.array, ...

        def index(axis: Axis) -> Any:
            # zarr-python has no negative steps.
            if isinstance(axis, range):
                return slice(axis.start, axis.stop, axis.step) if axis.step > 0 else list(axis)
            return axis

        return self.array.oindex, tuple(map(index, selection.axes))

    def write(self, selection: Selection, elements: Values) -> None:
        target, index = self.view(selection)
        target[index] = elements if elements.ndim else elements[()]

    def erase_outside(self, shape: tuple[int, ...]) -> None:
        """The specifications leave it open whether what a resize cuts off comes back. In the peers it does."""
        whole = [range(length) for length in self.array.shape]
        for axis, length in enumerate(shape):
            cut = Selection((*whole[:axis], whole[axis][length:], *whole[axis + 1 :]))
            if all(cut.shape()):
                self.write(cut, filled(self.layout.pool, cut.shape()))


class ZarrPython(Peer):
    """It works on a copy of the store in memory, since its own access to files would take most of the time."""

    name = "zarr-python"

    def create(self, store: Path, layout: Layout) -> None:
        self.contents: dict[str, Any] = {}
        place = zarr.storage.StorePath(zarr.storage.MemoryStore(self.contents))
        self.array, self.layout = zarr.Array.from_dict(place, layout.metadata), layout
        self.array.update_attributes({})

    def open(self, store: Path, layout: Layout) -> None:
        files = {path.relative_to(store).as_posix(): path for path in store.rglob("*") if path.is_file()}
        contents = {key: zarr.buffer.cpu.Buffer.from_bytes(path.read_bytes()) for key, path in files.items()}
        self.array = zarr.open_array(zarr.storage.MemoryStore(contents), zarr_format=version(store))

    def close(self, store: Path) -> None:
        for key, value in self.contents.items():
            (store / key).parent.mkdir(parents=True, exist_ok=True)
            (store / key).write_bytes(value.to_bytes())

    def resize(self, shape: tuple[int, ...]) -> None:
        self.erase_outside(shape)
        self.array.resize(shape)

    def read(self, selection: Selection | None) -> tuple[tuple[int, ...], str]:
        source, index = self.view(selection)
        answer = values(source[index], self.array.dtype)
        return answer["shape"], answer["hex"]


class Tensorstore(Peer):
    name = "tensorstore"
    context = tensorstore.Context({"file_io_sync": False, "data_copy_concurrency": {"limit": 1}})

    def start(self, store: Path, layout: Layout, spec: Json, **options: bool) -> None:
        driver = "zarr3" if spec.get("metadata", {}).get("zarr_format", version(store)) == 3 else "zarr"
        spec = {"driver": driver, "kvstore": {"driver": "file", "path": str(store)}, **spec}
        self.array, self.layout = tensorstore.open(spec, context=self.context, **options).result(), layout
        if self.array.dtype in (tensorstore.char, tensorstore.byte):
            raise NotImplementedError("a byte string is not an element, but an extra axis")

    def create(self, store: Path, layout: Layout) -> None:
        self.start(store, layout, {"metadata": layout.metadata}, create=True)

    def open(self, store: Path, layout: Layout) -> None:
        self.start(store, layout, {}, read=True)

    def resize(self, shape: tuple[int, ...]) -> None:
        self.erase_outside(shape)
        self.array = self.array.resize(exclusive_max=shape).result()

    def read(self, selection: Selection | None) -> tuple[tuple[int, ...], str]:
        source, index = self.view(selection)
        result = np.asarray(source[index].read().result())
        return result.shape, values(result, result.dtype)["hex"]
