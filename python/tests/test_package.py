"""What the wheel installs."""

import importlib.metadata
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import zarr
import zarrkit
from zarrkit import _native


def command(*arguments):
    return subprocess.run([Path(sys.executable).with_name("zarrkit"), *arguments], capture_output=True, text=True)


def test_the_command_has_the_tools_output_and_statuses(tmp_path):
    zarr.create_array(tmp_path, shape=(3,), dtype="u1")[:] = [4, 5, 6]
    assert json.loads(command("cat", tmp_path, "--format", "json").stdout) == [4, 5, 6]
    assert command("cat", tmp_path, "--format", "raw").stdout == "\4\5\6"
    assert command("--version").stdout.split() == ["zarrkit", zarrkit.__version__]
    assert (command("info", tmp_path / "absent").returncode, command("no-such-command").returncode) == (1, 2)


def test_it_is_typed_and_its_stub_names_everything():
    assert {"py.typed", "_native.pyi"} <= {file.name for file in importlib.metadata.files("zarrkit")}
    stub = Path(_native.__file__).with_name("_native.pyi").read_text()
    for name in (name for name in dir(_native) if not name.startswith("_")):
        assert any(form in stub for form in (f"class {name}:", f"def {name}(", f"{name}: ")), name


def test_zarr_finds_the_pipeline_without_an_import():
    script = """if True:
        import zarr
        zarr.config.set({"codec_pipeline.path": "zarrkit.CodecPipeline"})
        print(type(zarr.zeros(3).async_array.codec_pipeline))"""
    assert "zarrkit.CodecPipeline" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_a_panic_is_an_ordinary_exception():
    with pytest.raises(zarrkit.Error, match="a bug in zarrkit: asked for"):
        _native.panic()


def test_an_exception_keeps_its_key_in_a_pickle(tmp_path):
    (tmp_path / "zarr.json").write_text("{")
    with pytest.raises(zarrkit.InvalidError) as caught:
        zarrkit.open(tmp_path)
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), again.key, str(again)) == (zarrkit.InvalidError, "zarr.json", str(caught.value))
