# `/reviewbot run` in a comment, from someone with write access, reruns reviewbot.yml.
# It works once it is on the default branch.
name: reviewbot comment

# This workflow can write, so it must never check out or run the pull request. It only asks GitHub for the rerun.
on:
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]

permissions: {}

jobs:
  rerun:
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/reviewbot run')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      actions: write # to rerun the review
      contents: read
      pull-requests: write # to react to the comment
    outputs:
      run-id: ${{ steps.reviewbot.outputs.run-id }}
      head: ${{ steps.reviewbot.outputs.head }}
    steps:
      - id: reviewbot
        uses: someone/reviewbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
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
      - id: reviewbot
        uses: someone/reviewbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        with:
          command: post
          run-id: ${{ needs.rerun.outputs.run-id }}
