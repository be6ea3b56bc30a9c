# One step splits the work, a map does the pieces in parallel, and a last step joins them.
#   deputize run "keeping bees" --plan examples/workflows/orchestrator_workers.yaml
name: briefing
description: Writes a short briefing on a subject.
steps:
  - id: topics
    agent: worker
    input: List three topics that a briefing on {{ goal }} must cover, one on each line.
  - id: sections
    agent: worker
    for_each: "{{ steps.topics.text }}"
    input: Write two sentences on {{ item }}, for a briefing on {{ goal }}.
  - id: briefing
    agent: worker
    input: "Join these notes into one paragraph: {{ steps.sections.text }}"
