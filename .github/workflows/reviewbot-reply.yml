# Wakes reviewbot-comment.yml when someone replies `/reviewbot dismiss REASON` in a finding's thread.
name: reviewbot reply
run-name: "Reply on #${{ github.event.pull_request.number }}"

# On a fork's pull request this event has no right to write, so the other workflow does the work.
on:
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  reply:
    if: startsWith(github.event.comment.body, '/reviewbot dismiss')
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The workflow 'reviewbot comment' takes it from here."
