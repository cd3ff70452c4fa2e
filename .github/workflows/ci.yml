name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: rustup toolchain install 1.95.0 --no-self-update --profile default && rustup default 1.95.0
      # The host scenarios and some fault tests make namespaces of their own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.95.0 --no-self-update --profile default && rustup default 1.95.0
      - run: cargo clippy --locked --workspace --exclude xtask --all-targets -- -D warnings
      # These runners lack some of the programs that the tests use, so a test may be skipped here.
      - run: env -u CI cargo test --no-fail-fast --locked --workspace --exclude xtask
