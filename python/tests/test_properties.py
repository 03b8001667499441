"""zarr-python's pipeline and ours agree, on the arrays and indices of zarr-python's own strategies."""

import tempfile

import hypothesis.extra.numpy as npst
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from support import OURS, THEIRS, assert_same, reopened
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync
from zarr.storage import LocalStore, MemoryStore, WrapperStore
from zarr.testing import strategies as zs

SHAPES = npst.array_shapes(max_dims=3, min_side=1, max_side=7)
ARRAYS = {
    "any": zs.arrays(shapes=SHAPES, attrs=st.none()),
    "sharded": zs.sharded_arrays(shapes=SHAPES),
    "rectilinear": zs.rectilinear_arrays(shapes=npst.array_shapes(max_dims=3, min_side=2, max_side=6)),
}


def basic(shape):
    return zs.basic_indices(shape=shape)


def orthogonal(shape):
    return zs.orthogonal_indices(shape=shape).map(lambda pair: pair[0])


def vectorised(shape):
    points = npst.integer_array_indices(shape=shape, result_shape=npst.array_shapes(max_dims=2))
    return points | npst.arrays(bool, shape)


INDEXING = {
    "basic": (basic, lambda array: array),
    "orthogonal": (orthogonal, lambda array: array.oindex),
    "vectorised": (vectorised, lambda array: array.vindex),
}


def copy_of(store, into):
    async def copy():
        for key in [key async for key in store.list()]:
            await into.set(key, await store.get(key, default_buffer_prototype()))

    sync(copy())
    return into


@pytest.mark.parametrize("arrays", ARRAYS)
@pytest.mark.parametrize("indexing", INDEXING)
@given(data=st.data())
def test_reads_and_writes_agree(indexing, arrays, data):
    indices, indexer = INDEXING[indexing]
    with zarr.config.set(THEIRS), tempfile.TemporaryDirectory() as folder:
        theirs = data.draw(ARRAYS[arrays])
        stores = {"folder": LocalStore(folder), "memory": MemoryStore(), "wrapper": WrapperStore(MemoryStore())}
        ours = reopened(theirs, OURS, copy_of(theirs.store, stores[data.draw(st.sampled_from(list(stores)))]))
        index = data.draw(indices(theirs.shape))
        selected = indexer(theirs)[index]
        assert_same(indexer(ours)[index], selected)

        # Each element's new value follows from its place, so it does not matter which of two writes to one wins.
        with zarr.config.set(OURS):
            source = zarr.create_array({}, data=data.draw(npst.arrays(theirs.dtype, theirs.shape)), chunks=theirs.shape)
        values = np.asarray(indexer(reopened(source, THEIRS))[index], theirs.dtype)
        indexer(theirs)[index] = values
        indexer(ours)[index] = values
        # zarr-python takes any NaN for a fill value of NaN, so the bits may differ.
        np.testing.assert_array_equal(reopened(ours, THEIRS)[...], theirs[...], strict=True)
        assert_same(ours[...], reopened(ours, THEIRS)[...])


@given(data=st.data())
def test_what_we_write_they_read(data):
    """The strategy itself writes, through our pipeline. Its shapes include empty axes."""
    values = data.draw(zs.numpy_arrays(shapes=npst.array_shapes(min_side=0, max_side=5)))
    array = data.draw(zs.arrays(arrays=st.just(values), attrs=st.none()))
    np.testing.assert_array_equal(reopened(array, THEIRS)[...], values)
