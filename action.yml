name: reviewbot
description: Do this pull request's tests hold its change? docs/github.md has the set-up and the security model.

inputs:
  command:
    description: >-
      `review` runs the tests and gates; `merge` gates on the shards' reports; `post` puts the report on the pull
      request; `rerun` answers a `/reviewbot` comment. Give each a job of its own.
    default: review
  token:
    description: For `review` it only needs to read. It is never in the step that runs the tests.
    default: ${{ github.token }}
  python:
    description: For `review`, the interpreter that has the project's dependencies. By default one is found or built.
    default: ""
  budget:
    description: For `review`, the seconds that it may take.
    default: ""
  fail-on:
    description: For `review`, one of `major`, `minor` and `never`. By default the base branch's configuration decides.
    default: ""
  shard:
    description: For `review`, `K/N` to do one part of N.
    default: ""
  run-id:
    description: For `post`, the workflow run that made the report, if it is not this one.
    default: ""
  workflow:
    description: For `rerun`, the file name of the workflow that reviews.
    default: reviewbot.yml
  wait:
    description: For `rerun`, `true` to wait until the review has ended.
    default: "false"

outputs:
  verdict:
    description: One of `pass`, `fail` and `inconclusive`.
    value: ${{ steps.review.outputs.verdict || steps.merge.outputs.verdict }}
  majors:
    description: The number of major findings.
    value: ${{ steps.review.outputs.majors || steps.merge.outputs.majors }}
  minors:
    description: The number of minor findings.
    value: ${{ steps.review.outputs.minors || steps.merge.outputs.minors }}
  notes:
    description: The number of notes.
    value: ${{ steps.review.outputs.notes || steps.merge.outputs.notes }}
  reports:
    description: The folder that holds `report.json`, `report.html` and `report.sarif`.
    value: ${{ runner.temp }}/reviewbot/reports
  run-id:
    description: After `rerun` has waited, the run to post from.
    value: ${{ steps.rerun.outputs.run-id }}
  head:
    description: After `rerun` has waited, the commit that was reviewed.
    value: ${{ steps.rerun.outputs.head }}

