# Do this pull request's tests hold its change? To gate merges, make the check `review` a required one.
name: reviewbot

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: reviewbot-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  # This job runs the pull request's code. Give it no secrets and no right to write.
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: read # for the title and the labels
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          ref: ${{ github.event.pull_request.head.sha || github.sha }}
          fetch-depth: 0
      # Set up here what the tests need, as your own test job does. Failing that, reviewbot builds an environment.
      - uses: someone/reviewbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
