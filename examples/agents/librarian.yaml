# yaml-language-server: $schema=../../docs/schemas/agent.json
# Answers from documents: deputize serve examples/agents/librarian.yaml
name: librarian
description: Answers questions about films and their directors.
instructions: Search the documents before you answer, and name your source.
opening: Ask me about a film or a director.
documents: ../docs
tools: [calculator]
