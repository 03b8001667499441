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
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      # OWNER is the account that has zarrkit's repository. The revision pins the cases. A release's tag
      # installs its wheel, and there is no release yet. Any other revision is built, with the machine's Rust.
      - uses: OWNER/zarrkit/conformance/action@main
        with:
          adapter: python adapter.py
          known-failures: known-failures.txt
          junit: report.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: zarr-conformance
          path: report.xml
