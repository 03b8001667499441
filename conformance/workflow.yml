# Runs the Zarr conformance suite in GitHub Actions. Copy this to .github/workflows/, and put your
# own setup and adapter in place of Python's.
name: Zarr conformance

on: [push, pull_request]

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      # The cases come inside the runner, so its version pins them.
      - run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked zarr-conformance@0.1.0
      - run: zarr-conformance --known-failures known-failures.txt --junit report.xml -- python adapter.py
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: zarr-conformance
          path: report.xml
