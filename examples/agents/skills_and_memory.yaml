# yaml-language-server: $schema=../../docs/schemas/agent.json
# Loads know-how when it is needed, and remembers each caller:
#   deputize serve examples/agents/skills_and_memory.yaml
name: writer
description: Writes the texts that go with a software release.
instructions: You are a technical writer.
skills: [skills]
memory:
  product: The name of the caller's product.
