name: spincheck gate
description: Fails if a command has become slower than it is at the merge base, which is built in the same job.
inputs:
  command:
    description: What to time, from the root of a checkout.
    required: true
  build:
    description: What builds it, from the same place.
    default: ""
  base:
    description: The branch or commit whose merge base with HEAD sets the standard. Check out with fetch-depth 0.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  options:
    description: More arguments of `spincheck gate`, one on each line, such as --threshold=3%.
    default: ""
  out:
    description: The folder for the report, junit.xml and the other results.
    default: spincheck-gate
runs:
  using: composite
  steps:
    - name: Install spincheck
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/harness" --root "$RUNNER_TEMP/spincheck"
    - name: Gate
      shell: bash
      env:
        GATE_COMMAND: ${{ inputs.command }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_BASE: ${{ inputs.base }}
        GATE_OPTIONS: ${{ inputs.options }}
        GATE_OUT: ${{ inputs.out }}
      run: PATH="$RUNNER_TEMP/spincheck/bin:$PATH" "$GITHUB_ACTION_PATH/ci/gate-merge-base"
