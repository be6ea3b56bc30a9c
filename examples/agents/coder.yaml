# yaml-language-server: $schema=../../docs/schemas/agent.json
# Works until the tests pass: REPO=path/to/project deputize serve examples/agents/coder.yaml
name: coder
description: Fixes failing tests in a Python project.
instructions: >
  Run the tests with `python -m unittest`, read the code that fails, and make the smallest edit
  that fixes it.
workspace: ${REPO}
tools: [edit_file, run_command]
policy:
  deny:
    - tool: edit_file
      arguments: {path: "*test*"}
  # A command could change the tests as well, so any but the test run needs your approval.
  allow:
    - list_files
    - read_file
    - edit_file
    - tool: run_command
      arguments: {command: python -m unittest}
  default: ask
acceptance:
  tool: run_command
  arguments: {command: python -m unittest}
  rounds: 3
