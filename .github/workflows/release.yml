# Builds and tries the Python package, the tool and the conformance runner. A tag also drafts a release
# with their files. Nothing goes to a package registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        # The oldest C libraries that the results are to run with.
        image: [manylinux_2_28, musllinux_1_2]
        arch: [x86_64, aarch64]
    runs-on: ${{ matrix.arch == 'aarch64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 90
    env:
      IMAGE: quay.io/pypa/${{ matrix.image }}_${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v6
      # Not the job's `container`, since actions do not run on Alpine for Arm.
      - run: |
          docker run --rm --interactive --env RUSTUP_TOOLCHAIN --volume "$PWD:/source" --workdir /source "$IMAGE" bash -euo pipefail <<'END'
          curl --proto '=https' --fail --silent --show-error --output /tmp/rustup.sh https://sh.rustup.rs
          sh /tmp/rustup.sh -y --profile minimal --default-toolchain "$RUSTUP_TOOLCHAIN" </dev/null
          PATH="$HOME/.cargo/bin:$PATH" /opt/python/cp311-cp311/bin/python .ci/release.py wheel tool runner </dev/null
          END
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.image }}-${{ matrix.arch }}
          path: target/dist
          if-no-files-found: error

  desktop:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15-intel, python: x64 }
          - { runner: macos-15, python: arm64 }
          - { runner: windows-2025, python: x64 }
          - { runner: windows-11-arm, python: arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      # Windows would check out the packages' licences, which are links, as text, and change the line ends.
      - run: |
          git config --global core.symlinks true
          git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          architecture: ${{ matrix.python }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: python .ci/release.py wheel tool runner
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

  source:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python3 .ci/release.py source runner-source
      - uses: actions/upload-artifact@v6
        with:
          name: source
          path: target/dist
          if-no-files-found: error

  npm:
    needs: [linux, desktop]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          path: target/dist
          merge-multiple: true
      - run: python3 .ci/release.py npm
      - uses: actions/upload-artifact@v6
        with:
          name: npm
          path: target/dist/*.tgz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, desktop, source, npm]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Check that the tag is the version that was built
        # This file has Cargo's spelling of the version. Python's differs for a pre-release.
        run: test -f "zarrkit-${GITHUB_REF_NAME#v}-x86_64-unknown-linux-gnu.tar.gz"
      - run: sha256sum zarr* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "$GITHUB_REF_NAME" zarr* SHA256SUMS
