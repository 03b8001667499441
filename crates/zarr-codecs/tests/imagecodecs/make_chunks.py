"""Writes chunks.jsonl: one chunk in each form, as imagecodecs stores it under zarr-python or tifffile.

A line has the metadata as a vector gives it, the `stored` bytes, and one answer: the `sha256` of the
source; what imagecodecs `decoded` from a lossy chunk, with a `tolerance`; or words of an `unsupported`.
"""

import base64
import hashlib
import io
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import imagecodecs.numcodecs
import imagecodecs.zarr
import numcodecs
import numpy as np
import tifffile
import zarr

type Line = dict[str, Any]

GREY, ALPHA, RGB, RGBA = (11, 13), (11, 13, 2), (11, 13, 3), (11, 13, 4)
# Several of JPEG's blocks in each direction, the last of them cut short.
PHOTO = (19, 21, 3)


def picture(dtype: str, shape: tuple[int, ...], bits: int | None = None) -> np.ndarray:
    """Waves that span the type's range, with noise in the lowest bits."""
    grid = np.indices(shape)
    wave = np.sin(sum(grid[axis] * (0.2 + 0.37 * axis**2) for axis in range(len(shape)))) / 2 + 0.5
    if np.dtype(dtype).kind == "f":
        return np.array(wave, dtype)
    bits = bits or 8 * np.dtype(dtype).itemsize
    noise = np.random.default_rng(1).integers(0, 4, shape)
    values = (wave * (2 ** min(bits, 52) - 1)).astype(np.int64) ^ noise
    return np.array(values - (2 ** (min(bits, 52) - 1) if np.dtype(dtype).kind == "i" else 0), dtype)


