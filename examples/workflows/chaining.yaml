# Each step works on the output of the one before.
#   deputize run --plan examples/workflows/chaining.yaml --input product="a folding bicycle"
name: slogan
description: Writes a slogan for a product and translates it into French.
inputs:
  product: What to advertise.
steps:
  - id: benefit
    agent: worker
    input: Name the main benefit of {{ inputs.product }} in a few words.
  - id: slogan
    agent: worker
    input: "Write a short slogan for {{ inputs.product }}. Its benefit: {{ steps.benefit.text }}"
  - id: french
    agent: worker
    input: "Translate into French: {{ steps.slogan.text }}"
