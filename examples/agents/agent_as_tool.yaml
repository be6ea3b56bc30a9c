# yaml-language-server: $schema=../../docs/schemas/agent.json
# Hands part of its work to another agent, as the caller. Serve that one first:
#   deputize serve examples/agents/steps_and_questions.py:raffle --port 8001
#   deputize serve examples/agents/agent_as_tool.yaml
name: party-host
description: Runs the raffle at a party.
instructions: Give the raffle the guests' names, separated by commas, then announce the result.
agents:
  - url: ${RAFFLE_URL:-http://127.0.0.1:8001}
    network: true
