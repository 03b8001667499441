"""Writes the `imagecodecs-*` cases with zarr-python 3 and imagecodecs: write_imagecodecs.py [STORES].

A case must be read exactly and written again, so the lossy and read-only forms are among the tests
of zarr-codecs instead.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import imagecodecs.numcodecs
import imagecodecs.zarr
import write_zarr3
import zarr
from goldens.elements import Json
from goldens.model import LITTLE, Array, Case, codec, numcodec
from goldens.output import generate
from goldens.values import steps, wave

PRACTICE = "imagecodecs defines its codecs in its numcodecs.py and zarr.py, under the same names in v2 and v3."
COMPRESSORS = ["blosc2", "deflate", "lz4", "lz4f", "lzw", "packbits", "snappy", "zstd"]
RUNS = Array("<u2", (20, 12), (8, 12), values=steps)
IMAGES = {
    "png": ("grey PNG image of 16 bits, without the axis of length 1", Array("<u2", (3, 6, 5), (1, 7, 5)), {}),
    "webp": ("lossless RGB WebP image", Array("u1", (8, 5, 3), (3, 5, 3)), {"lossless": True}),
}
PREDICTORS = {"delta": Array("<i2"), "floatpred": Array("<f4", values=wave), "xor": Array("<f8", values=wave)}


def both(name: str, about: str, array: Array, v2: list[Json], v3: list[Json]) -> Iterator[Case]:
    path = f"imagecodecs/{name}"
    yield Case("v2", path, about, replace(array, filters=v2[:-1], compressor=v2[-1]), practice=PRACTICE)
    yield Case("v3", path, about, replace(array, codecs=v3), practice=PRACTICE)


def cases() -> Iterator[Case]:
    for name in COMPRESSORS:
        full = f"imagecodecs_{name}"
        yield from both(name, f"Chunks are compressed by {full}.", RUNS, [numcodec(full)], [LITTLE, codec(full)])
    for name, array in PREDICTORS.items():
        full = f"imagecodecs_{name}"
        v2 = [numcodec(full, shape=array.chunks, dtype=array.dtype), numcodec("imagecodecs_zlib")]
        v3 = [codec(full), *([] if name == "floatpred" else [LITTLE]), codec("imagecodecs_zlib")]
        yield from both(name, f"{full} starts again in each row.", array, v2, v3)
    for name, (about, array, settings) in IMAGES.items():
        full = f"imagecodecs_{name}"
        v2, v3 = [numcodec(full, **settings)], [codec(full, **settings)]
        yield from both(name, f"Each chunk is a {about}.", array, v2, v3)
    yield Case(
        "v2",
        "imagecodecs/delta-without-shape",
        "imagecodecs_delta has no shape or dtype, so it encodes rows of numbers and decodes one line of bytes.",
        Array("<i2", filters=[numcodec("imagecodecs_delta")], compressor=numcodec("imagecodecs_zlib")),
        practice="imagecodecs itself reads such a chunk as other values than it wrote.",
        refuse="no shape",
        rule="codec-setting-unsupported",
        fault="unsafe",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", zarr.errors.ZarrUserWarning)
    imagecodecs.numcodecs.register_codecs(verbose=False)
    imagecodecs.zarr.register_codecs(verbose=False)
    writer = f"zarr-python {zarr.__version__}, imagecodecs {imagecodecs.__version__}"
    generate("imagecodecs", writer, write_zarr3.write, cases())
