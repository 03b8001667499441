"""What the tests share."""

import contextlib
import functools
import http.server
import os
import threading
from dataclasses import dataclass
from pathlib import Path

import hypothesis.extra.numpy as npst
import numpy as np
import zarr
from hypothesis import strategies as st
from zarr.codecs import GzipCodec

ROOT = Path(__file__).parents[2]
CASES = ROOT / "conformance/stores"
OURS = {"codec_pipeline.path": "zarrkit.CodecPipeline", "codec_pipeline.strict": True}
LENIENT = OURS | {"codec_pipeline.strict": False}
THEIRS = {"codec_pipeline.path": "zarr.core.codec_pipeline.BatchedCodecPipeline"}

INTEGERS = st.integers(-4, 3)
ITEMS = st.one_of(
    st.sampled_from([None, ..., True, False, [], np.uint8(1), np.array(2), 1.0, "a", np.ones((5, 3), bool)]),
    INTEGERS,
    st.slices(8),
    st.lists(INTEGERS, min_size=1, max_size=3),
    npst.arrays(st.sampled_from(["i1", ">i8"]), st.sampled_from([(1,), (3,), (2, 1), (2, 3)]), elements=INTEGERS),
    npst.arrays(bool, st.sampled_from([(4,), (5,), (3,), (4, 5)])),
)
KEYS = ITEMS | st.lists(ITEMS, max_size=5).map(tuple)
"""Indices of every form for the shape (4, 5, 3, 6), of which some are wrong."""


@dataclass(frozen=True)
class OtherGzip(GzipCodec):
    """gzip from another package, so zarr-python's pipeline takes over."""


def reopened(array, settings, store=None):
    """The same array under other settings, and perhaps in another store."""
    with zarr.config.set(settings):
        place = zarr.storage.StorePath(array.store if store is None else store, array.path)
        return zarr.Array(zarr.AsyncArray(array.metadata, place, array.config))


def theirs(store):
    """The node, as zarr-python opens it. Its own pipeline stays on until the test ends, for a group's arrays."""
    zarr.config.set(THEIRS)
    return zarr.open(store, mode="r+")


def assert_same(found, expected):
    """The same type, shape and bits."""
    assert type(found) is type(expected)
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if found.dtype.kind in "OT":
        assert found.tolist() == expected.tolist()
    else:
        assert found.tobytes() == expected.tobytes(), f"{found!r} is not {expected!r}"


def numbers(shape, dtype="i4"):
    return np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def local_cluster(workers):
    from distributed import LocalCluster

    # Even without a dashboard the scheduler serves its health over HTTP, and would take a fixed port for that.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    address = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": scheduler}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **address)


def s3fs_options():
    names = {"endpoint_url": "AWS_ENDPOINT_URL", "key": "AWS_ACCESS_KEY_ID", "secret": "AWS_SECRET_ACCESS_KEY"}
    return {option: os.environ[name] for option, name in names.items()}


@contextlib.contextmanager
def web_server(folder, before=lambda path: None):
    """Serves a folder on loopback, and gives its URL. `before` sees each request's path, and may say "refuse"."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(400) if before(self.path) == "refuse" else super().send_head()

        def log_message(self, *arguments):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
