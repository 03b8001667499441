"""What the tests share."""

import contextlib
import functools
import http.server
import os
import threading
from pathlib import Path

import numpy as np
import zarr

ROOT = Path(__file__).parents[2]
CASES = ROOT / "conformance/stores"
OURS = {"codec_pipeline.path": "zarrkit.CodecPipeline", "codec_pipeline.strict": True}
THEIRS = {"codec_pipeline.path": "zarr.core.codec_pipeline.BatchedCodecPipeline"}


def reopened(array, settings, store=None):
    """The same array under other settings, and perhaps in another store."""
    with zarr.config.set(settings):
        place = zarr.storage.StorePath(array.store if store is None else store, array.path)
        return zarr.Array(zarr.AsyncArray(array.metadata, place, array.config))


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


def s3fs_options():
    names = {"endpoint_url": "AWS_ENDPOINT_URL", "key": "AWS_ACCESS_KEY_ID", "secret": "AWS_SECRET_ACCESS_KEY"}
    return {option: os.environ[name] for option, name in names.items()}


@contextlib.contextmanager
def web_server(folder, before=lambda path: None):
    """Serves a folder on loopback, and gives its URL. `before` sees each request's path."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            before(self.path)
            return super().send_head()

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
