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
      - id: reviewbot
        uses: someone/reviewbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        with:
          command: post
          run-id: ${{ github.event.workflow_run.id }}
