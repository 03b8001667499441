"""The progress of a chore: callbacks, and the bar."""

import io
import sys
import threading
from types import SimpleNamespace
from unittest import mock

import pytest
import zarr
import zarrkit
from support import assert_same, numbers, web_server
from zarrkit._chores import progress

VALUES = numbers((8, 64), "i4")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zarr.create_array("a", data=VALUES, chunks=(1, 64))


@pytest.mark.parametrize(
    "chore",
    [
        lambda **options: zarrkit.copy("a", "b", **options),
        lambda **options: zarrkit.validate("a", data=True, **options),
        lambda **options: zarrkit.diff("a", VALUES, **options),
        lambda **options: zarrkit.cat("a", format="raw", **options),
        lambda **options: zarrkit.digest("a", **options),
        lambda **options: zarrkit.stats("a", **options),
        lambda **options: zarrkit.view("a", **options),
    ],
)
def test_a_callback_sees_the_end_on_the_callers_thread(chore):
    seen = []
    chore(progress=lambda it: seen.append((it, threading.current_thread())))
    last, thread = seen[-1]
    assert (last.fraction, last.unit, thread) == (1, "bytes", threading.current_thread())
    assert last.done >= VALUES.nbytes


def test_a_callback_that_raises_stops_the_work(tmp_path):
    told = threading.Event()

    def stop(progress):
        assert progress.done == 0
        told.set()
        raise InterruptedError

    with web_server(tmp_path, lambda path: "/c/" in path and told.wait(20)) as url:
        with pytest.raises(InterruptedError):
            zarrkit.digest(f"{url}/a", progress=stop)
        assert_same(zarrkit.open(f"{url}/a")[...], VALUES)


@pytest.mark.parametrize(
    ("stream", "wanted", "is_long", "is_drawn"),
    [
        (Terminal, None, True, True),
        (Terminal, None, False, False),
        (Terminal, False, True, False),
        (io.StringIO, None, True, False),
        (io.StringIO, True, False, True),
    ],
)
def test_when_the_bar_is_drawn(monkeypatch, stream, wanted, is_long, is_drawn):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "PATIENCE", 0 if is_long else 1e6)
    zarrkit.digest("a", progress=wanted)
    if is_drawn:
        _, first, *_, wiped, end = sys.stderr.getvalue().split("\r")
        assert first.startswith("hashing [") and " of 2.0 KiB" in first
        assert wiped.isspace() and not end
    else:
        assert not sys.stderr.getvalue()


def test_a_notebook_gets_one_display_which_is_then_emptied(monkeypatch):
    display = mock.Mock()
    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=None), display=SimpleNamespace(display=display)
    )
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    zarrkit.tree("a", storage=True)
    [((forms,), options)] = display.call_args_list
    assert "<progress" in forms["text/html"] and "of 1 nodes" in forms["text/plain"] and options["display_id"]
    display.return_value.update.assert_called_with({"text/plain": ""}, raw=True)
