# A tag such as v0.2.0 builds the command and the wheel for each system, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu on offer, since a binary needs at least the glibc that it was built with.
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: macos-15, name: macos-arm64, features: metal }
          - { runner: windows-2022, name: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: rustup update stable
      - run: cargo build --release --locked --features "${{ matrix.features }}"
      - run: pip wheel ./crates/python --wheel-dir dist
        env:
          MATURIN_PEP517_ARGS: ${{ matrix.features && format('--features {0}', matrix.features) || '' }}
      - name: Run the main job from each
        run: |
          pip install dist/*.whl
          .ci/installed "$PWD/target/release/codemix"
          .ci/installed codemix
      - name: Pack the command
        run: tar -czf "dist/codemix-${{ matrix.name }}.tar.gz" LICENSE-* -C target/release "codemix${{ matrix.suffix }}"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: dist/*

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