def runs(count: int) -> np.ndarray:
    return (np.arange(count) // 9 % 50 * 1001).astype("<u2")


def odd_floats(dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    values, limits = picture(dtype, shape) * 300 - 100, np.finfo(dtype)
    values.flat[:5] = [0, -0.0, limits.smallest_subnormal, limits.max, limits.min]
    return values


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def answer(source: np.ndarray, read: Any, tolerance: float | None, unsupported: str | None) -> Line:
    if unsupported:
        return {"unsupported": unsupported}
    little = source.dtype.newbyteorder("<")
    if tolerance is not None:
        return {"decoded": text(read().astype(little).tobytes()), "tolerance": tolerance}
    assert np.array_equal(read(), source), "imagecodecs does not read it back"
    return {"sha256": hashlib.sha256(source.astype(little).tobytes()).hexdigest()}


def given(document: Any) -> Line:
    if "dtype" in document:
        codecs = [*(document["filters"] or []), *filter(None, [document["compressor"]])]
        return {"dtype": document["dtype"], "order": document["order"], "shape": document["chunks"], "codecs": codecs}
    shape = document["chunk_grid"]["configuration"]["chunk_shape"]
    return {"data_type": document["data_type"], "shape": shape, "codecs": document["codecs"]}


def written(
    name: str,
    source: np.ndarray,
    formats: str = "v2",
    *,
    then: str | None = None,
    order: Any = "C",
    tolerance: float | None = None,
    unsupported: str | None = None,
    **settings: Any,
) -> Iterator[Line]:
    """`source` as one chunk through the codec `name`, and `then` through another."""
    for version in formats.split():
        files: dict[str, Any] = {}
        options: dict[str, Any]
        if version == "v2":
            is_told = name in ("byteshuffle", "delta", "floatpred", "xor")
            own = ({"shape": source.shape, "dtype": source.dtype.str} if is_told else {}) | settings
            chain = [numcodecs.get_codec({"id": f"imagecodecs_{name}", **own})]
            chain += [numcodecs.get_codec({"id": f"imagecodecs_{then}"})] if then else []
            options = {"zarr_format": 2, "filters": chain[:-1] or None, "compressors": chain[-1], "order": order}
        else:
            codec = getattr(imagecodecs.zarr, name.capitalize())(**settings)
            options = {"compressors": [getattr(imagecodecs.zarr, then.capitalize())()] if then else None}
            if isinstance(codec, zarr.abc.codec.ArrayArrayCodec):
                options["filters"] = [codec]
            else:
                options["serializer" if isinstance(codec, zarr.abc.codec.ArrayBytesCodec) else "compressors"] = codec
        array = zarr.create_array(files, data=source, chunks=source.shape, fill_value=7, **options)
        document = json.loads(files[".zarray" if version == "v2" else "zarr.json"].to_bytes())
        (stored,) = (data.to_bytes() for key, data in files.items() if key[0] in "0c")
        about = f"{version} {name} {source.dtype.str} {list(source.shape)} {settings}"
        # An image holds the right numbers, which zarr-python takes to be big-endian if the dtype is.
        is_swapped = source.dtype.byteorder == ">" and name in ("jpeg2k", "png")
        try:
            read = array[...].byteswap if is_swapped else lambda array=array: array[...]
            expected = answer(source, read, tolerance, unsupported)
        except Exception as error:
            error.add_note(about)
            raise
        yield {"about": about, **given(document), "stored": text(stored), **expected}


def foreign(name: str, stored: Any, about: str, tolerance: float = 0, **settings: Any) -> Line:
    """A stream that the codec's own encoder does not make, with what the codec decodes from it."""
    metadata = {"id": f"imagecodecs_{name}", **settings}
    decoded = numcodecs.get_codec(dict(metadata)).decode(stored)
    values = decoded if isinstance(decoded, np.ndarray) else np.frombuffer(decoded, "u1")
    chunk = {"dtype": values.dtype.str, "shape": values.shape, "codecs": [metadata], "stored": text(stored)}
    return {"about": f"{name}: {about}", **chunk, **answer(values, lambda: values, tolerance, None)}


def tiff(source: np.ndarray, tolerance: float | None = None, **options: Any) -> Iterator[Line]:
    """A TIFF file of one tile, as tifffile describes it to kerchunk."""
    file = io.BytesIO()
    tifffile.imwrite(file, source, tile=(16, 16), **options)
    for version, key in [(2, ".zarray"), (3, "zarr.json")]:
        file.seek(0)
        listing = io.StringIO()
        with tifffile.TiffFile(file) as opened, opened.aszarr() as store:
            store.write_fsspec(listing, "", zarr_format=version)
            expected = answer(source, opened.asarray, tolerance, None)
        references = json.loads(listing.getvalue())
        ((_, start, length),) = (it for it in references.values() if isinstance(it, list))
        stored = text(file.getvalue()[start : start + length])
        about = f"v{version} tifffile {source.dtype.str} {options}"
        yield {"about": about, **given(json.loads(references[key])), "stored": stored, **expected}


def compressors() -> Iterator[Line]:
    names = "blosc blosc2 brotli bz2 deflate isal lz4 lz4f lz4h5 lzf lzma lzw packbits snappy zlib zlibng zopfli zstd"
    for name in names.split():
        yield from written(name, runs(300), "v2 v3")
    forms: list[tuple[str, dict[str, Any]]] = [
        ("blosc", {"compressor": "lz4", "shuffle": "bitshuffle", "typesize": 2, "level": 9}),
        ("deflate", {"raw": True, "level": 12}),
        ("isal", {"raw": True}),
        ("isal", {"gzip": True}),
        ("lz4", {"header": True, "hc": True}),
        ("lz4f", {"blockchecksum": True, "contentchecksum": True, "contentsize": False, "level": 9}),
        ("lz4h5", {"blocksize": 256}),
        ("lzf", {"header": False}),
        ("lzma", {"check": "crc32", "level": 1}),
        ("zstd", {"level": -5}),
        *(("checksum", {"kind": kind}) for kind in ("adler32", "crc32", "fletcher32", "lookup3")),
        ("checksum", {"kind": "crc32", "prepend": False}),
        ("checksum", {"kind": "lookup3", "value": 5}),
    ]
    for name, settings in forms:
        yield from written(name, runs(300), **settings)
    # imagecodecs has these functions, but leaves it to others to make a codec of them.
    source, gzip = runs(99), [{"id": "imagecodecs_gzip", "level": None}]
    chunk = {"dtype": "<u2", "shape": [99], "codecs": gzip, "stored": text(imagecodecs.gzip_encode(source))}
    yield {"about": "gzip", **chunk, **answer(source, lambda: source, None, None)}
    for name in ("zstd", "lzw", "snappy"):
        yield from written(name, picture("<u2", (4, 5)), order="F", unsupported="F order")
    yield from written("zstd", picture("<u2", (1, 20)), order="F")
    yield from written("checksum", runs(9), kind="h5crc", unsupported="no numcodecs checksum")
    for name in ("lz4f", "lz4h5", "lzf", "lzw", "packbits", "snappy"):
        yield from written(name, np.random.default_rng(2).integers(0, 256, 300, "u1"))
        # The length of what it decodes to is then not known beforehand.
        yield from written("packbits", runs(300), then=name)
    yield from written("packbits", runs(300), then="lz4")
    # Blocks that repeat bytes of earlier ones, and a table that fills up.
    yield from written("lz4f", runs(70_000), blocksizeid=4)
    yield from written("lzw", runs(30_000))
    yield foreign("packbits", b"\xfe\xaa\x80\x02\x80\x00\x2a\x00", "an opening that does nothing, and padding")
    codes = [256, 7, 258, 8, 8, 257]
    old = sum(code << 9 * place for place, code in enumerate(codes)).to_bytes(7, "little")
    yield foreign("lzw", old, "the bit order from before TIFF 6.0")


def blosc2() -> Iterator[Line]:
    for codec in ("blosclz", "lz4", "lz4hc", "zlib"):
        yield from written("blosc2", runs(1500), codec=codec, blocksize=1024, splitmode="always", level=9)
    chains = [["nofilter"], ["bitshuffle"], ["delta"], ["delta", "shuffle"], ["shuffle", "bytedelta"]]
    for filters in chains:
        meta = [2 * (name == "bytedelta") for name in filters]
        yield from written("blosc2", runs(1503), filters=filters, filters_meta=meta, blocksize=1024)
    yield from written("blosc2", runs(1503), filters=["shuffle"], filters_meta=[4], splitmode="never")
    for width in (3, 8, 24):
        yield from written("blosc2", runs(1500), filters=["delta", "shuffle"], typesize=width, blocksize=960)
    yield from written("blosc2", runs(1500), filters=["shuffle", "delta"], blocksize=1024, unsupported="delta after")
    yield from written("blosc2", runs(30), level=0)
    yield from written("blosc2", np.zeros(300, "<u4"))
    yield from written("blosc2", np.full(300, 0x0100_00FF, "<u4"), splitmode="always")
    yield from written("blosc2", picture("<f4", (99,)), filters=["trunc_prec"], filters_meta=[9], tolerance=0)
    yield foreign("blosc2", imagecodecs.blosc_encode(runs(99)), "a chunk of Blosc 1")


def filters() -> Iterator[Line]:
    for name in ("delta", "xor"):
        for dtype, axis in [("u1", -1), ("<i2", 0), ("<f4", -2), ("<u8", 1)]:
            yield from written(name, picture(dtype, (3, 4, 3)), "v2 v3", axis=axis, then="lzw")
        yield from written(name, picture(">u2", (4, 5)), then="zlib")
        yield from written(name, picture("u1", (20,)), shape=None, dtype=None, then="zlib")
        yield from written(name, picture("<u2", (4, 5)), shape=None, dtype=None, unsupported="no shape")
    for name in ("bitorder", "bitshuffle", "delta"):
        yield from written(name, picture("<u2", (4, 5)), order="F", unsupported="F order")
    for dtype, axis, dist in [("<f2", -1, 1), ("<f4", -2, 1), ("<f4", -1, 2), ("<f8", -2, 4)]:
        yield from written("floatpred", picture(dtype, (2, 4, 4)), "v2 v3", axis=axis, dist=dist, then="zstd")
    yield from written("floatpred", picture(">f4", (4, 5)), then="zstd")
    for delta in (False, True):
        for reorder in (False, True):
            yield from written("byteshuffle", picture("<u4", (4, 5)), "v2 v3", delta=delta, reorder=reorder)
            yield from written("byteshuffle", picture(">i2", (2, 4, 3)), axis=-2, delta=delta, reorder=reorder)
    yield from written("bitorder", picture("u1", (4, 5)), "v2 v3", then="packbits")
    yield from written("bitorder", picture("<u2", (4, 5)), "v2 v3")
    yield from written("bitshuffle", picture("<u2", (5, 9)), "v2 v3", then="lz4")
    yield from written("bitshuffle", picture("<u4", (5, 9)), "v3", blocksize=16)
    yield from written("bitshuffle", runs(4203), itemsize=2, then="zstd")


def png_and_webp() -> Iterator[Line]:
    for dtype in ("u1", "<u2"):
        for shape in (GREY, ALPHA, RGB, RGBA):
            yield from written("png", picture(dtype, shape), "v2 v3" if shape == RGB else "v2")
    for lengths in [(1, 5, 1, 7), (9,), (9, 1), (1, 1)]:
        yield from written("png", picture("u1", lengths), "v2 v3")
    yield from written("png", picture("u1", (5, 7, 1)), squeeze=False, level=9, filter="paeth")
    yield from written("spng", picture("<u2", RGBA), "v2 v3")
    yield from written("png", picture(">u2", GREY))

    opaque, translucent = picture("u1", RGBA), picture("u1", RGBA) | 1
    opaque[..., 3] = 255
    yield from written("webp", picture("u1", (1, *RGB)), "v2 v3", lossless=True)
    yield from written("webp", translucent, "v2 v3", lossless=True)
    yield from written("webp", opaque, lossless=True, hasalpha=True)
    for photo in (picture("u1", PHOTO), translucent):
        yield from written("webp", photo, lossless=False, level=80, tolerance=0)
    frames = np.stack([translucent] * 3)
    frames[1, 2:7, 3:9] ^= 0x54
    frames[2, 4:9, ::2, :3] ^= 0x32
    for animation in (frames, frames[..., :3].copy()):
        yield from written("webp", animation, lossless=True)
    yield from written("webp", frames[..., :3].copy(), lossless=False, level=80, tolerance=0)
    yield foreign("webp", imagecodecs.webp_encode(frames), "one frame, without alpha", index=-2, hasalpha=False)


def jpeg() -> Iterator[Line]:
    photo = picture("u1", PHOTO)
    yield from written("jpeg", picture("u1", PHOTO[:2]), "v2 v3", tolerance=0)
    yield from written("jpeg", photo, "v2 v3", tolerance=0)
    for subsampling in ("444", "422", "440", "411"):
        yield from written("jpeg", photo, subsampling=subsampling, optimize=True, tolerance=0)
    yield from written("jpeg", picture("u1", (18, 20, 3)), level=50, tolerance=0)
    yield from written("jpeg", picture("u1", (5, 4, 3)), tolerance=0)
    yield from written("jpeg", photo, fancyupsampling=False, tolerance=0)
    spaces = [
        ("rgb", "rgb"),
        ("ycbcr", "ycbcr"),
        ("bgr", "ycbcr"),
        ("rgba", "ycbcr"),
        ("cmyk", "cmyk"),
        ("cmyk", "ycck"),
    ]
    for data, stored in [*spaces, ("rgb", "gray")]:
        source = picture("u1", (*GREY, 4 if data in ("rgba", "cmyk") else 3))
        yield from written("jpeg", source, colorspace_data=data, colorspace_jpeg=stored, tolerance=0)
    for predictor in range(1, 8):
        yield from written("jpeg", picture("<u2", (5, 7), 12), lossless=True, predictor=predictor)
    yield from written("jpeg", picture("u1", RGB), "v2 v3", lossless=True)
    yield from written("ljpeg", np.array([[0, 32768, 65535], [65535, 0, 1]], "<u2"))
    yield from written("ljpeg", picture("<u2", GREY), "v2 v3")
    yield from written("jpeg", picture("<u2", GREY, 12), unsupported="12 bits")
    deep = imagecodecs.jpeg_encode(picture("<u2", RGB), lossless=True, bitspersample=16)
    yield foreign("jpeg", deep, "lossless, in 16 bits")

    stream = bytes(imagecodecs.jpeg_encode(photo, subsampling="444"))
    segments, at = [], 2
    while not segments or segments[-1][1] != 0xDA:
        segments.append(stream[at : (at := at + 2 + int.from_bytes(stream[at + 2 : at + 4]))])
    tables = b"\xff\xd8" + b"".join(it for it in segments if it[1] in b"\xdb\xc4") + b"\xff\xd9"
    tile = b"\xff\xd8" + b"".join(it for it in segments if it[1] in b"\xc0\xda") + stream[at:]
    yield foreign("jpeg", tile, "shared tables", tables=text(tables), colorspace_data=2)
    yield foreign("jpeg", tile, "unmarked RGB", tables=text(tables), colorspace_jpeg=2, colorspace_data=2)
    yield foreign("jpeg", stream[at:-2], "a shared header", header=text(stream[:at]))
    yield foreign("jpeg", stream, "the luma alone", colorspace_data=1)
    yield foreign("jpeg", stream, "RGB as grey", colorspace_jpeg="RGB", colorspace_data="GRAY")


def jpeg2000() -> Iterator[Line]:
    for dtype, shape in [("u1", GREY), ("i1", ALPHA), ("u1", RGB), ("<u2", RGBA), ("<i2", RGB), ("<u2", (6, 7, 5))]:
        yield from written("jpeg2k", picture(dtype, shape), "v2 v3" if shape == RGB else "v2", reversible=True)
    yield from written("jpeg2k", picture("<i2", (1, 33, 35)), codecformat="j2k", resolutions=3)
    yield from written("jpeg2k", picture("<u2", GREY, 12), bitspersample=12)
    yield from written("jpeg2k", picture("<u4", RGB, 19), bitspersample=19)
    yield from written("jpeg2k", picture("u1", (3, *GREY)), "v2 v3", planar=True, mct=False)
    yield from written("jpeg2k", picture("u1", RGB), colorspace="sycc", tolerance=0)
    yield from written("jpeg2k", picture("u1", PHOTO), level=40, reversible=False, resolutions=3, tolerance=1)
    yield from written("jpeg2k", picture("<u2", (33, 35)), level=60, reversible=False, resolutions=3, tolerance=1)
    yield from written("jpeg2k", picture("u1", PHOTO), level=35, reversible=True, resolutions=3, tolerance=1)
    yield from written("jpeg2k", picture("<u4", GREY, 24), bitspersample=24, unsupported="24 bits")
    yield from written("jpeg2k", picture("u1", GREY), skipres=1, unsupported="skipres")
    yield from written("jpeg2k", picture("u1", GREY), order="F", unsupported="F order")
    yield from written("jpeg2k", picture(">i2", GREY))


def jpegxl() -> Iterator[Line]:
    for dtype, shape in [("u1", GREY), ("u1", ALPHA), ("u1", RGB), ("<u2", GREY), ("<u2", RGBA)]:
        yield from written("jpegxl", picture(dtype, shape), "v2 v3" if shape == RGB else "v2", lossless=True)
    for dtype in ("<f2", "<f4"):
        yield from written("jpegxl", odd_floats(dtype, GREY), lossless=True)
        yield from written("jpegxl", picture(dtype, (5, 7, 4)), lossless=True)
    yield from written("jpegxl", odd_floats("<f2", (5, 7, 4)), lossless=True)
    yield from written("jpegxl", picture("<u2", GREY, 12), bitspersample=12, usecontainer=True)
    yield from written("jpegxl", picture("<u2", (5, *GREY), 12), "v2 v3", planar=True, bitspersample=12)
    yield from written("jpegxl", picture("u1", (3, *GREY)), planar=True, photometric="gray")
    yield from written("jpegxl", picture("u1", (2, *RGB)), "v2 v3")
    yield from written("jpegxl", odd_floats("<f2", (5, *GREY)))
    yield foreign("jpegxl", imagecodecs.jpegxl_encode(picture("u1", (3, *RGB))), "one frame", index=1)
    lossy = [
        ("u1", PHOTO, 1),
        ("u1", GREY, 1),
        ("u1", RGBA, 1),
        ("<u2", RGB, 2),
        ("<f2", RGB, 1e-3),
        ("<f4", RGB, 1e-4),
    ]
    for dtype, shape, tolerance in lossy:
        yield from written("jpegxl", picture(dtype, shape), lossless=False, distance=1.0, tolerance=tolerance)


def tiffs() -> Iterator[Line]:
    photo = picture("u1", (16, 16, 3))
    yield from tiff(photo, compression="lzw", predictor=True)
    yield from tiff(picture("<u2", (16, 16)), compression="zlib", predictor=True, byteorder=">")
    yield from tiff(picture("<f4", (16, 16)), compression="zstd", predictor=True, byteorder=">")
    yield from tiff(photo, 0, compression="jpeg")
    yield from tiff(photo, 0, compression="jpeg", compressionargs={"outcolorspace": "rgb"})
    yield from tiff(picture("<u2", (16, 16)), compression="jpeg2000")
    yield from tiff(picture("<u2", (16, 16)), compression="png", byteorder=">")


if __name__ == "__main__":
    warnings.simplefilter("ignore", zarr.errors.ZarrUserWarning)
    imagecodecs.numcodecs.register_codecs(verbose=False)
    imagecodecs.zarr.register_codecs(verbose=False)
    families = [compressors, blosc2, filters, png_and_webp, jpeg, jpeg2000, jpegxl, tiffs]
    lines = [json.dumps({"family": family.__name__, **line}) for family in families for line in family()]
    Path(__file__).with_name("chunks.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"imagecodecs {imagecodecs.__version__}: {len(lines)} chunks")