# The launcher always runs Python with -I, so that no file of the pull request can stand in for a module.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false # the project's own Python stays first on the PATH

    - name: Check the inputs
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
      run: |
        case "$COMMAND" in
          review | merge | post | rerun) ;;
          *) echo "::error::The input 'command' must be review, merge, post or rerun." && exit 2 ;;
        esac
        rm -rf "$RUNNER_TEMP/reviewbot/reports" "$RUNNER_TEMP/reviewbot-downloads"
        mkdir -p "$RUNNER_TEMP/reviewbot/reports"

    # Its Python finds its own library only in the hosted runners' tool cache. Elsewhere, as in a container, it is told
    # where to look. That is done only if need be, since the project's tests inherit the variable.
    - name: Prepare Python
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        launcher="$RUNNER_TEMP/reviewbot/python"
        echo '#!/usr/bin/env bash' >"$launcher"
        if ! "$PYTHON" -I -c 'import ssl, venv' 2>/dev/null; then
          printf 'export LD_LIBRARY_PATH=%q"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"\n' "${PYTHON%/bin/*}/lib" >>"$launcher"
        fi
        echo 'exec "${PYTHON_TO_LAUNCH:-$RUNNER_TEMP/reviewbot/venv/bin/python}" -I "$@"' >>"$launcher"
        chmod +x "$launcher"

    # Every package, the one that builds reviewbot included, is a wheel of the version in constraints.txt.
    - name: Install reviewbot
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        PYTHON_TO_LAUNCH="$PYTHON" "$RUNNER_TEMP/reviewbot/python" -m venv "$RUNNER_TEMP/reviewbot/venv"
        for package in hatchling "$GITHUB_ACTION_PATH"; do
          "$RUNNER_TEMP/reviewbot/python" -m pip install -q --disable-pip-version-check \
            --constraint "$GITHUB_ACTION_PATH/constraints.txt" --only-binary :all: --no-build-isolation "$package"
        done

    # In a container the workspace is another user's, and checkout's own exception for that has ended with its step.
    - name: Let git read the workspace
      if: inputs.command == 'review'
      shell: bash
      run: |
        if [ ! -O . ]; then
          git config --global --add safe.directory "$PWD"
        fi

    - name: Fetch the pull request
      id: fetch
      if: inputs.command == 'review'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SHARD: ${{ inputs.shard }}
      run: |
        "$RUNNER_TEMP/reviewbot/python" -m reviewbot.github.steps fetch \
          "$RUNNER_TEMP/reviewbot/target.json" --shard "$SHARD"

    # What is saved under refs/pull/N/ only that pull request can read. Under any other ref, nothing is read or saved.
    # A rerun starts afresh, unless it is for a dismissal.
    - name: Restore earlier reviews of the same files
      if: >-
        inputs.command == 'review' && startsWith(github.ref, 'refs/pull/') &&
        (github.run_attempt == '1' || steps.fetch.outputs.dismissing == 'true')
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.fetch.outputs.outcomes }}
        key: ${{ steps.fetch.outputs.artifact }}-${{ github.ref }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.fetch.outputs.artifact }}-${{ github.ref }}-

    - name: Review
      id: review
      if: inputs.command == 'review'
      shell: bash
      env:
        GITHUB_TOKEN: "" # in case the workflow sets these for all its steps
        GH_TOKEN: ""
        REVIEWBOT_TARGET_FILE: ${{ runner.temp }}/reviewbot/target.json
        REVIEWBOT_ACTION_PYTHON: ${{ inputs.python }}
        REVIEWBOT_ACTION_BUDGET: ${{ inputs.budget }}
        REVIEWBOT_ACTION_FAIL_ON: ${{ inputs.fail-on }}
        REVIEWBOT_ACTION_SHARD: ${{ inputs.shard }}
      run: |
        report="$RUNNER_TEMP/reviewbot/reports/report"
        "$RUNNER_TEMP/reviewbot/python" -m reviewbot run \
          --json "$report.json" --html "$report.html" --sarif "$report.sarif" \
          ${REVIEWBOT_ACTION_PYTHON:+"--python=$REVIEWBOT_ACTION_PYTHON"} \
          ${REVIEWBOT_ACTION_BUDGET:+"--budget=$REVIEWBOT_ACTION_BUDGET"} \
          ${REVIEWBOT_ACTION_FAIL_ON:+"--fail-on=$REVIEWBOT_ACTION_FAIL_ON"} \
          ${REVIEWBOT_ACTION_SHARD:+"--shard=$REVIEWBOT_ACTION_SHARD"}

    - name: Save the review
      if: ${{ !cancelled() && steps.fetch.outcome == 'success' && startsWith(github.ref, 'refs/pull/') }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.fetch.outputs.outcomes }}
        key: ${{ steps.fetch.outputs.artifact }}-${{ github.ref }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Download the shards' reports
      if: inputs.command == 'merge'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: reviewbot-shard-*
        path: ${{ runner.temp }}/reviewbot-downloads

    - name: Merge
      id: merge
      if: inputs.command == 'merge'
      shell: bash
      run: |
        report="$RUNNER_TEMP/reviewbot/reports/report"
        shopt -s nullglob
        # A lone artifact is unpacked without a folder of its own. The brackets make a missing file no match.
        shards=("$RUNNER_TEMP"/reviewbot-downloads/{,*/}report.jso[n])
        if [ ${#shards[@]} = 0 ]; then
          echo "::error::No shard left a report. Their jobs' logs say why." && exit 3
        fi
        "$RUNNER_TEMP/reviewbot/python" -m reviewbot merge "${shards[@]}" \
          --json "$report.json" --html "$report.html" --sarif "$report.sarif"

    - name: Upload the report
      if: ${{ !cancelled() && (steps.fetch.outcome == 'success' || inputs.command == 'merge') }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.fetch.outputs.artifact || 'reviewbot-report' }}
        path: ${{ runner.temp }}/reviewbot/reports
        overwrite: true

    - name: Download the report
      if: inputs.command == 'post'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: reviewbot-report # unlike `name`, this is content with no artifact
        merge-multiple: true
        path: ${{ runner.temp }}/reviewbot-downloads # away from the workspace and from reviewbot itself
        run-id: ${{ inputs.run-id || github.run_id }}
        github-token: ${{ inputs.run-id && inputs.token || '' }}

    - name: Post
      if: inputs.command == 'post'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        if [ ! -e "$RUNNER_TEMP/reviewbot-downloads/report.json" ]; then
          echo "::warning::The review left no report, so nothing was posted. Its job's log says why." && exit 0
        fi
        "$RUNNER_TEMP/reviewbot/python" -m reviewbot post "$RUNNER_TEMP/reviewbot-downloads/report.json"

    - name: Rerun the review
      id: rerun
      if: inputs.command == 'rerun'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        WORKFLOW: ${{ inputs.workflow }}
        WAIT: ${{ inputs.wait }}
      run: |
        "$RUNNER_TEMP/reviewbot/python" -m reviewbot.github.steps rerun --workflow "$WORKFLOW" --wait "$WAIT"
