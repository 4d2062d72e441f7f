- id: reviewbot
  name: reviewbot
  description: Check that the tests hold the change that is being pushed.
  entry: reviewbot run --brief --pushed
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true  # or minor findings, which let the push through, would not be shown
  minimum_pre_commit_version: "3.2.0"
