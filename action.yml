name: castcheck gate
description: Fails on any change in the behaviour of a project's number conversions.
inputs:
  config:
    description: The project's casts.
    default: castcheck.toml
  build:
    description: A folder with compile_commands.json, to build the subjects as the project does.
    default: ""
  shard:
    description: I/N. Only runs that share and writes `report`; a later job gives the verdict.
    default: ""
  report:
    description: With `shard`, the file to write. Without, a folder of such files, to judge in place of a run.
    default: ""
  junit:
    description: Where to write JUnit XML.
    default: ""
runs:
  using: composite
  steps:
    - name: Build castcheck
      shell: bash
      run: |
        command -v castcheck && exit 0
        "$GITHUB_ACTION_PATH/scripts/setup" core
        cmake -G Ninja -S "$GITHUB_ACTION_PATH" -B "$RUNNER_TEMP/castcheck" -DCMAKE_BUILD_TYPE=Release
        cmake --build "$RUNNER_TEMP/castcheck" --target castcheck
        echo "$RUNNER_TEMP/castcheck/bin" >>"$GITHUB_PATH"
    - name: Run the gate
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        BUILD: ${{ inputs.build }}
        SHARD: ${{ inputs.shard }}
        REPORT: ${{ inputs.report }}
        JUNIT: ${{ inputs.junit }}
      run: |
        options=(--config "$CONFIG")
        [[ -z $BUILD ]] || options+=(-p "$BUILD")
        if [[ -n $SHARD ]]; then
          exec castcheck gate "${options[@]}" --shard "$SHARD" --record "${REPORT:?a shard needs report}"
        fi
        [[ -z $REPORT ]] || options+=(--report "$REPORT"/*.json)
        [[ -z $JUNIT ]] || options+=(--junit "$JUNIT")
        exec castcheck gate "${options[@]}" --github --markdown "$GITHUB_STEP_SUMMARY"
