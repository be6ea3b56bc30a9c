# One step classifies, and conditions choose the step that answers.
# To send one input to different agents instead, see `route` in docs/plans.md.
#   deputize run "I was charged twice" --plan examples/workflows/routing.yaml
name: support
description: Sorts a customer's message and answers it.
steps:
  - id: kind
    agent: worker
    input: "Is this about billing or a fault? Answer with one word. {{ goal }}"
  - id: billing
    agent: worker
    when: { value: "{{ steps.kind.text }}", contains: billing }
    input: "As the billing desk, write a short reply to: {{ goal }}"
  - id: fault
    agent: worker
    when: { value: "{{ steps.kind.text }}", not_contains: billing }
    input: "As technical support, write a short reply to: {{ goal }}"
