# Posts the report of reviewbot.yml, also for forks. It works once it is on the default branch.
name: reviewbot post

# This workflow can write, so it must never check out or run the pull request. It reads the report as untrusted data.
on:
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [reviewbot]
    types: [completed]

permissions: {}

jobs:
  post:
    if: github.event.workflow_run.conclusion == 'success' || github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: reviewbot-post-${{ github.event.workflow_run.head_sha }}
    permissions:
      actions: read # to download the report
      contents: read # `write` would also resolve the threads of closed findings
      pull-requests: write # for the summary and the review
      statuses: write # for the commit status
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: reviewbot
        uses: ./ # zizmor: ignore[self-repository] actionlint does not read `$/`
        with:
          command: post
          run-id: ${{ github.event.workflow_run.id }}
