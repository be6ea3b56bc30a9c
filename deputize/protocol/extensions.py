"""The A2A extensions that Deputize speaks."""

REPEATS = "urn:deputize:extension:repeats:v1"
"""The agent answers a repeated message with the task that it already started."""

DONE = "urn:deputize:extension:done:v1"
"""The agent takes the actions in a part labelled `done` as made, and asks before any other."""

WORKFLOW = "urn:deputize:extension:workflow:v1"
"""The agent runs a plan on its network. The parameters list the plan's `agents` and `skills`."""

SPOKEN = frozenset({REPEATS, DONE})
