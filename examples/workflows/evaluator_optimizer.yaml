# A critic judges each draft, and the writer tries again with its words, at most three times.
#   deputize run "how tides work" --plan examples/workflows/evaluator_optimizer.yaml
name: explainer
description: Explains a subject until a critic finds that a child could follow.
steps:
  - id: explanation
    agent: worker
    input: Explain {{ goal }} to a child, in three sentences.
    improve:
      agent: worker
      input: "Could a child follow this? Answer yes, or say what to simplify. {{ draft }}"
      until: { contains: "yes" }
      rounds: 3
