# Do this pull request's tests hold its change? To gate merges, make the check `review` a required one.
name: reviewbot

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # the title and the base branch bear on the verdict
  merge_group:

permissions: {}

concurrency:
  group: reviewbot-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  # This job runs the pull request's code. Give it no secrets and no right to write.
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 50
    permissions:
      contents: read
      pull-requests: read # for the title, the labels and the dismissals
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          ref: ${{ github.event.pull_request.head.sha || github.sha }}
          fetch-depth: 0
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          cache: false
      - run: python -m venv .venv && .venv/bin/pip install -q -e '.[dev]'
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not read `$/`
        with:
          python: .venv/bin/python
          budget: 2400 # the suite starts many processes
