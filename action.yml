name: trackloop
description: Drives a coding agent toward a track's goal, and reports how it ended.

inputs:
  mode:
    description: With verify, judge the checked-out change with no agent, and run no track.
    default: run
  base:
    description: For verify, where the change began. By default, the pull request's base branch.
  check:
    description: For verify, the command that must pass. By default, from the settings, or detected.
  allow:
    description: For verify, the findings to excuse, as KIND or KIND:PATH, separated by spaces.
  track:
    description: The track to run. By default, the active one.
  directory:
    description: Where to look for tracks.yaml.
    default: .
  agent:
    description: The agent for every role. Install it in an earlier step.
  max-iterations:
    description: The cap on the track's iterations, over all runs.
  budget-usd:
    description: The most that the track may cost, over all runs.
  budget-time:
    description: The longest that this run may go on starting calls, such as 45m.
  junit:
    description: A file to write the checks and criteria to.
  html:
    description: A file to write the HTML report to.
  follow:
    description: With true, run `pr --follow` afterwards, which opens the pull request and sees it through CI.
    default: "false"
  require-verified:
    description: With true, a claim that nothing could verify exits 7.
    default: "true"
  ok-exit-codes:
    description: The exit codes that do not fail this step, separated by spaces.
    default: "0"

outputs:
  exit-code:
    description: trackloop's exit code. 0 means that the track is complete, or that the change needs no review.
    value: ${{ steps.loop.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: loop
      shell: bash
      # Inputs travel as variables, so that none is ever read as shell.
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_TRACK: ${{ inputs.track }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_MAX_ITERATIONS: ${{ inputs.max-iterations }}
        INPUT_BUDGET_USD: ${{ inputs.budget-usd }}
        INPUT_BUDGET_TIME: ${{ inputs.budget-time }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_FOLLOW: ${{ inputs.follow }}
        INPUT_REQUIRE_VERIFIED: ${{ inputs.require-verified }}
        INPUT_OK_EXIT_CODES: ${{ inputs.ok-exit-codes }}
      run: |
        if [[ $INPUT_MODE == verify ]]; then
          flags=(
            -C "$INPUT_DIRECTORY"
            ${INPUT_TRACK:+--track "$INPUT_TRACK"}
            ${INPUT_BASE:+--base "$INPUT_BASE"}
            ${INPUT_CHECK:+--check "$INPUT_CHECK"}
          )
          set -f
          for allowed in $INPUT_ALLOW; do flags+=(--allow "$allowed"); done
          code=0
          report=$(bash "$GITHUB_ACTION_PATH/loop" verify --markdown "${flags[@]}") || code=$?
          echo "$report" >> "$GITHUB_STEP_SUMMARY"
          echo "exit-code=$code" >> "$GITHUB_OUTPUT"
          [[ " $INPUT_OK_EXIT_CODES " == *" $code "* ]] || exit "$code"
          exit 0
        elif [[ ${INPUT_MODE:-run} != run ]]; then
          echo "::error::mode must be run or verify."
          exit 1
        fi

        flags=(
          -C "$INPUT_DIRECTORY"
          ${INPUT_TRACK:+--track "$INPUT_TRACK"}
          ${INPUT_AGENT:+--agent "$INPUT_AGENT"}
          ${INPUT_BUDGET_USD:+--budget-usd "$INPUT_BUDGET_USD"}
          ${INPUT_BUDGET_TIME:+--budget-time "$INPUT_BUDGET_TIME"}
        )
        run_flags=(
          ${INPUT_MAX_ITERATIONS:+--max-iterations "$INPUT_MAX_ITERATIONS"}
          ${INPUT_JUNIT:+--junit "$INPUT_JUNIT"}
        )
        if [[ $INPUT_REQUIRE_VERIFIED == true ]]; then run_flags+=(--require-verified); fi

        if [[ $INPUT_FOLLOW == true ]]; then export TRACKLOOP_USES_FORGE=1; fi

        code=0
        bash "$GITHUB_ACTION_PATH/loop" "${flags[@]}" "${run_flags[@]}" || code=$?
        # What has landed is delivered even if the run stopped early. 10 means that nothing has landed.
        if [[ $INPUT_FOLLOW == true && $code != 1 && $code -lt 9 ]]; then
          followed=0
          bash "$GITHUB_ACTION_PATH/loop" pr --follow "${flags[@]}" || followed=$?
          [[ $followed == 0 || $followed == 10 ]] || code=$followed
        fi
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        if [[ $INPUT_HTML ]]; then
          bash "$GITHUB_ACTION_PATH/loop" -C "$INPUT_DIRECTORY" report --html "$INPUT_HTML" ||
            echo "::warning::The HTML report could not be written."
        fi
        [[ " $INPUT_OK_EXIT_CODES " == *" $code "* ]] || exit "$code"
