name: skillcheck
description: Check agent traces against the project's AGENTS.md, CLAUDE.md or skills, or lint those

inputs:
  command:
    description: check or lint
    default: check
  paths:
    description: Traces, skills, instruction files or folders of them, one a line; `*` and `**` are expanded
    required: true
  options:
    description: Options of the command, one a line, as `--skill skills/research`
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install skillspec
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # -I keeps the workspace's own modules from standing in for Python's.
        folder=$(mktemp -d "$RUNNER_TEMP/skillspec.XXXXXX")
        "$PYTHON" -I -m venv "$folder"
        python=$folder/bin/python
        [[ -e $python ]] || python=$folder/Scripts/python
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: run
      name: Run skillcheck
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        if [[ $INPUT_COMMAND != check && $INPUT_COMMAND != lint ]]; then
          echo "::error title=skillcheck::the input 'command' must be check or lint"
          exit 2
        fi
        arguments=("$INPUT_COMMAND")
        while read -r name value; do
          arguments+=(${name:+"$name"} ${value:+"$value"})
        done <<< "$INPUT_OPTIONS"
        paths=()
        while read -r path; do
          paths+=(${path:+"$path"})
        done <<< "$INPUT_PATHS"
        skillcheck() {
          "$PYTHON" -I -m skillspec "${arguments[@]}" --format "$1" --output - -- "${paths[@]}"
        }

        report=$(mktemp "$RUNNER_TEMP/skillcheck.XXXXXX")
        status=0
        skillcheck text > "$report" 2>&1 || status=$?

        # The report quotes traces, so the runner must obey nothing in it.
        token=$("$PYTHON" -I -c 'import secrets; print(secrets.token_hex(), end="")')
        echo "::stop-commands::$token"
        cat "$report"
        echo "::$token::"
        # The report above already has this run's errors and status.
        skillcheck github 2> /dev/null || true

        case $status in
          0) outcome="passed" ;;
          1) outcome="failed" ;;
          2) outcome="an argument or an input can't be used" ;;
          3) outcome="unknown" ;;
          *) outcome="internal error" ;;
        esac
        if (( status > 1 )); then
          echo "::error title=skillcheck::$outcome; the log has the cause"
        fi
        {
          printf '### skillcheck %s: %s\n\n' "$INPUT_COMMAND" "$outcome"
          # No text can close an indented code block. GitHub drops a summary of over 1 MiB.
          LC_ALL=C awk '(size += length + 5) > 900000 { print "\nThe log has the rest."; exit } { print "    " $0 }' "$report"
        } >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
