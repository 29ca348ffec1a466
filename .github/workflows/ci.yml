name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The tests start a Slurm of their own, which takes root and a host name on loopback.
    container:
      image: python:3.11-bookworm
      options: --init --hostname localhost
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test runs the first release
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
