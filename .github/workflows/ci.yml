name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Tests and lint, script: .ci/run }
          - { name: Packages, script: scripts/package }
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install what the checkout needs
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git python3-venv
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # The tests take conda-forge's small LibTorch. The packages take the wheel, for its CUDA headers.
      - if: matrix.script == '.ci/run'
        uses: mamba-org/setup-micromamba@v2
      - run: ${{ matrix.script }}
      - if: matrix.script == 'scripts/package'
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/release/packages/tensorloupe*
          if-no-files-found: error
