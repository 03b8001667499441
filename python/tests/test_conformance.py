"""The conformance suite, through `zarrkit.open` and through the pipeline."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import zarrkit
from support import CASES, ROOT

# zarr-python misreads these cases' metadata, before any pipeline is given it.
MISREAD = {
    "v2/deviations/spec-fill-zero-for-string",
    "v3/cast_value/spec-scalar-map-duplicate",
    "v3/deviations/spec-fill-zero-for-string",
    "v3/deviations/spec-structured-base64-big",
    "v3/fill/spec-hex-float16",
}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Each adapter's results. The two run side by side."""
    folder, runner = tmp_path_factory.mktemp("reports"), os.environ["ZARRKIT_TEST_RUNNER"]
    runs = {}
    for name in ("open", "pipeline"):
        options = ["--allow-failures", "--timeout=120", "--cases", CASES, "--json", folder / name]
        adapter = [sys.executable, Path(__file__).with_name(f"{name}_adapter.py")]
        runs[name] = subprocess.Popen([runner, *options, "--", *adapter], stdout=subprocess.DEVNULL)
    assert [run.wait() for run in runs.values()] == [0, 0]
    return {name: json.loads((folder / name).read_text())["cases"] for name in runs}


def test_open_passes_every_case(reports):
    assert [case for case in reports["open"] if case["status"] not in ("passed", "skipped")] == []
    assert sum(case["status"] == "passed" for case in reports["open"]) > 1100


def test_the_strict_pipeline_passes_every_case_whose_metadata_zarr_python_reads(reports):
    alone = json.loads((ROOT / "conformance/results/zarr-python-3.json").read_text())["cases"]

    def outcome(case):
        if case["status"] in ("passed", "skipped"):
            return case["status"]
        if "NotOpenedError" in case["detail"] or "so zarr-python misses chunks" in case["detail"]:
            return "refused by zarr-python"
        if case["fault"] == "accepted" == alone[case["case"]]["outcome"]:
            fault = json.loads((CASES / case["case"] / "case.json").read_text())["fault"]
            if fault == "metadata":
                return "let through by zarr-python"
        return "misread by zarr-python" if case["case"] in MISREAD else "failed"

    assert [case for case in reports["pipeline"] if outcome(case) == "failed"] == []
    counts = Counter(map(outcome, reports["pipeline"]))
    assert counts["passed"] > 890, counts
    assert counts["misread by zarr-python"] == len(MISREAD)


def test_every_bad_store_is_an_exception_that_says_why():
    """Those that the runner skips are here too: the cases of limits and of pickles."""
    cases = {path.parent: json.loads(path.read_bytes()) for path in CASES.glob("*/*/*/case.json")}
    bad = {folder: case for folder, case in cases.items() if "refuse" in case}
    assert len(bad) > 280
    for folder, case in bad.items():
        with pytest.raises(zarrkit.Error) as caught:
            zarrkit.open(next(folder.glob("store*")), case["node"])[...]
        assert case["refuse"].lower() in str(caught.value).lower(), folder
        if case["fault"] == "chunk" and (folder / "store").is_dir():
            assert (folder / "store" / caught.value.key).exists(), folder
            assert caught.value.key in str(caught.value), folder
