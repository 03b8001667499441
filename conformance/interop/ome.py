"""Has ngff-zarr and ome-zarr-models judge what the chores make of OME-Zarr images, and Pillow the pictures.

Usage: ome.py ZARRKIT
"""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import ngff_zarr as nz
import numpy as np
import zarr
from ome_zarr_models import v04, v05
from PIL import Image

ZARRKIT = Path(sys.argv[1]).resolve()
FORMATS: dict[str, Literal[2, 3]] = {"0.4": 2, "0.5": 3, "0.6": 3}
MODELS = {"0.4": v04, "0.5": v05}
RANDOM = np.random.default_rng(0)


def kit(*words: object, status: int = 0) -> str:
    run = subprocess.run([ZARRKIT, *map(str, words)], capture_output=True, text=True)
    assert run.returncode == status, (words, run.stdout, run.stderr)
    return run.stdout + run.stderr


def files(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_group(path: Path, version: str, members: dict[str, Any]) -> zarr.Group:
    attributes = members if version == "0.4" else {"ome": {"version": version, **members}}
    return zarr.create_group(path, zarr_format=FORMATS[version], attributes=attributes)


def stated(version: str) -> dict[str, str]:
    """The version, as each part of the metadata gives it in 0.4 alone."""
    return {"version": version} if version == "0.4" else {}


def write_image(path: Path, version: str, pixels: np.ndarray, **members: Any) -> None:
    """One level, as acquisition programs write it: in 0.4, its dimensions have no names."""
    names = list("czyx"[-pixels.ndim :])
    steps = [{"type": kind, kind: [value] * pixels.ndim} for kind, value in [("scale", 0.5), ("translation", 8)]]
    multiscale = {
        "axes": [{"name": name, "type": "channel" if name == "c" else "space"} for name in names],
        "datasets": [{"path": "0", "coordinateTransformations": steps}],
        **stated(version),
    }
    group = write_group(path, version, {"multiscales": [multiscale], **members})
    layout: dict[str, Any] = {"chunks": (1, 2, 5, 8)[-pixels.ndim :]}
    if version != "0.4":
        layout |= {"dimension_names": names, "shards": (1, 4, 10, 16)[-pixels.ndim :]}
    group.create_array("0", data=pixels, **layout)


def write_labelled(path: Path, version: str) -> None:
    channel = {"color": "00FF00", "window": {"min": 0, "max": 9, "start": 0, "end": 9}}
    write_image(path, version, RANDOM.integers(0, 65536, (2, 5, 21, 30), "u2"), omero={"channels": [channel] * 2})
    write_group(path / "labels", version, {"labels": ["cells"]})
    description = {"image-label": {"colors": [{"label-value": 7, "rgba": [1, 2, 3, 4]}], **stated(version)}}
    write_image(path / "labels/cells", version, RANDOM.choice([0, 7, 900], (5, 21, 30)).astype("i4"), **description)


def write_plate(path: Path, version: str) -> None:
    wells = [{"path": f"A/{index + 1}", "rowIndex": 0, "columnIndex": index} for index in range(2)]
    plate = {"rows": [{"name": "A"}], "columns": [{"name": "1"}, {"name": "2"}], "wells": wells}
    write_group(path, version, {"plate": plate | stated(version), "bioformats2raw.layout": 3})
    write_group(path / "OME", version, {"series": ["A/1/0", "A/2/0"]})
    zarr.create_group(path / "A", zarr_format=FORMATS[version])
    for well in ["A/1", "A/2"]:
        write_group(path / well, version, {"well": {"images": [{"path": "0"}], **stated(version)}})
        write_labelled(path / well / "0", version)


def seen(path: Path) -> list[Any]:
    """What ngff-zarr shows of an image."""
    found = nz.from_ngff_zarr(path)
    levels = [(it.dims, it.scale, it.translation, np.asarray(it.data).tolist()) for it in found.images]
    return [levels, found.metadata.omero]


def judge(path: Path, version: str, model: str) -> Any:
    kit("validate", path, "--strict")
    return getattr(MODELS[version], model).from_zarr(zarr.open_group(path, mode="r", zarr_format=FORMATS[version]))


def check_conversions(folder: Path) -> None:
    for old, new in [("0.4", "0.5"), ("0.5", "0.4")]:
        source, copy, back = (folder / f"{name}-{old}" for name in ["plate", "copy", "back"])
        write_plate(source, old)
        kit("pyramid", source, "--levels", 2)
        kit("copy", source, copy, "--zarr-format", FORMATS[new])
        kit("copy", copy, back, "--zarr-format", FORMATS[old])
        results = [(copy, new), (back, old)]
        if old == "0.4":
            migrated = Path(shutil.copytree(source, folder / "migrated"))
            kit("migrate", migrated)
            judge(migrated, old, "HCS")
            kit("diff", source, migrated)
            kit("migrate", migrated, "--remove-v2")
            results.append((migrated, new))
        for result, version in results:
            assert len(list(judge(result, version, "HCS").well_groups)) == 2
            assert judge(result / "A/2/0", version, "Image").labels is not None
            members = {"series": ["A/1/0", "A/2/0"]}
            expected = members if version == "0.4" else {"ome": {"version": version, **members}}
            assert dict(zarr.open_group(result / "OME", mode="r").attrs) == expected
            for image in ["A/2/0", "A/2/0/labels/cells"]:
                assert seen(result / image) == seen(source / image)
            kit("diff", source, result)


def check_ozx(folder: Path) -> None:
    for version in MODELS:
        source, archive = folder / version, folder / f"{version}.ozx"
        write_labelled(source, version)
        kit("copy", source, archive)
        assert seen(archive) == seen(source)
        # An edit in place keeps the layout.
        kit("pyramid", archive, "--levels", 2)
        with zipfile.ZipFile(archive) as opened:
            entries, comment = opened.infolist(), json.loads(opened.comment)
            assert json.loads(opened.read("0/zarr.json"))["codecs"][0]["name"] == "sharding_indexed"
            assert opened.testzip() is None
        names = [entry.filename for entry in entries]
        documents = [name for name in names if name.endswith("zarr.json")]
        assert names[: len(documents)] == sorted(documents, key=lambda name: name.count("/"))
        assert entries == sorted(entries, key=lambda entry: entry.header_offset)
        assert {(it.compress_type, it.extra[:2]) for it in entries} == {(zipfile.ZIP_STORED, b"\x01\x00")}
        assert b"PK\x06\x06" in archive.read_bytes()[-300:]
        assert comment == {"ome": {"version": "0.5", "zipFile": {"centralDirectory": {"jsonFirst": True}}}}
        assert len(nz.from_ngff_zarr(archive).images) == 2


def check_levels(path: Path, count: int, is_label: bool) -> None:
    """Each pixel stands for the block of the level before whose centre it has."""
    images = nz.from_ngff_zarr(path).images
    assert len(images) == count
    for fine, coarse in itertools.pairwise(images):
        factors = [round(coarse.scale.get(dim, 1) / fine.scale.get(dim, 1)) for dim in fine.dims]
        assert factors == [1 if dim == "c" else 2 for dim in fine.dims]
        for dim in set(fine.dims) - {"c"}:
            assert coarse.translation[dim] == fine.translation[dim] + fine.scale[dim] / 2
        before, after = np.asarray(fine.data), np.asarray(coarse.data)
        assert after.dtype == before.dtype
        assert list(after.shape) == [-(-length // by) for length, by in zip(before.shape, factors, strict=True)]
        for index in np.ndindex(after.shape):
            block = before[tuple(slice(at * by, (at + 1) * by) for at, by in zip(index, factors, strict=True))]
            expected = Counter(block.flat).most_common(1)[0][0] if is_label else np.round(block.mean())
            assert after[index] == expected, (path, index)


def check_pyramids(folder: Path) -> None:
    for version in MODELS:
        store = folder / version
        write_labelled(store, version)
        zarr.consolidate_metadata(store)
        kit("pyramid", store, "--levels", 3)
        judge(store, version, "Image")
        check_levels(store, 3, is_label=False)
        check_levels(store / "labels/cells", 3, is_label=True)
        assert zarr.open_consolidated(store)["labels/cells/2"].shape == (2, 6, 8)
    for version in FORMATS:
        store = folder / f"ngff-zarr-{version}"
        image = nz.to_ngff_image(RANDOM.integers(-99, 99, (18, 13), "i1"), ["y", "x"], {"y": 0.25, "x": 0.5})
        nz.to_ngff_zarr(store, nz.to_multiscales(image, [], nz.Methods.DASK_BIN_SHRINK, chunks=4), version=version)
        kit("pyramid", store)
        kit("validate", store)
        check_levels(store, 4, is_label=False)
    before = files(folder)
    assert "0.6" in kit("copy", folder / "ngff-zarr-0.6", folder / "older", "--zarr-format", 2, status=1)
    assert files(folder) == before


def check_validation(folder: Path) -> None:
    """What ome-zarr-models refuses, validate fails."""
    faults: dict[str, Callable[[Path], object]] = {
        "ome-node-missing": lambda store: shutil.rmtree(store / "0"),
        "ome-level": lambda store: zarr.create_array(store / "0", shape=(4,), dtype="u1", overwrite=True),
        "ome-dimension-names": lambda store: zarr.create_array(store / "0", shape=(2,) * 4, dtype="u1", overwrite=True),
        "ome-label": lambda store: kit("pyramid", store / "labels/cells", "--levels", 2),
    }
    for code, spoil in faults.items():
        store = folder / code
        write_labelled(store, "0.5")
        spoil(store)
        assert code in kit("validate", store, status=1)
        try:
            v05.Image.from_zarr(zarr.open_group(store, mode="r"))
        except (ValueError, RuntimeError):
            continue
        raise AssertionError(f"ome-zarr-models takes {code}")


def check_pictures(folder: Path) -> None:
    values = RANDOM.integers(10, 200, (3, 6, 9), "i2")
    values[1, 2, 3] = -9999
    attributes = {"_FillValue": -9999, "scale_factor": -0.5}
    zarr.create_array(folder / "rain", data=values, attributes=attributes, dimension_names=["time", "y", "x"])
    kit("view", folder / "rain", "--select", "time=1", "--output", folder / "rain.png")
    grey, alpha = np.moveaxis(np.asarray(Image.open(folder / "rain.png").convert("LA")), -1, 0)
    shown = np.ma.masked_equal(values[1], -9999) * -0.5
    assert (alpha == np.where(shown.mask, 0, 255)).all()
    assert abs(grey - (shown - shown.min()) / (shown.max() - shown.min()) * 255).max() <= 0.5

    store = folder / "image"
    write_image(store, "0.4", RANDOM.integers(0, 256, (32, 48), "u1"))
    kit("pyramid", store, "--levels", 4)
    kit("view", store, "--size", 12, "--output", folder / "image.png")
    level = np.asarray(nz.from_ngff_zarr(store).images[2].data).astype(float)
    expected = (level - level.min()) / np.ptp(level) * 255
    assert abs(np.asarray(Image.open(folder / "image.png")) - expected).max() <= 0.5


def main() -> None:
    warnings.simplefilter("ignore")
    for check in [check_conversions, check_ozx, check_pyramids, check_validation, check_pictures]:
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder))
        print(f"{check.__name__}: ok", flush=True)


if __name__ == "__main__":
    main()
