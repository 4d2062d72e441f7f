# `/reviewbot run` or `/reviewbot dismiss` in a comment, from someone with write access, reruns reviewbot.yml.
# It works once it is on the default branch.
name: reviewbot comment

# This workflow can write, so it must never check out or run the pull request. It only asks GitHub for the rerun.
on:
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  workflow_run:
    workflows: [reviewbot reply]
    types: [completed]

permissions: {}

jobs:
  rerun:
    if: >-
      github.event.workflow_run.conclusion == 'success' ||
      github.event.issue.pull_request && startsWith(github.event.comment.body, '/reviewbot ')
    runs-on: ubuntu-latest
    timeout-minutes: 90 # a dismissal waits for a review that is under way
    permissions:
      actions: write # to rerun the review
      contents: read
      pull-requests: write # to answer the comment
    outputs:
      run-id: ${{ steps.reviewbot.outputs.run-id }}
      head: ${{ steps.reviewbot.outputs.head }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: reviewbot
        uses: ./ # zizmor: ignore[self-repository] actionlint does not read `$/`
        with:
          command: rerun
          wait: true

  # What a workflow's token starts need not start reviewbot-post.yml. If both post, nothing appears twice.
  post:
    needs: rerun
    if: needs.rerun.outputs.run-id
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: reviewbot-post-${{ needs.rerun.outputs.head }}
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
          run-id: ${{ needs.rerun.outputs.run-id }}
