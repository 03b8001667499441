"""zarrkit and NumPy go through the same steps, and zarr-python reads what zarrkit has stored."""

import pickle
import tempfile

import hypothesis.extra.numpy as npst
import numpy as np
import zarrkit
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support import assert_same, theirs

DTYPES = st.sampled_from(["?", "i1", "u2", "i8", "f4", "c16", "M8[s]", "S2", "U2", "T"])


def shapes(rank, least=0, most=6):
    return st.tuples(*[st.integers(least, most)] * rank)


class Model(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.count = tempfile.TemporaryDirectory(), 0

    def teardown(self):
        self.folder.cleanup()

    def values(self, shape, dtype):
        """Others at each call, and now and then the fill value."""
        size = int(np.prod(shape))
        self.count += size
        return (np.arange(self.count - size, self.count) % 97).reshape(shape).astype(dtype)

    @initialize(data=st.data())
    def start(self, data):
        self.create(data)

    @rule(data=st.data())
    def create(self, data):
        rank, dtype = data.draw(st.integers(0, 3)), data.draw(DTYPES)
        shape, chunks, counts = (data.draw(shapes(rank, *sides)) for sides in ((0, 6), (1, 4), (1, 3)))
        layouts = [{"zarr_format": 3}, {"zarr_format": 2}, {"zarr_format": 2, "order": "F"}]
        sharded = {"zarr_format": 3, "shards": np.multiply(chunks, counts).tolist()}
        layout = data.draw(st.sampled_from([sharded, sharded, *layouts] if rank else layouts))
        self.fill = np.array(data.draw(st.integers(0, 1))).astype(dtype)
        self.expected = np.full(shape, self.fill)
        options = {"chunks": chunks, "fill_value": self.fill[()], "cache": data.draw(st.sampled_from([0, 1500, 10**6]))}
        self.array = zarrkit.create(self.folder.name, shape=shape, dtype=dtype, overwrite=True, **layout, **options)

    def assign(self, data, key):
        shape = np.shape(self.expected[key])
        kept = data.draw(st.integers(0, len(shape)))
        shape = [data.draw(st.sampled_from([length, length, 1])) for length in shape[kept:]]
        value = data.draw(st.sampled_from([self.values(shape, self.fill.dtype)] * 3 + [self.fill]))
        # Now and then through another handle, which the first one's cache must notice.
        array = data.draw(st.sampled_from([self.array, pickle.loads(pickle.dumps(self.array))]))
        array[key] = self.expected[key] = value
        assert_same(self.array[key], self.expected[key])

    @rule(data=st.data())
    def assign_to_slices(self, data):
        self.assign(data, data.draw(npst.basic_indices(self.expected.shape, allow_newaxis=True)))

    @precondition(lambda self: self.expected.size and self.expected.ndim)
    @rule(data=st.data())
    def assign_to_points(self, data):
        shape = self.expected.shape[: data.draw(st.integers(1, self.expected.ndim))]
        self.assign(data, data.draw(npst.integer_array_indices(shape) | npst.arrays(bool, shape)))

    @precondition(lambda self: self.expected.ndim)
    @rule(data=st.data(), count=st.integers(0, 5), is_streamed=st.booleans())
    def append(self, data, count, is_streamed):
        axis = data.draw(st.integers(0, self.expected.ndim - 1))
        shape = [count if n == axis else length for n, length in enumerate(self.expected.shape)]
        values = self.values(shape, self.fill.dtype)
        self.expected = np.concatenate([self.expected, values], axis)
        if is_streamed and values.size:
            with self.array.appender(axis) as stream:
                for index in range(count):
                    stream.write(np.take(values, index, axis))
        else:
            assert self.array.append(values, axis) == self.expected.shape

    @rule(data=st.data())
    def resize(self, data):
        shape = data.draw(shapes(self.expected.ndim, 0, 8))
        kept, old = (*map(slice, map(min, shape, self.expected.shape)), ...), self.expected
        self.expected = np.full(shape, self.fill)
        self.expected[kept] = old[kept]
        self.array.resize(shape)

    @invariant()
    def all_read_the_same(self):
        assert_same(self.array[...], self.expected)
        stored = theirs(self.folder.name)
        assert (stored.shape, np.asarray(stored[...]).tolist()) == (self.expected.shape, self.expected.tolist())


TestModel = Model.TestCase
TestModel.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=10)
