name: Zarr conformance
description: Runs a Zarr implementation on the conformance suite

inputs:
  adapter:
    description: The command that starts the adapter. It is split into words as a shell would, and nothing in it is expanded
    required: true
  arguments:
    description: Filters and further options for the runner, split likewise
  known-failures:
    description: The file that lists the cases that are known to fail
  junit:
    description: The file to save a JUnit report in
  package:
    description: >-
      The runner: a folder of wheels, or anything that pip installs. By default it is the wheel from this action's release,
      or at any other revision it is built from the action's source
  working-directory:
    description: The folder to run in, to which the other paths are relative
    default: .

runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # In variables, inputs stay text. In `run` they would be code.
      env:
        INPUT_ADAPTER: ${{ inputs.adapter }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_KNOWN_FAILURES: ${{ inputs.known-failures }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_PACKAGE: ${{ inputs.package }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_TOKEN: ${{ github.token }}
        ACTION_PYTHON: ${{ runner.os == 'Windows' && 'python' || 'python3' }}
      run: '"$ACTION_PYTHON" "$GITHUB_ACTION_PATH/action.py"'
